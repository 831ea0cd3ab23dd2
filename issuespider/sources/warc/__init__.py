"""Records a crawl as a WARC file, and replays a crawl from WARC files."""

"""The page sources: HTTP, Chromium and WARC files."""

"""The SQLite page store and the crawl directory."""

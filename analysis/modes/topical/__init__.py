"""Topical crawling: up to `max_pages` pages on a topic, in the order that a strategy selects."""

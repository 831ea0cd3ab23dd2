"""The benchmark for topical crawlers: runs strategies on test topics and measures them."""

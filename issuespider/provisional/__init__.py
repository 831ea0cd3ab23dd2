"""Provisional reports: the outputs of an unfinished crawl, from the pages stored so far."""

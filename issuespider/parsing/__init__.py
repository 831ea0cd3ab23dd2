"""Turns a response into a page record, without network access."""

"""Parsers of options and of users' files: seeds, lists and tables."""

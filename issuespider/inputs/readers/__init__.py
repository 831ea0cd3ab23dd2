"""Readers of the options that take files."""

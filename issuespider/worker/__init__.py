"""Executes fetch tasks against a page source."""

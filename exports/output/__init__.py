"""Atomic writes, escaping, templates and descriptive text."""

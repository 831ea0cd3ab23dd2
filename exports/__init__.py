"""Writes a result as tables, graph files, maps and reports."""

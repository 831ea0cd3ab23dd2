"""The typed tables of a result."""

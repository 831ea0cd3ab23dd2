"""Declarations of the options that determine a result."""

"""Process-level helpers, progress and terminal output."""

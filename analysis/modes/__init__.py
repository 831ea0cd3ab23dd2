"""One plan generator for each mode."""

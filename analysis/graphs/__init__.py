"""Graph algorithms on a finished network."""

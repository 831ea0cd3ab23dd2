"""A fictional issue on a synthetic web, served on loopback."""

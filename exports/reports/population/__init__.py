"""The files of a census and of a sample."""

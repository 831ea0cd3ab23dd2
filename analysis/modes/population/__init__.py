"""Whole populations of sites: the census and the random sample."""

"""Test topics from a web directory: categories, their targets, and seeds that link to them."""

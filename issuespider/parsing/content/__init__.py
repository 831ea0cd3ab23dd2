"""Applies the `[pages]` rules to text and elements, for link extraction and classification."""

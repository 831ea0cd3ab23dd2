"""Tokenization, language detection and text classification."""

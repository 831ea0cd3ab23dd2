"""Analyses of finished results."""

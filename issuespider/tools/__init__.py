"""Auxiliary commands."""

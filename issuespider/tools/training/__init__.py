"""Corpora of pages' text, and the models that are trained on them."""

"""Renders pages in Chromium. Only `browser`, `tab` and `memory` need the `render` extra."""

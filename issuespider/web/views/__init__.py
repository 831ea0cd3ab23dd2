"""The views, in one module for each section of the app."""

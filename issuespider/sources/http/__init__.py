"""The live web as a page source."""

"""The data types of finished crawls."""

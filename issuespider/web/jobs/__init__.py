"""The app's task queue, and the commands that it runs."""

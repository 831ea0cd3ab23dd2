"""The Django web app, which runs the command line's commands as background tasks."""

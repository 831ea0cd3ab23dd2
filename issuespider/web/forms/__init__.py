"""Form fields, widgets and their wording."""

"""Maps. Each kind is laid out once as a `Scene`, which is then rendered as HTML or as an image."""

"""One serializer for each file format."""

"""Per-site traversal and the plan protocol, without I/O."""

"""The audit of one site: its resources, their errors, and the pages that refer to them."""

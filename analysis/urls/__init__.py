"""URL canonicalization, site grouping and exclusion lists."""

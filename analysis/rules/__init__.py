"""The schema and data files of the site rules, which describe particular hosts and pages."""

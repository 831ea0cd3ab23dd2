"""`issuespider evaluate`: its inputs, its cache of pages and its spider."""

"""File I/O of `issuespider topics`: reads directories and links, writes targets and seeds."""

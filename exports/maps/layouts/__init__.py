"""The geometry of each kind of map."""

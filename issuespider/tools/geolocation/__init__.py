"""Find the countries of sites from a table, from registries or from server addresses."""

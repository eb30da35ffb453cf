"""Files to typed columns. The only package that parses users' tables."""

"""Files to typed columns. No other package parses a user's table.

Start with `dataset.load_dataset`, which joins, filters and orders a task's observations. `tables`
opens a file with the `reader.Reader` of its format, `cells` holds one column, and `identifiers`
decides when two names are the same.
"""

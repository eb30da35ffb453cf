"""Axes say which rows are related: by group, sequence, kinship, position, region or time.

Each kind has a file that turns its columns into a `Relation`, so that splits, checks and
confidence intervals need not know the kind. Start with `relation.py`, then `build.py`.
`clustering.py` derives the clusters that are resampled.
"""

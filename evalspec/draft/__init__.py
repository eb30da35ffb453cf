"""`evalspec init`: drafts a spec from a table's first rows, and marks every guess for review.

Start with `write.py`, which calls `study.py` for a table of observations and `experiments.py` for
a table of runs. `vocabulary.py` holds the column names and values that the guesses rest on.
"""

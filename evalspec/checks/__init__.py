"""The leakage checks: each examines one split of a task, and yields findings.

A check is one `Check` object in a file of its own name. Start with `check.py`, which defines it,
then read a short one such as `split_gap.py`. `audit.py` has what a check is given,
`wording.py` the sentences that several have in common, and `registry.py` lists the built-in checks
and loads those of users.

`evalspec validate` imports the checks for their options, so only `scores.py` may import numba or
SciPy at the top of the file.
"""

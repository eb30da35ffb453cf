"""Turns out-of-fold predictions into records: estimates, curves, subgroups, findings and claims.

`evalspec/pipeline.py` gives the order of the analyses. Start with `performance.py`.
"""

"""Confidence intervals, tests and corrections for multiple testing.

Start with `analysis.py`, which takes estimands and returns records. `resamples.py` evaluates those
that share their observations on one set of resamples. The default method is in `jackknife.py`;
`multiway.py` adds crossed clusters, and `training.py` the variance of fitted models.
"""

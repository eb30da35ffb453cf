"""Verdicts on claims, from confidence intervals or from printed numbers. Start with `task.py`."""

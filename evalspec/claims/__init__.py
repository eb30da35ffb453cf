"""Verdicts on claims: from intervals, or from printed numbers alone."""

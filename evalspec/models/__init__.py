"""Folds to held-out predictions."""

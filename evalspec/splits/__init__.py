"""Relations to folds."""

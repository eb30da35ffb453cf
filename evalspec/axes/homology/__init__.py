"""Sequences to the pairs of them that are related."""

"""Checks for leakage, one to a file."""

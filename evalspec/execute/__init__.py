"""Carries out a plan and gathers its results."""

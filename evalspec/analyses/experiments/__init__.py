"""Ablations, sweeps, learning curves and leaderboards, and the design and size of studies.

Start with `results.py`.
"""

"""Turns results into a report in HTML, PDF and Word. It computes no statistic.

Start with `sections/`, where each section maps records to blocks, and `write.py`, which turns the
blocks into files.
"""

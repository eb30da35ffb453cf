"""Columns to relations: which rows are related."""

"""The record types, and their form on disk."""

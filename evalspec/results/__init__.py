"""The records of a run, their migrations, and their folder on disk. Start with `records.py`."""

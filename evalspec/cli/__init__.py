"""The commands and their terminal output. Start with `commands.py`."""

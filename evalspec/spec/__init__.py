"""The spec language: YAML to validated blocks, with the line and column of every error.

Start with `study.py`, the top level, which names the file of each block. `source.py` reads the
YAML, `document.py` merges the tasks and gathers the errors, and `block.py` words them. Nothing
here imports a numerical library. Every default except None enters the plan's hash.
"""

"""What the other packages share: errors, array types, seeds, compilation, the executor, the cache.

Start with `errors.py`, which gives each problem its place, and the executor in `threads.py`.
"""

"""Counts the work done and the pairs found, from any thread."""

from collections.abc import Callable
from threading import Lock

from evalspec.axes.homology.verify import Verified
from evalspec.errors import error

# Called with the proportion of the search that is done.
Progress = Callable[[float], None]
MAX_PAIRS = 20_000_000


class Tally:
    def __init__(self, work: float, progress: Progress | None) -> None:
        self.work, self.progress = work, progress
        self.done, self.pairs = 0.0, 0
        self.lock = Lock()

    def so_far(self) -> "Tally":
        """To count the pieces of a part, which is added here only once it is whole."""
        copy = Tally(self.work, self.progress)
        copy.done, copy.pairs = self.done, self.pairs
        return copy

    def add(self, work: float, found: Verified) -> Verified:
        with self.lock:
            self.done += work
            self.pairs += len(found.identity)
            if self.pairs > MAX_PAIRS:
                raise error(
                    f"more than {MAX_PAIRS:,} pairs of sequences are similar, which is more than "
                    "can be stored. If they are variants of a few genes, use a group axis on the "
                    "gene, or give each row the sequence of its gene."
                )
            if self.progress:
                self.progress(self.done / self.work)
        return found

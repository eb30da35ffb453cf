"""Ordered work on threads."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def thread_map(
    function: Callable[[Item], Result], items: Sequence[Item], jobs: int
) -> list[Result]:
    """Results come in the order of `items`, so the thread count cannot change a number."""
    if jobs == 1 or len(items) <= 1:
        return [function(item) for item in items]
    with ThreadPoolExecutor(jobs) as pool:
        return list(pool.map(function, items))


@dataclass(frozen=True)
class Effort:
    """The threads for long work, and where to show what is being done and how much of it."""

    jobs: int = field(default_factory=available_cores)
    show: Callable[[str, float], None] = lambda doing, share: None

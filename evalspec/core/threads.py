"""Ordered work: on threads, from a cache, or on a cluster."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from math import ceil
from typing import Any, Protocol, TypeVar, cast

Item = TypeVar("Item")
Result = TypeVar("Result")
# NumPy arrays by name, which is all that a cache keeps.
Arrays = dict[str, Any]
# How many steps wait on a cluster at once.
SIDE_BY_SIDE = 8
MIN_THREADED_ROWS = 20_000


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


def threads_for(n_rows: int, jobs: int) -> int:
    """For a few array operations on each column. Short ones would only contend for Python."""
    return jobs if n_rows >= MIN_THREADED_ROWS else 1


def in_background(work: Callable[[], Result]) -> Result:
    """The caller only waits, so Ctrl-C reaches it at once, even amid compiled code."""
    pool = ThreadPoolExecutor(1)
    try:
        return pool.submit(work).result()
    finally:
        pool.shutdown(wait=False)


class Store(Protocol):
    def key(self, *inputs: object) -> str: ...
    def load(self, key: str) -> Arrays | None: ...
    def save(self, key: str, arrays: Arrays) -> None: ...


class Workers(Protocol):
    def each(
        self,
        function: Callable[[Item], Result],
        items: Sequence[Item],
        done: Callable[[int, Result], None],
    ) -> None:
        """Calls `done` with each item's number and result, in any order."""


@dataclass(frozen=True)
class Executor:
    """Runs independent tasks on threads or a Dask cluster, and reports progress."""

    jobs: int = field(default_factory=available_cores)
    show: Callable[[str, float], None] = lambda doing, share: None
    cache: Store | None = None
    cluster: Workers | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """Work that is sent away has one thread, and none of this process's other means."""
        return Executor, (1,)

    def map(
        self,
        function: Callable[[Item], Result],
        items: Sequence[Item],
        shared: object = None,
        own: Callable[[Item], object] = lambda item: item,
        done: Callable[[Item, Result], object] = lambda item, result: None,
    ) -> list[Result]:
        """Results come in the order of `items`, wherever they were made.

        With `shared`, the results are Arrays, and each is cached as soon as it is made. They must
        then depend on nothing but the values in `shared` and in `own(item)`.
        """
        cache, found = self.cache if shared is not None else None, dict[int, Any]()
        common = cache.key(shared) if cache else ""
        keys = [cache.key(common, own(item)) for item in items] if cache else []
        for number, key in enumerate(keys):
            if cache and (kept := cache.load(key)) is not None:
                found[number] = kept
                done(items[number], found[number])
        missing = [number for number in range(len(items)) if number not in found]

        def finish(place: int, result: Any) -> None:
            found[number := missing[place]] = result
            if cache:
                cache.save(keys[number], result)
            done(items[number], result)

        left = [items[number] for number in missing]
        if self.cluster and left:
            self.cluster.each(function, left, finish)
        else:
            thread_map(
                lambda at: finish(at, function(left[at])),
                range(len(left)),
                self._threads(len(left)),
            )
        return [found[number] for number in range(len(items))]

    def _threads(self, n_items: int) -> int:
        """Five folds on two cores would end with one idle. With three threads, neither is."""
        if self.jobs < available_cores() or n_items <= self.jobs:
            return self.jobs
        return ceil(n_items / (n_items // self.jobs))

    def beside(self, work: Callable[[], Result], ahead: Callable[[], object]) -> Result:
        """With a second thread, `ahead` is also called, so that it can keep a result for later."""
        steps: list[Callable[[], Any]] = [work, ahead][: self.jobs]
        return cast(Result, thread_map(lambda step: step(), steps, self.jobs)[0])

    def overlap(self, step: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """For steps that `map` their own work. A cluster needs several at once to stay busy."""
        return thread_map(step, items, SIDE_BY_SIDE if self.cluster else 1)

"""The setting of a fit: one thread, so that sums keep their order, and its warnings as data."""

import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cache
from threading import Lock
from typing import Any

from threadpoolctl import ThreadpoolController

MAX_WARNINGS = 3
_warned: ContextVar[set[str] | None] = ContextVar("warned", default=None)


@cache
def _pools() -> ThreadpoolController:
    """Finding the libraries takes milliseconds. These imports load them all first."""
    import scipy.linalg  # noqa: F401
    import sklearn.base  # noqa: F401

    return ThreadpoolController()


class _WholeProcess:
    """Settings that threads share. The first fit to start makes them, and the last undoes them."""

    def __init__(self) -> None:
        self.lock, self.fits, self.undo = Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self.lock:
            if not self.fits:
                self.undo.enter_context(_pools().limit(limits=1, user_api="blas"))
                self.undo.enter_context(warnings.catch_warnings())
                warnings.simplefilter("always")
                warnings.showwarning = _note
            self.fits += 1

    def __exit__(self, *failure: object) -> None:
        with self.lock:
            self.fits -= 1
            if not self.fits:
                self.undo.close()


_WHOLE_PROCESS = _WholeProcess()


def _note(message: Warning | str, *origin: Any, **more: Any) -> None:
    # What a library will change some day says nothing about this fit.
    upkeep = isinstance(message, FutureWarning | DeprecationWarning)
    # Forests on two threads empty each other's warning filters, which scikit-learn takes for a
    # misuse of its `delayed`. Whether that happens depends on the threads' timing alone.
    by_timing = "sklearn.utils.parallel.delayed" in str(message)
    if not (upkeep or by_timing) and (warned := _warned.get()) is not None:
        warned.add(str(message).strip().partition("\n")[0])


@contextmanager
def single_threaded() -> Iterator[set[str]]:
    """Yields a set that gathers what this thread is warned of."""
    warned: set[str] = set()
    token = _warned.set(warned)
    try:
        with _WHOLE_PROCESS, _pools().select(user_api="openmp").limit(limits=1):
            yield warned
    finally:
        _warned.reset(token)


def fit_warnings(what: str, warned: set[str]) -> list[str]:
    return [f"{what}: {message}" for message in sorted(warned)[:MAX_WARNINGS]]


def in_validation(label: str) -> str:
    """The same for all folds, splits and resamples, so that each warning is given once."""
    return f"In the validation of “{label}”"

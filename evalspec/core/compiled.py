"""How kernels are compiled."""

import logging
from collections.abc import Callable
from functools import cache, partial
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])


@cache
def _announce() -> None:
    logging.getLogger("evalspec").info("Compiling what this run needs. Later runs skip this.")


class _Listener(event.Listener):  # type: ignore[misc]
    def on_start(self, _: object) -> None:
        _announce()

    def on_end(self, _: object) -> None:
        return


# This does not fire for a kernel that is loaded from the disk.
event.register("numba:compile", _Listener())


def kernel(function: Function) -> Function:
    """Compile on first use, cache on disk, and release the GIL so that threads can share work."""
    compiler = partial(numba.njit, function, nogil=True, error_model="numpy")
    try:
        return cast(Function, compiler(cache=True))
    # Neither the install nor the user's cache folder can be written to.
    except RuntimeError:
        return cast(Function, compiler())


def inlined(function: Function) -> Function:
    """A step of other kernels, compiled into them: a call would slow their hot loops.

    Their caches do not notice an edit to it, so delete `__pycache__` after one.
    """
    return cast(Function, numba.njit(inline="always")(function))

"""Specify, run and report the evaluation of genomic and clinical prediction models."""

from typing import TYPE_CHECKING, Any

from evalspec.errors import EvalspecError
from evalspec.version import __version__

if TYPE_CHECKING:
    from evalspec.api import Results, estimate, load_results, run, splitter

__all__ = ["EvalspecError", "Results", "__version__", "estimate", "load_results", "run", "splitter"]


def __getattr__(name: str) -> Any:
    # On first use, so that `evalspec validate` does not wait for numba and pandas.
    if name in __all__:
        from evalspec import api

        return getattr(api, name)
    raise AttributeError(f"module 'evalspec' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__

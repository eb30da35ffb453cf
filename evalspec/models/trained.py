"""Recognises an estimator whose copies would bring earlier training into every fold."""

from collections.abc import Iterator, Mapping
from numbers import Number
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from evalspec.models.fitting import prediction_method

MAX_DEPTH = 8


def may_be_trained(estimator: Any, rows: Any) -> bool:
    """Whether a fresh copy has fitted attributes, or has weights and already tells rows apart."""
    from sklearn.base import clone

    copy = clone(estimator, safe=False)
    state = [(name, value) for name, value in _parts(copy, MAX_DEPTH, set()) if _is_state(value)]
    # scikit-learn's convention. Some classifiers declare their classes in advance.
    fitted = (v for n, v in state if n.endswith("_") and not n.startswith("_") and n != "classes_")
    if not all(map(_is_blank, fitted)):
        return True
    if not state:
        return False
    try:
        predicted = np.asarray(getattr(copy, prediction_method(copy))(rows), np.float64)
    # An estimator that has not been fitted may say so by any exception.
    except Exception:
        return False
    return bool(np.ptp(predicted, axis=0).any())


def _is_blank(value: Any) -> bool:
    """What a constructor prepares for `fit`. An inner estimator is judged by its own attributes."""
    if isinstance(value, Mapping | list | tuple):
        return all(map(_is_blank, value.values() if isinstance(value, Mapping) else value))
    if isinstance(value, np.ndarray):
        return not value.any()
    is_generator = isinstance(value, np.random.Generator | np.random.RandomState)
    return value is None or is_generator or hasattr(value, "get_params")


def _is_state(value: Any) -> bool:
    return not isinstance(value, Number | str | bytes | type | ModuleType | FunctionType | None)


def _parts(value: Any, depth: int, seen: set[int]) -> Iterator[tuple[str, Any]]:
    """The attributes of an object and of everything that it holds."""
    if not depth or id(value) in seen or not _is_state(value):
        return
    seen.add(id(value))
    if isinstance(value, Mapping | list | tuple):
        named = [("", item) for item in (value.values() if isinstance(value, Mapping) else value)]
    else:
        named = list(getattr(value, "__dict__", {}).items())
    for name, part in named:
        yield name, part
        yield from _parts(part, depth - 1, seen)

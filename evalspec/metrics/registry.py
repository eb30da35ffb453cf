"""The registry of metrics, and the lookup of a name as users type it, such as `Recall@20`."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import EntryPoint
from math import inf
from typing import Any, Literal

from evalspec.core.errors import Key
from evalspec.core.plugins import installed, user_errors
from evalspec.core.prose import quote, suggest
from evalspec.metrics.builtin import ADJUSTED_EFFECTS, BUILT_IN
from evalspec.metrics.metric import Metric, OutcomeKind

ENTRY_POINTS = "evalspec.metrics"
MAX_TOP_ROWS = 10**9
METRICS: dict[str, Metric] = {}
_BY_ANY_NAME: dict[str, Metric] = {}
Input = Literal["score", "probability", "class"]
# A direction, or the ideal value.
Better = Literal["higher", "lower"] | float
_EXAMPLES = {"k": "20", "percent": "10%", "rate": "0.1", "risk": "0.1"}
_MEANINGS = {
    "k": "a whole number of rows, or a percentage such as 1%",
    "percent": "a percentage between 0 and 100",
    "rate": "a false positive rate above 0 and up to 1",
    "risk": "a risk between 0 and 1",
}


def _plain(name: str) -> str:
    return name.strip().casefold().replace("-", "_").replace(" ", "_")


def register(metric: Metric) -> Metric:
    """Make a metric available to every spec, by its name and its aliases.

    Parameters
    ----------
    metric : Metric
        Usually from `from_function`. If one of its names is taken, a ValueError is raised.

    Returns
    -------
    Metric
        The same metric.
    """
    names = {_plain(name) for name in (metric.kind, *metric.aliases)}
    if taken := names & _BY_ANY_NAME.keys():
        raise ValueError(f"there is already a metric {quote(min(taken))}. Choose another name.")
    METRICS[metric.kind] = metric
    _BY_ANY_NAME.update(dict.fromkeys(names, metric))
    return metric


for _metric in BUILT_IN:
    register(_metric)


@dataclass(frozen=True)
class UserFunction:
    """A plug-in as it was declared. `function.bind` infers whatever is None."""

    # A function, or `file.py:function`.
    code: Any
    reads: Input | None
    better: Better | None
    # Its place in the spec, for errors.
    key: Key = ("metrics",)


def from_function(
    function: Callable[..., Any] | str,
    name: str | None = None,
    *,
    range: tuple[float | None, float | None] | None = None,
    better: Better | None = None,
    reads: Input | None = None,
    chance: float | None = None,
    label: str | None = None,
) -> Metric:
    """Declare a metric that a function computes.

    Parameters
    ----------
    function : callable
        `function(y_true, y_score)` takes two NumPy arrays and returns one number.
    name : str, optional
        Its name in specs and results. The default is the function's name.
    range : (low, high), optional
        Its possible values, with None for no bound. Confidence intervals stay within them.
    better : "higher", "lower" or float, optional
        The better direction, or the ideal value, such as 0 for a bias.
    reads : "score", "probability" or "class", optional
        What `y_score` holds. This and `better` are by default inferred from simulated data.
    chance : float, optional
        Its value for uninformative predictions.
    label : str, optional
        Its name in the report.

    Returns
    -------
    Metric

    Examples
    --------
    >>> from sklearn.metrics import jaccard_score
    >>> from_function(jaccard_score, "jaccard", range=(0, 1)).link
    'logit'
    """
    name = name or function_name(function)
    low, high = range or (None, None)
    better = better if better is None or isinstance(better, str) else float(better)
    # A function of `y_true` and `y_score` cannot allow for censoring.
    outcomes: tuple[OutcomeKind, ...] = ("binary", "multiclass")
    if reads in (None, "score"):
        outcomes = ("binary", "continuous", "multiclass")
    return Metric(
        name,
        label or name,
        (-inf if low is None else float(low), inf if high is None else float(high)),
        None if chance is None else float(chance),
        formula=f"the user's function {function_name(function)}",
        source="",
        topic="custom",
        reads="value" if reads is None or reads == "score" else reads,
        prepare="evalspec.metrics.function:prepare",
        outcomes=outcomes,
        best="higher" if better is None else better,
        function=UserFunction(function, reads, better),
    )


def function_name(function: Any) -> str:
    if isinstance(function, str):
        return function.rpartition(":")[2]
    # A `functools.partial` has no name of its own.
    named = function if hasattr(function, "__name__") else getattr(function, "func", function)
    return str(getattr(named, "__name__", type(named).__name__))


def built_in(name: str) -> Metric | None:
    """The built-in metric behind a name in stored results. No plug-in is loaded."""
    return _BY_KIND.get(re.split("(?<=@)| ", name)[0])


_BY_KIND = {metric.kind: metric for metric in (*BUILT_IN, *ADJUSTED_EFFECTS.values())}


def example_name(metric: Metric) -> str:
    return metric.kind + (_EXAMPLES[metric.takes] if metric.takes else "")


def find_metric(name: str) -> Metric:
    """Raises a ValueError that says what to write."""
    stem, sign, argument = name.partition("@")
    key = _plain(stem)
    if metric := _BY_ANY_NAME.get(key + sign):
        return _at(metric, argument.strip()) if sign else metric
    if other := _BY_ANY_NAME.get(key if sign else f"{key}@"):
        fault = f"needs {_MEANINGS[other.takes]}" if other.takes else "takes nothing after @"
        raise ValueError(f"{quote(stem)} {fault}. Write {example_name(other)}.")
    entries = installed(ENTRY_POINTS)
    if entry := {_plain(own): entry for own, entry in entries.items()}.get(_plain(name)):
        return _load(entry)
    known = [*map(example_name, METRICS.values()), *entries]
    raise ValueError(f"there is no metric {quote(name)}. {suggest(name, known)}")


@cache
def _load(entry: EntryPoint) -> Metric:
    with user_errors(f"the installed metric {entry.name}"):
        found = entry.load()
    if isinstance(found, Metric):
        label = entry.name if found.title == found.kind else found.title
        return replace(found, kind=entry.name, title=label)
    if not callable(found):
        raise ValueError(f"the installed metric {entry.name} is not a function or a Metric.")
    return from_function(found, entry.name)


def _at(metric: Metric, argument: str) -> Metric:
    assert metric.takes
    match = re.fullmatch(r"(\d{1,12}\.?\d{0,12}|\.\d{1,12})(e-\d\d?)? ?(%)?", argument.lower())
    number = float(match[1] + (match[2] or "")) if match else 0.0
    in_percent = bool(match and match[3])
    if metric.takes == "k":
        valid = 0 < number <= 100 if in_percent else 1 <= number <= MAX_TOP_ROWS
        valid &= in_percent or number.is_integer()
    elif metric.takes == "percent":
        valid = in_percent and 0 < number < 100
    else:
        number, in_percent = float(f"{number / (100 if in_percent else 1):.12g}"), False
        valid = 1e-9 <= number < 1 or (number == 1 and metric.takes == "rate")
    if not valid:
        raise ValueError(
            f"{quote(argument)} cannot follow {metric.kind}. Give {_MEANINGS[metric.takes]}, "
            f"as in {example_name(metric)}."
        )
    return replace(metric, at=number, in_percent=in_percent)

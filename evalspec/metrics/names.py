"""From a name as users type it, such as `Recall@20`, to its metric."""

import re
from dataclasses import replace

from evalspec.metrics.metric import Metric
from evalspec.metrics.table import METRICS
from evalspec.prose import quote, suggest

MOST_TOP_ROWS = 10**9
_EXAMPLES = {"k": "20", "rate": "0.1", "risk": "0.1"}
_MEANINGS = {
    "k": "a whole number of rows, or a share such as 1%",
    "rate": "a false positive rate above 0 and up to 1",
    "risk": "a risk between 0 and 1",
}


def _plain(name: str) -> str:
    return name.strip().casefold().replace("-", "_").replace(" ", "_")


_BY_ANY_NAME = {_plain(name): m for m in METRICS.values() for name in (m.kind, *m.aliases)}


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
    known = map(example_name, METRICS.values())
    raise ValueError(f"there is no metric {quote(name)}. {suggest(name, known)}")


def _at(metric: Metric, argument: str) -> Metric:
    assert metric.takes
    match = re.fullmatch(r"(\d{1,12}\.?\d{0,12}|\.\d{1,12})(e-\d\d?)? ?(%)?", argument.lower())
    number = float(match[1] + (match[2] or "")) if match else 0.0
    in_percent = bool(match and match[3])
    if metric.takes == "k":
        valid = 0 < number <= 100 if in_percent else 1 <= number <= MOST_TOP_ROWS
        valid &= in_percent or number.is_integer()
    else:
        number, in_percent = float(f"{number / (100 if in_percent else 1):.12g}"), False
        valid = 1e-9 <= number < 1 or (number == 1 and metric.takes == "rate")
    if not valid:
        raise ValueError(
            f"{quote(argument)} cannot follow {metric.kind}. Give {_MEANINGS[metric.takes]}, "
            f"as in {example_name(metric)}."
        )
    return replace(metric, at=number, in_percent=in_percent)

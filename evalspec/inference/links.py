"""Scales on which a metric is nearer to normal, and from which no limit leaves its range."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from typing import Any

import numpy as np
from scipy.special import expit, logit

from evalspec.metrics.table import LinkName


@dataclass(frozen=True)
class Link:
    forward: Callable[[Any], Any]
    back: Callable[[Any], Any]
    slope: Callable[[float], float]
    lowest: float
    highest: float

    def of_difference(self) -> "Link":
        span = self.highest - self.lowest
        return Link(lambda v: v, lambda v: v, lambda v: 1.0, -span, span)


LINKS: dict[LinkName, Link] = {
    "logit": Link(logit, expit, lambda v: 1 / (v * (1 - v)), 0.0, 1.0),
    "atanh": Link(np.arctanh, np.tanh, lambda v: 1 / (1 - v * v), -1.0, 1.0),
    "log": Link(np.log, np.exp, lambda v: 1 / v, 0.0, inf),
    "unexplained": Link(
        lambda v: -np.log1p(-v), lambda v: -np.expm1(-v), lambda v: 1 / (1 - v), -inf, 1.0
    ),
}

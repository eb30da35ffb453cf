"""Scales on which a metric is nearer to normal, and from which no limit leaves its range."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from typing import Any

import numpy as np
from scipy.special import expit, logit

from evalspec.metrics.metric import LinkName, Metric
from evalspec.metrics.region import lowest_partial


@dataclass(frozen=True)
class Link:
    forward: Callable[[Any], Any]
    back: Callable[[Any], Any]
    slope: Callable[[float], float]
    lowest: float
    highest: float

    def untransformed(self) -> "Link":
        return _plain(self.lowest, self.highest)

    def of_difference(self) -> "Link":
        span = self.highest - self.lowest
        return _plain(-span, span)


def _plain(lowest: float, highest: float) -> Link:
    return Link(lambda v: v, lambda v: v, lambda v: 1.0, lowest, highest)


def _logit_from(lowest: float) -> Link:
    """The logit of a value's place between `lowest` and 1."""
    span = 1 - lowest
    return Link(
        lambda v: logit((v - lowest) / span),
        lambda v: lowest + span * expit(v),
        lambda v: span / ((v - lowest) * (1 - v)),
        lowest,
        1.0,
    )


LINKS: dict[LinkName, Link] = {
    "none": _plain(-inf, inf),
    "logit": _logit_from(0.0),
    "atanh": Link(np.arctanh, np.tanh, lambda v: 1 / (1 - v * v), -1.0, 1.0),
    "log": Link(np.log, np.exp, lambda v: 1 / v, 0.0, inf),
    "unexplained": Link(
        lambda v: -np.log1p(-v), lambda v: -np.expm1(-v), lambda v: 1 / (1 - v), -inf, 1.0
    ),
}


def link_of(metric: Metric) -> Link:
    if metric.kernel == "miscalibration":
        # Its true value is 0 for a calibrated model, which no limit on the logit scale reaches.
        return _plain(0.0, 1.0)
    if metric.link == "partial":
        return _logit_from(lowest_partial(metric.at))
    if metric.link == "benefit":
        return _logit_from(-metric.at / (1 - metric.at))
    return LINKS[metric.link]

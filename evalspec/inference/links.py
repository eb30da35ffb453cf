"""Scales on which a metric is nearer to normal, and from which no limit leaves its range."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from math import inf
from typing import Any

import numpy as np
from scipy.special import expit, logit

from evalspec.metrics.metric import Metric


@dataclass(frozen=True)
class Link:
    forward: Callable[[Any], Any]
    back: Callable[[Any], Any]
    slope: Callable[[float], float]
    lowest: float
    highest: float
    # The metric compares two models, and so is itself the difference.
    paired: bool = False

    def untransformed(self) -> "Link":
        return plain_link(self.lowest, self.highest)

    def of_difference(self) -> "Link":
        span = self.highest - self.lowest
        return self if self.paired else plain_link(-span, span)


def plain_link(lowest: float, highest: float) -> Link:
    return Link(lambda v: v, lambda v: v, lambda v: 1.0, lowest, highest)


@lru_cache(maxsize=64)
def link_of(metric: Metric) -> Link:
    link = _of_range(metric)
    if metric.limits is None:
        return link
    return replace(link, lowest=metric.limits[0], highest=metric.limits[1], paired=metric.paired)


def _of_range(metric: Metric) -> Link:
    low, high = metric.bounds
    span = high - low
    if metric.link == "logit":
        return Link(
            lambda v: logit((v - low) / span),
            lambda v: low + span * expit(v),
            lambda v: span / ((v - low) * (high - v)),
            low,
            high,
        )
    if metric.link == "atanh":
        return Link(np.arctanh, np.tanh, lambda v: 1 / (1 - v * v), low, high)
    if metric.link == "sqrt":
        return Link(np.sqrt, lambda v: np.maximum(v, 0) ** 2, lambda v: 0.5 / v**0.5, low, high)
    if metric.link == "none":
        return plain_link(low, high)
    # The logarithm of the distance from the one finite bound.
    bound, sign = (low, 1) if high == inf else (high, -1)
    return Link(
        lambda v: sign * np.log(sign * (v - bound)),
        lambda v: bound + sign * np.exp(sign * v),
        lambda v: sign / (v - bound),
        low,
        high,
    )

"""Inverse probability of censoring weights, estimated afresh for each of 64 resamples.

G is the reverse Kaplan-Meier curve. It changes only where observations are censored, and its
factors telescope between events. Follow-up is therefore divided into stages, each a run of events
and then a run of censorings, and a resample costs one division for each stage.
"""

from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from evalspec.core.arrays import Floats, Ints, Mask
from evalspec.core.compiled import kernel
from evalspec.core.weights import or_ones
from evalspec.metrics import lanes
from evalspec.metrics.counts import LANES, Counts, Scored
from evalspec.outcomes.time_to_event import CENSORED, TimeToEvent


class Timeline:
    """The stages of follow-up, which all models and resamples share.

    The last but one holds the censorings at the horizon, and the last all who are followed longer.
    """

    def __init__(self, outcome: TimeToEvent) -> None:
        self.censored: Mask = outcome.status == CENSORED
        times, self.rank = np.unique(outcome.time, return_inverse=True)
        # The number of distinct times up to the horizon.
        self.n_times = int(np.searchsorted(times, outcome.horizon, side="right"))
        censoring, event = (
            np.bincount(self.rank[rows], minlength=len(times)) > 0
            for rows in (self.censored, ~self.censored)
        )
        # Censorings that are tied with an event end a stage, so that G is known at that time too.
        starts = censoring[:-1] & (event[:-1] | event[1:] | (times[1:] == outcome.horizon))
        stages = np.append(0, np.cumsum(starts))
        inside = stages[: self.n_times]
        ends_at_horizon = outcome.horizon in times[self.n_times - 1 : self.n_times]
        self.at_horizon = int(inside.max(initial=0)) + (not ends_at_horizon)
        self.beyond = self.at_horizon + 1
        stages[self.n_times :] = self.beyond
        self.stage: Ints = stages[self.rank]
        # Whether an observation's time, up to the horizon, has both events and censorings.
        self.tied: Mask = (censoring & event)[self.rank] & (self.stage < self.beyond)

    @cached_property
    def events_first(self) -> tuple[Ints, Ints]:
        """The observations in order, and the start of each run of events and of censorings."""
        return self._runs(self.stage)

    @cached_property
    def events_last(self) -> tuple[Ints, Ints]:
        """The same, if an event is still at risk of the censorings that are tied with it."""
        return self._runs(self.stage + (self.tied & ~self.censored))

    def _runs(self, stage: Ints) -> tuple[Ints, Ints]:
        run = 2 * stage + (self.censored & (stage < self.beyond))
        sizes = np.bincount(run, minlength=2 * self.beyond + 1)
        return np.argsort(run), np.append(0, np.cumsum(sizes))


_timelines: WeakKeyDictionary[TimeToEvent, Timeline] = WeakKeyDictionary()


def timeline_of(outcome: TimeToEvent) -> Timeline:
    if outcome not in _timelines:
        _timelines[outcome] = Timeline(outcome)
    return _timelines[outcome]


class Means(NamedTuple):
    """Each has a value for each replicate."""

    total: Floats
    # The observed risk, and the censoring-weighted mean of the values. If follow-up ends before
    # the horizon, the last observations count as event-free, which carries the curve forward.
    risk: Floats
    mean: Floats
    reaches_horizon: Mask


class Censoring:
    def __init__(
        self, data: Scored, values: Floats | None = None, events_last: bool = False
    ) -> None:
        assert data.follow_up is not None
        self.timeline = timeline = timeline_of(data.follow_up)
        self.order, self._starts = timeline.events_last if events_last else timeline.events_first
        self._blocks = data.block[self.order].astype(np.uint32)
        self._weight, self._y = or_ones(data.weight, len(data.y))[self.order], data.y[self.order]
        self._values = self._y if values is None else values[self.order]
        # The row of `table` after those of the stages.
        self.censored_at_horizon = timeline.beyond + 1

    def means(self, counts: Counts, among: Mask | None = None) -> Means:
        """`among` follows `order`. G is then estimated from those observations alone."""
        weight = self._weight if among is None else self._weight * among
        return self._means(self._sweep(weight, counts, np.empty((0, LANES))))

    def table(self, counts: Counts) -> tuple[Floats, Means]:
        """1 / G at the start of each stage."""
        table, at_horizon = np.empty((self.timeline.beyond + 2, LANES)), self.timeline.at_horizon
        table[0] = 1.0
        sums = self._sweep(self._weight, counts, table[: self.censored_at_horizon])
        # If nobody is followed any longer, those censored at the horizon are its event-free.
        table[self.censored_at_horizon] = table[at_horizon] * (sums[3] == at_horizon)
        return table, self._means(sums)

    def _sweep(self, weight: Floats, counts: Counts, table: Floats) -> Floats:
        return _sweep(self._blocks, weight, self._y, self._values, self._starts, counts, table)

    def _means(self, sums: Floats) -> Means:
        total, events, values, last = sums
        divisor = np.where(total > 0, total, np.nan)
        reached = (last < 0) | (last == self.timeline.at_horizon)
        return Means(total, events / divisor, values / divisor, reached)


@kernel
def _sweep(
    blocks: Ints,
    weight: Floats,
    y: Floats,
    values: Floats,
    starts: Ints,
    counts: Counts,
    table: Floats,
) -> Floats:
    """Efron's redistribution to the right, run backwards so that no risk set is a difference.

    The result holds the sums of the weights, of `y` and of `values`, and the stage whose
    censorings ended all follow-up, or -1. `table` is filled unless it is empty.
    """
    total = events = summed = lanes.floats(0)
    sums, all_followed = np.full((4, LANES), -1.0), False
    for run in range(len(starts) - 2, -1, -1):
        if run % 2 == 0:
            for row in range(starts[run], starts[run + 1]):
                amount = weight[row] * lanes.load(counts, blocks[row])
                total += amount
                events += amount * y[row]
                summed += amount * values[row]
            continue
        followed = total
        for row in range(starts[run], starts[run + 1]):
            amount = weight[row] * lanes.load(counts, blocks[row])
            total += amount
            if not all_followed:
                # The censored keep their weight where nobody is followed longer.
                amount = lanes.if_positive(followed, 0.0, amount)
                events += amount * y[row]
                summed += amount * values[row]
        factor = lanes.if_positive(followed, total / followed, 1.0)
        events, summed = events * factor, summed * factor
        if len(table):
            lanes.store(table, run // 2 + 1, factor)
        if not all_followed:
            ended = lanes.if_positive(total, run // 2, -1.0)
            lanes.store(sums, 3, lanes.if_positive(followed, lanes.load(sums, 3), ended))
            lanes.store(sums, 0, total)
            all_followed = True
            for lane in range(LANES):
                all_followed &= sums[0, lane] > 0
    for stage in range(1, len(table)):
        lanes.store(table, stage, lanes.load(table, stage) * lanes.load(table, stage - 1))
    lanes.store(sums, 0, total)
    lanes.store(sums, 1, events)
    lanes.store(sums, 2, summed)
    return sums

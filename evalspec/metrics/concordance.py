"""Harrell's C, Uno's C and the time-dependent AUC, in O(n log n) for 64 resamples at a time."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial

import numpy as np

from evalspec.core.arrays import Floats, Ints, Mask, renumber
from evalspec.core.compiled import kernel
from evalspec.core.sorting import ranks
from evalspec.core.weights import or_ones
from evalspec.metrics import lanes
from evalspec.metrics.censoring import Censoring, timeline_of
from evalspec.metrics.counts import LANES, Counts, Scored, Statistic, ratio
from evalspec.metrics.metric import Metric
from evalspec.metrics.ordered_pairs import Members, OrderedPairs
from evalspec.outcomes.time_to_event import COMPETING, EVENT

# From counts and the table of 1 / G: the weight of the concordant pairs, and that of all pairs.
Pairs = Callable[[Counts, Floats], Floats]
_ROUNDING = 1e-11


def prepare(metrics: Sequence[Metric], data: Scored) -> Statistic:
    ranked = _Ranked(data)
    ways = {"harrell_c": partial(ranked.c, False), "uno_c": partial(ranked.c, True)}
    pairs = {m: ways.get(m.kind, ranked.auc)() for m in metrics}
    weighted, sizes = {m for m in metrics if m.kind != "harrell_c"}, data.summed([None])
    censoring, ones = ranked.censoring if weighted else None, np.ones((1, LANES))

    def statistic(counts: Counts) -> dict[str, Floats]:
        table, means = censoring.table(counts) if censoring else (ones, None)
        size, found = sizes(counts)[0], {}
        for metric, own in pairs.items():
            concordant, total = own(counts, table)
            # With weights, a resample's differences from the whole sample cancel inexactly.
            value = ratio(concordant, total * (total > _ROUNDING * size**2))
            if means and metric in weighted:
                value = np.where(means.reaches_horizon, value, np.nan)
            perfect = np.abs(value - 0.5) > 0.5 - _ROUNDING
            found[metric.name] = np.where(perfect, 1.0 * (value > 0.5), value)
            found[f"informative_rows {metric.name}"] = size * ~np.isnan(value)
        return found

    return statistic


class _Ranked:
    """One model's scores, sorted once."""

    def __init__(self, data: Scored) -> None:
        assert data.follow_up is not None
        self.data, self.outcome = data, data.follow_up
        self.order, run = ranks(data.score)
        self.rank = np.empty(len(data.y), np.intp)
        self.rank[self.order] = renumber(run)

    @cached_property
    def censoring(self) -> Censoring:
        return Censoring(self.data)

    def auc(self) -> Pairs:
        line, censoring = self.censoring.timeline, self.censoring
        last_seen = line.censored & (line.stage == line.at_horizon)
        known = ~line.censored | (line.stage >= line.at_horizon)
        rows = self.order[known[self.order]]
        places = np.where(last_seen, censoring.censored_at_horizon, line.stage)[rows]
        blocks, cases = self.data.block[rows].astype(np.uint32), self.data.y[rows] == 1
        weight, rank = or_ones(self.data.weight, len(known))[rows], self.rank[rows]
        # Neighbours of one class can be taken as tied, unless either is tied with the other class.
        mixed = (np.bincount(rank, cases) % np.maximum(np.bincount(rank), 1) > 0)[rank]
        ends_run = np.ones(len(rows), np.bool_)
        ends_run[:-1] = (np.diff(rank) > 0) & (np.diff(cases) | mixed[1:] | mixed[:-1])
        return partial(_auc, blocks, weight, places.astype(np.uint32), cases, ends_run)

    def c(self, weighted: bool) -> Pairs:
        outcome, line = self.outcome, timeline_of(self.outcome)
        truncated = weighted or outcome.has_competing_risks
        events = outcome.y == 1 if truncated else outcome.status == EVENT
        time = np.minimum(line.rank, line.n_times) if truncated else line.rank
        before = (line.stage,) * weighted
        # Uno's estimator weights by G(T−)², and Wolbers' by G(T−) G(T).
        after = (line.stage + (line.tied & outcome.has_competing_risks),) * weighted
        # Time runs backwards. At a tied time, events are compared with the censored alone.
        everyone = Members(np.ones(len(time), np.bool_), -3 * time - 2 * line.censored)
        later = OrderedPairs(
            self.data, self.rank, everyone, Members(events, -3 * time - 1, before + after)
        )
        if not outcome.has_competing_risks:
            return later
        competing = (outcome.status == COMPETING) & (line.stage < line.beyond)
        earlier = OrderedPairs(
            self.data,
            self.rank,
            Members(competing, 2 * time, before),
            Members(events, 2 * time + 1, before),
        )
        return lambda counts, table: later(counts, table) + earlier(counts, table)


@kernel
def _auc(
    blocks: Ints,
    weight: Floats,
    places: Ints,
    cases: Mask,
    ends_run: Mask,
    counts: Counts,
    table: Floats,
) -> Floats:
    """The observations are in order of their scores, and `ends_run` marks the last of each tie."""
    concordant = cases_so_far = controls = controls_before = tied_cases = lanes.floats(0)
    for row in range(len(blocks)):
        amount = weight[row] * lanes.load(counts, blocks[row]) * lanes.load(table, places[row])
        if cases[row]:
            tied_cases += amount
        else:
            controls += amount
        if ends_run[row]:
            concordant += tied_cases * (controls_before + controls)
            cases_so_far += tied_cases
            controls_before, tied_cases = controls, lanes.floats(0)
    return lanes.as_rows(concordant * 0.5, cases_so_far * controls)

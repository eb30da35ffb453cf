"""The calibration slope under censoring: a regression on log(−log(1 − risk)), up to the horizon.

It is Cox's with Efron's rule for ties, or under competing risks Fine and Gray's as in R's cmprsk.
"""

from collections.abc import Sequence

import numpy as np

from evalspec.core.arrays import Floats, Ints
from evalspec.core.compiled import inlined, kernel
from evalspec.core.weights import or_ones
from evalspec.metrics.censoring import Censoring
from evalspec.metrics.counts import LANES, Counts, Scored, Statistic, all_ones
from evalspec.metrics.logistic import STEEPEST
from evalspec.metrics.metric import Metric
from evalspec.outcomes.time_to_event import COMPETING

MAX_STEPS = 60
# Newton's method squares the error, so this leaves about 1e-10.
TOLERANCE = 1e-5
# The sums to which an observation is added: the risk set, the events at the current time, and the
# competing events before it, which Fine and Gray keep in the risk set.
AT_RISK, TIED, RETAINED = 0, 1, 2


def prepare(metrics: Sequence[Metric], data: Scored) -> Statistic:
    data = data.take(np.isfinite(data.score))
    assert data.follow_up is not None
    if not data.follow_up.observed_risk() > 0 or not np.ptp(data.score):
        return lambda counts: {metric.name: np.full(LANES, np.nan) for metric in metrics}
    model = _Regression(data)
    start = model.fit(all_ones(int(data.block.max()) + 1), 0.0)[0]

    def statistic(counts: Counts) -> dict[str, Floats]:
        slope = model.fit(counts, start) / model.sd
        return {metric.name: slope for metric in metrics}

    return statistic


def _cloglog(log_odds: Floats) -> Floats:
    # Below this the two scales agree, and the logarithm would underflow.
    return np.where(log_odds < -40, log_odds, np.log(np.logaddexp(0, np.maximum(log_odds, -40))))


class _Regression:
    def __init__(self, data: Scored) -> None:
        assert data.follow_up is not None
        self.competing = data.follow_up.has_competing_risks
        self.censoring = Censoring(data, events_last=True)
        line, x = self.censoring.timeline, _cloglog(data.score)
        self.sd = float(x.std())
        # Time runs backwards. A competing event is retained at first, and moves at its own time.
        retained = np.flatnonzero((data.follow_up.status == COMPETING) & (line.stage < line.beyond))
        n, k = len(x), len(retained)
        rows = np.concatenate([np.arange(n), retained, retained])
        target = np.append(data.y.astype(np.intp), np.full(2 * k, RETAINED))
        sign = np.repeat([1.0, -1.0, 1.0], [n, k, k])
        when = (target == TIED) - 2 * line.rank[rows]
        when[n + k :] = when.min() - 1
        order = np.argsort(when)
        rows, target, when = rows[order], target[order], when[order]
        self.x = (x[rows] - x.mean()) / self.sd
        self.weight = or_ones(data.weight, n)[rows] * sign[order]
        stage = line.stage[rows] * self.competing
        last_event = (target == TIED) & (np.diff(when, append=when[-1] + 1) != 0)
        columns = [data.block[rows], target, stage, last_event]
        self.steps = np.column_stack(columns).astype(np.uint32)

    def fit(self, counts: Counts, start: float) -> Floats:
        """Newton's method within a bracket. NaN where the likelihood has no maximum."""
        table = self.censoring.table(counts)[0] if self.competing else np.ones((1, LANES))
        slope, found = np.full(LANES, start), np.full(LANES, np.nan)
        low, high = np.full(LANES, -np.inf), np.full(LANES, np.inf)
        active = np.isfinite(slope)
        for _ in range(MAX_STEPS):
            if not active.any():
                break
            common = float(np.median(slope[active]))
            linear, offset = common * self.x, np.where(active, slope - common, 0.0)
            hazard = np.exp(linear - linear.max())
            pull, information, events = _derivatives(
                self.steps, self.weight, self.x, hazard, offset, not self.competing, counts, table
            )
            active &= (information > 1e-12 * events) & (np.abs(slope) < STEEPEST)
            step = np.clip(pull / np.where(active, information, np.inf), -1, 1)
            done = active & (np.abs(step) < TOLERANCE)
            found[done], active = (slope + step)[done], active & ~done
            low, high = np.where(step > 0, slope, low), np.where(step < 0, slope, high)
            slope = slope + step
            outside = active & ((slope <= low) | (slope >= high))
            slope[outside] = (low[outside] + high[outside]) / 2
        return found


@inlined
def _exp(z: float) -> float:
    """Unlike the library's, this vectorises. Its relative error is below 1e-10 for |z| < 4."""
    u = max(z, -64.0) * (1 / 64)
    e = 1 + u * (1 + u * (1 / 2 + u * (1 / 6 + u * (1 / 24 + u * (1 / 120 + u * (1 / 720))))))
    e = (e * e) * (e * e)
    e = (e * e) * (e * e)
    return (e * e) * (e * e)


@kernel
def _derivatives(
    steps: Ints,
    weight: Floats,
    x: Floats,
    hazard: Floats,
    offset: Floats,
    efron: bool,
    counts: Counts,
    table: Floats,
) -> Floats:
    """The score, the information and the weight of the events.

    `hazard` is for a common slope, from which each replicate's differs by `offset`.
    """
    found, amount = np.zeros((3, LANES)), np.empty(LANES)
    s0, s1, s2 = np.zeros((3, LANES)), np.zeros((3, LANES)), np.zeros((3, LANES))
    n_tied, tied_weight = np.zeros(LANES), np.zeros(LANES)
    for step in range(len(steps)):
        block, target, stage = steps[step, 0], steps[step, 1], steps[step, 2]
        own, value, base = weight[step], x[step], weight[step] * hazard[step]
        for lane in range(LANES):
            amount[lane] = base * counts[block, lane] * _exp(offset[lane] * value)
        if target == RETAINED:
            for lane in range(LANES):
                amount[lane] *= table[stage, lane]
        for lane in range(LANES):
            s0[target, lane] += amount[lane]
            s1[target, lane] += amount[lane] * value
            s2[target, lane] += amount[lane] * value * value
        if target == TIED:
            for lane in range(LANES):
                n_tied[lane] += counts[block, lane]
                tied_weight[lane] += own * counts[block, lane]
                found[0, lane] += own * value * counts[block, lane]
        if not steps[step, 3]:
            continue
        most = 1.0
        for lane in range(LANES):
            n_tied[lane] = n_tied[lane] if efron else min(n_tied[lane], 1.0)
            most = max(most, n_tied[lane])
        for gone in range(int(most)):
            for lane in range(LANES):
                each, kept = 1 / n_tied[lane], 1 / table[stage, lane]
                left, used = 1 - gone * each, gone < n_tied[lane]
                scale = 1 / (s0[AT_RISK, lane] + left * s0[TIED, lane] + kept * s0[RETAINED, lane])
                first = s1[AT_RISK, lane] + left * s1[TIED, lane] + kept * s1[RETAINED, lane]
                square = s2[AT_RISK, lane] + left * s2[TIED, lane] + kept * s2[RETAINED, lane]
                mean, each = first * scale, each * tied_weight[lane]
                found[0, lane] -= each * mean if used else 0.0
                found[1, lane] += each * (square * scale - mean * mean) if used else 0.0
        for lane in range(LANES):
            found[2, lane] += tied_weight[lane]
            s0[AT_RISK, lane] += s0[TIED, lane]
            s1[AT_RISK, lane] += s1[TIED, lane]
            s2[AT_RISK, lane] += s2[TIED, lane]
            s0[TIED, lane] = s1[TIED, lane] = s2[TIED, lane] = 0.0
            n_tied[lane] = tied_weight[lane] = 0.0
    return found

"""Metrics of the top k rows. Tied rows share their places evenly."""

from collections.abc import Sequence

import numpy as np

from evalspec.arrays import Floats, Ints, sort_with_ties
from evalspec.compiled import kernel
from evalspec.metrics.counts import LANES, Counts, Scored, Statistic, ratio, summed
from evalspec.metrics.metric import Metric

LEAST_NEIGHBOURS = 10


def top_size(metric: Metric, n: Floats) -> Floats:
    """A share of the rows need not be whole: the last row then counts in part."""
    return n * metric.at / 100 if metric.in_percent else np.minimum(n, metric.at)


def prepare(metrics: Sequence[Metric], data: Scored) -> Statistic:
    y, score, slot = data.y, data.score, data.slot
    order, ends = sort_with_ties(-score)
    slots, totals = slot[order].astype(np.uint32), summed(slot, (None, y))
    gains = [_steadied(m, y[order], ends) if data.deleting else y[order] for m in metrics]

    def statistic(counts: Counts) -> dict[str, Floats]:
        n, positives = totals(counts)
        found = {"informative_rows": n * (positives > 0)}
        for metric, gain in zip(metrics, gains, strict=True):
            k = top_size(metric, n)
            ranks = np.arange(np.ceil(k.max()) + 2)
            worth = 1 / np.log2(ranks + 2) if metric.kind == "ndcg@" else np.ones(len(ranks))
            worth_up_to = np.append(0, np.cumsum(worth[:-1]))
            earned = _sweep(slots, gain, ends, counts, k, worth_up_to)
            most = {
                "recall@": positives,
                "precision@": k,
                "enrichment@": ratio(k * positives, n),
                "ndcg@": np.interp(np.minimum(k, positives), ranks, worth_up_to),
            }[metric.kind]
            value = ratio(earned, most)
            whole = value > 1 - 1e-12 if metric.link == "logit" else False
            found[metric.name] = np.where(whole, 1.0, value)
        return found

    return statistic


def _steadied(metric: Metric, y: Floats, ends: Ints) -> Floats:
    """Rows below the cut take the share of positives around it.

    Each deletion pulls in the same next row, whose one outcome would otherwise sway them all.
    """
    k = float(top_size(metric, np.array(float(len(y)))))
    cut = int(ends[np.searchsorted(ends, k)])
    reach = max(int(k / 2), LEAST_NEIGHBOURS)
    # Whole runs of ties, whose order is arbitrary.
    bounds = np.append(0, ends)
    start = bounds[np.searchsorted(bounds, max(cut - reach, 0), side="right") - 1]
    end = bounds[np.searchsorted(bounds, min(cut + reach, len(y)))]
    return np.append(y[:cut], np.full(len(y) - cut, y[start:end].mean()))


@kernel
def _sweep(
    slots: Ints, gain: Floats, ends: Ints, counts: Counts, k: Floats, worth_up_to: Floats
) -> Floats:
    earned, passed, worth_passed = np.zeros(LANES), np.zeros(LANES), np.zeros(LANES)
    size, gained = np.zeros(LANES), np.zeros(LANES)
    start = 0
    for end in ends:
        for row in range(start, end):
            for lane in range(LANES):
                size[lane] += counts[slots[row], lane]
                gained[lane] += gain[row] * counts[slots[row], lane]
        start, unfinished = end, 0
        for lane in range(LANES):
            if size[lane] > 0 and passed[lane] < k[lane]:
                passed[lane] = min(passed[lane] + size[lane], k[lane])
                rank = int(passed[lane])
                part = (passed[lane] - rank) * (worth_up_to[rank + 1] - worth_up_to[rank])
                worth = worth_up_to[rank] + part
                earned[lane] += gained[lane] / size[lane] * (worth - worth_passed[lane])
                worth_passed[lane] = worth
            unfinished += passed[lane] < k[lane]
            size[lane] = gained[lane] = 0.0
        if not unfinished:
            break
    return earned

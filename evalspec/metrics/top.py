"""Metrics of the k highest scores, averaged over all orders of tied observations."""

from collections.abc import Sequence

import numpy as np

from evalspec.core.arrays import Floats, Ints, sort_with_ties
from evalspec.core.compiled import kernel
from evalspec.metrics.counts import LANES, Counts, Scored, Statistic, ratio, summed
from evalspec.metrics.metric import Metric

MIN_NEIGHBOURS = 10


def top_size(metric: Metric, n: Floats) -> Floats:
    """A percentage need not give a whole number: the last observation then counts in part."""
    return n * metric.at / 100 if metric.in_percent else np.minimum(n, metric.at)


def prepare(metrics: Sequence[Metric], data: Scored) -> Statistic:
    y, score, block = data.y, data.score, data.block
    order, ends = sort_with_ties(-score)
    blocks, totals = block[order].astype(np.uint32), summed(block, (None, y))
    gains = [_smoothed(m, y[order], ends) if data.deleting else y[order] for m in metrics]

    def statistic(counts: Counts) -> dict[str, Floats]:
        n, positives = totals(counts)
        found = {"informative_rows": n * (positives > 0)}
        for metric, gain in zip(metrics, gains, strict=True):
            k = top_size(metric, n)
            ranks = np.arange(np.ceil(k.max()) + 2)
            discount = 1 / np.log2(ranks + 2) if metric.kind == "ndcg@" else np.ones(len(ranks))
            discount_up_to = np.append(0, np.cumsum(discount[:-1]))
            cumulative = _sweep(blocks, gain, ends, counts, k, discount_up_to)
            most = {
                "recall@": positives,
                "precision@": k,
                "enrichment@": ratio(k * positives, n),
                "ndcg@": np.interp(np.minimum(k, positives), ranks, discount_up_to),
            }[metric.kind]
            value = ratio(cumulative, most)
            whole = value > 1 - 1e-12 if metric.link == "logit" else False
            found[metric.name] = np.where(whole, 1.0, value)
        return found

    return statistic


def _smoothed(metric: Metric, y: Floats, ends: Ints) -> Floats:
    """Replace the outcomes below the cut-off by the proportion of positives around it.

    Each deletion pulls in the same next observation, whose outcome would otherwise sway them all.
    """
    k = float(top_size(metric, np.array(float(len(y)))))
    cut = int(ends[np.searchsorted(ends, k)])
    half_width = max(int(k / 2), MIN_NEIGHBOURS)
    # Whole runs of ties, whose order is arbitrary.
    bounds = np.append(0, ends)
    start = bounds[np.searchsorted(bounds, max(cut - half_width, 0), side="right") - 1]
    end = bounds[np.searchsorted(bounds, min(cut + half_width, len(y)))]
    return np.append(y[:cut], np.full(len(y) - cut, y[start:end].mean()))


@kernel
def _sweep(
    blocks: Ints, gain: Floats, ends: Ints, counts: Counts, k: Floats, discount_up_to: Floats
) -> Floats:
    cumulative, passed, discount_passed = np.zeros(LANES), np.zeros(LANES), np.zeros(LANES)
    size, gained = np.zeros(LANES), np.zeros(LANES)
    start = 0
    for end in ends:
        for row in range(start, end):
            for replicate in range(LANES):
                size[replicate] += counts[blocks[row], replicate]
                gained[replicate] += gain[row] * counts[blocks[row], replicate]
        start, unfinished = end, 0
        for replicate in range(LANES):
            if size[replicate] > 0 and passed[replicate] < k[replicate]:
                passed[replicate] = min(passed[replicate] + size[replicate], k[replicate])
                rank = int(passed[replicate])
                part = (passed[replicate] - rank) * (
                    discount_up_to[rank + 1] - discount_up_to[rank]
                )
                discount = discount_up_to[rank] + part
                cumulative[replicate] += (
                    gained[replicate] / size[replicate] * (discount - discount_passed[replicate])
                )
                discount_passed[replicate] = discount
            unfinished += passed[replicate] < k[replicate]
            size[replicate] = gained[replicate] = 0.0
        if not unfinished:
            break
    return cumulative

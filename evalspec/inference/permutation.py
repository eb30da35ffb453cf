"""The paired permutation test: two models swap their predictions within whole clusters."""

import numpy as np

from evalspec.core.arrays import Floats, Ints, percentiles
from evalspec.core.seeds import derive_seed
from evalspec.core.threads import thread_map
from evalspec.inference.method import thread_count
from evalspec.inference.sample import Sample, Settings
from evalspec.metrics.counts import LANES, Counts, empty_counts
from evalspec.metrics.folds import fold_rows, percentiles_within
from evalspec.metrics.metric import Metric

# With fewer differing clusters than this, the t distribution fits badly and all swaps are few.
FEW_CLUSTERS = 10
# A spread of this many observations nearly always shows that there are more.
TRIAL_ROWS = 1000
Pair = tuple[Floats, Floats]


def few_differing_clusters(sample: Sample, metric: Metric, a: Floats, b: Floats) -> Pair | None:
    """If few clusters decide the difference: the two models' scores, equal in all other clusters.

    Whatever the metric ignores is no difference: another scale, or the other class.
    """
    if metric.by_fold and _disagree_widely(sample, a, b):
        return None
    if a.ndim == 1 and metric.among in ("positives", "negatives") and not metric.by_fold:
        b = np.where(sample.y == (metric.among == "positives"), b, a)
    if metric.by_fold:
        a, b = _common_scale(sample, metric, a), _common_scale(sample, metric, b)
    if metric.by_fold and sample.n_clusters >= FEW_CLUSTERS:
        columns = zip(a.reshape(len(a), -1).T, b.reshape(len(b), -1).T, strict=True)
        aligned = [_on_scale_of(sample, metric, *pair) for pair in columns]
        b = np.column_stack(aligned).reshape(a.shape)
    # The first rows nearly always show that many clusters differ.
    differs = (a[:TRIAL_ROWS] != b[:TRIAL_ROWS]).reshape(min(len(a), TRIAL_ROWS), -1).any(axis=1)
    if len(np.unique(sample.cluster[:TRIAL_ROWS][differs])) >= FEW_CLUSTERS:
        return None
    return (a, b) if len(_differing(sample, a, b)) < FEW_CLUSTERS else None


def exact_test_can_reject(
    sample: Sample, metric: Metric, a: Floats, b: Floats, level: float
) -> bool:
    """Of the swaps of k clusters, two always give the observed difference."""
    few = few_differing_clusters(sample, metric, a, b)
    return few is not None and 2 / 2 ** len(_differing(sample, *few)) <= 1 - level


def _disagree_widely(sample: Sample, a: Floats, b: Floats) -> bool:
    """A quick proof that many clusters differ, from neighbours that the models order differently.

    At least one of two such neighbours is in a cluster that differs.
    """
    rows = np.arange(0, len(a), max(len(a) // TRIAL_ROWS, 1))
    fold = np.zeros(len(rows), np.intp) if sample.fold is None else sample.fold[rows]
    order = np.lexsort((sample.cluster[rows], fold))
    rows, fold = rows[order], fold[order]
    a, b = a[rows].reshape(len(rows), -1), b[rows].reshape(len(rows), -1)
    cluster = sample.cluster[rows]
    discordant = ((a[1:] > a[:-1]) != (b[1:] > b[:-1])).any(axis=1) & (fold[1:] == fold[:-1])
    inside = np.unique(cluster[1:][discordant & (cluster[1:] == cluster[:-1])])
    if len(inside) >= FEW_CLUSTERS:
        return True
    # Within a fold, a cluster has two neighbouring clusters.
    return len(np.unique(cluster[1:][discordant])) >= 2 * FEW_CLUSTERS * len(np.unique(fold))


def _differing(sample: Sample, a: Floats, b: Floats) -> Ints:
    return np.flatnonzero(sample.held((a != b).reshape(len(a), -1).any(axis=1)))


def _on_scale_of(sample: Sample, metric: Metric, a: Floats, b: Floats) -> Floats:
    """Map b to the scale of a in each fold. The result is NaN where they differ throughout."""
    align = _in_line_with if metric.reads == "shape" else _in_order_of
    aligned = np.full(len(a), np.nan)
    for rows in [np.arange(len(a))] if sample.fold is None else fold_rows(sample.fold):
        aligned[rows] = align(a[rows], b[rows], sample.cluster[rows])
        if np.isnan(aligned[rows[0]]):
            break
    return aligned


def _in_line_with(a: Floats, b: Floats, cluster: Ints) -> Floats:
    """Medians find the line on which most observations lie."""
    rise, run = np.diff(a), np.diff(b)
    if not run.any() or not (slope := np.median(rise[run != 0] / run[run != 0])) > 0:
        return b
    mapped: Floats = slope * b + np.median(a - slope * b)
    return np.where(np.abs(mapped - a) <= 1e-9, a, mapped)


def _in_order_of(a: Floats, b: Floats, cluster: Ints) -> Floats:
    """Set aside the clusters whose ranks differ most, until the rest are in the same order."""
    kept = np.ones(len(a), np.bool_)
    for _ in range(FEW_CLUSTERS):
        moved = np.abs(percentiles(a[kept]) - percentiles(b[kept]))
        if not moved.any():
            knots, first = np.unique(b[kept], return_index=True)
            # Both are percentiles, so -1 and 2 lie beyond every score.
            mapped: Floats = np.interp(b, [-1, *knots, 2], [-1, *a[kept][first], 2])
            return mapped
        kept &= cluster != cluster[kept][moved.argmax()]
        if kept.sum() < len(a) / 2:
            return b
    return np.full(len(a), np.nan)


def permutation_test(
    sample: Sample, metric: Metric, scores: Pair, aligned: bool, settings: Settings
) -> tuple[float, bool]:
    """The two-sided p-value, and whether every possible swap was tried."""
    a, b = scores if aligned else (_common_scale(sample, metric, score) for score in scores)
    differing = _differing(sample, a, b)
    exact = len(differing) < FEW_CLUSTERS or len(differing) <= np.log2(settings.resamples)
    total = 2 ** len(differing) if exact else settings.resamples + 1

    # Every row stands twice, once with each score. A swap chooses which copy counts.
    n, both = sample.n_clusters, sample.twice()
    statistic = both.statistic([metric], np.concatenate([a, b]), both.cluster)

    def swaps(first: int) -> Counts:
        """The first swap of all is none: the observed difference."""
        swapped = np.zeros((n, LANES), np.uint8)
        if exact:
            swapped[differing] = (
                np.arange(first, first + LANES) >> np.arange(len(differing))[:, None] & 1
            )
        else:
            random = np.random.default_rng(derive_seed(settings.seed, "permutation", first))
            bits = np.frombuffer(random.bytes(len(differing) * LANES // 8), np.uint8)
            swapped[differing] = np.unpackbits(bits).reshape(-1, LANES)
            swapped[:, 0] *= first > 0
        return swapped

    def differences(first: int) -> Floats:
        counts = empty_counts(2 * n)
        counts[n:] = swaps(first)
        counts[:n] = counts[n:] ^ 1
        one = statistic(counts)[metric.name]
        counts ^= 1
        return one - statistic(counts)[metric.name]

    jobs = thread_count(2 * len(a), settings.jobs)
    sizes = np.abs(np.concatenate(thread_map(differences, range(0, total, LANES), jobs))[:total])
    if np.isnan(sizes[0]):
        return 1.0, exact
    rounding = 1e-9 * np.nanmax(sizes) + (0.0 if metric.reads == "value" else 1e-14)
    # A swap under which the metric is undefined counts against significance.
    return float(np.mean(~(sizes < sizes[0] - rounding))), exact


def _common_scale(sample: Sample, metric: Metric, score: Floats) -> Floats:
    """Remove what the metric ignores, or a swap would mix scores in different units."""
    if score.ndim == 2:
        return np.column_stack([_common_scale(sample, metric, column) for column in score.T])
    fold = np.zeros(len(score), np.intp) if sample.fold is None else sample.fold
    if metric.reads == "order":
        return percentiles_within(score, fold)
    scaled = score.copy()
    if metric.reads == "shape":
        for rows in fold_rows(fold):
            scaled[rows] = (score[rows] - score[rows].mean()) / (score[rows].std() or 1)
    return scaled

"""Bootstrap validation: the resamples, and the cross-validation that plots and checks use."""

from dataclasses import replace

import numpy as np

from evalspec.axes.clustering import DescribedClustering
from evalspec.axes.relation import Relation, connected_groups
from evalspec.core.arrays import Ints, renumber
from evalspec.core.errors import error
from evalspec.core.prose import count, listing
from evalspec.core.seeds import derive_seed
from evalspec.metrics.counts import Counts
from evalspec.spec.splits import DEFAULT_FOLDS
from evalspec.splits.build import without_unusable
from evalspec.splits.folds import Folds
from evalspec.splits.request import Request

MIN_CLUSTERS = 5


def bootstrap_folds(request: Request, clustering: DescribedClustering) -> Folds:
    """Its `groups` are resampled whole: the study's clusters, joined by the split's own axes."""
    key, usable = (*request.key, "bootstrap"), request.usable
    if not clustering.one_way:
        raise error(
            f"the clusters by {listing(clustering.summary.axes)} cross, so the data have no "
            "independent parts to resample. Use cross-validation, as in `folds: 5`.",
            key,
        )
    related = [Relation.unnamed(clustering.of_rows), *(a.relation for a in request.apart.values())]
    groups = connected_groups(related, len(usable))
    if (n_groups := len(np.unique(groups[usable]))) < MIN_CLUSTERS:
        raise error(
            f"the bootstrap needs at least {MIN_CLUSTERS} independent clusters, and the data have "
            f"{n_groups}. Leave out each in turn instead, with `folds: each`.",
            key,
        )
    part = request.assign(usable, groups, [1 / DEFAULT_FOLDS] * DEFAULT_FOLDS)
    part[usable] = renumber(part[usable])
    folds = Folds.testing(np.maximum(part, 0), int(part.max()) + 1)
    folds = without_unusable(folds, request.axes)
    axes = listing(dict.fromkeys([*request.split.by, *clustering.summary.axes]))
    clustered = f" of whole clusters by {axes}" * bool(axes)
    resamples = count(int(request.split.bootstrap or 0), "resample")
    description = f"bootstrap validation with {resamples}{clustered}"
    return replace(folds, groups=groups, description=description)


def draw_resamples(folds: Folds, total: int, seed: int, split: str) -> tuple[Ints, Counts]:
    """Each row's cluster or -1, and how often each cluster is in each resample.

    They are not stratified by outcome, because the number of events is itself an estimate.
    """
    assert folds.groups is not None
    cluster = np.full(len(folds.groups), -1)
    cluster[folds.tested] = renumber(folds.groups[folds.tested])
    n, random = int(cluster.max()) + 1, np.random.default_rng(derive_seed(seed, "resample", split))
    counts = np.empty((total, n), np.uint8)
    for own in counts:
        own[:] = np.bincount(random.integers(n, size=n), minlength=n)
    return cluster, counts

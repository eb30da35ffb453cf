"""Whether there are enough clusters for a confidence interval."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from evalspec.core import weights
from evalspec.core.arrays import Floats, Ints, Mask, effective_number
from evalspec.core.messages import COUNT, counted, some
from evalspec.core.prose import listing, quote
from evalspec.inference.sample import Sample
from evalspec.metrics.metric import Metric
from evalspec.metrics.top import in_top

MIN_CLUSTERS = 5
RELIABLE_CLUSTERS = 20
FEW_MINORITY_ROWS = 30


@dataclass(frozen=True)
class Support:
    sample: Sample
    # Each cluster's rows of each kind that the metric needs, by the name for one such row.
    sizes: dict[str, Ints]
    # Which rows are of each kind. Only sampling weights need them.
    rows: dict[str, Mask] = field(default_factory=dict)

    @classmethod
    def of(cls, sample: Sample, rows: dict[str, Mask]) -> "Support":
        known = sample.class_sizes
        sizes = {n: known[n] if n in known else sample.held(own) for n, own in rows.items()}
        return cls(sample, sizes, {} if sample.weight is None else rows)

    @cached_property
    def n_effective(self) -> float:
        """The effective number of clusters, for the scarcest kind of row."""
        sizes = (
            map(self.sample.weight_held, self.rows.values()) if self.rows else self.sizes.values()
        )
        clusters = min(map(effective_number, sizes), default=self.sample.n_effective)
        return clusters if self.sample.weight is None else min(clusters, self.n_rows)

    @cached_property
    def n_rows(self) -> float:
        """The effective number of rows of the scarcest kind."""
        sample = self.sample
        if sample.weight is None:
            return float(min((s.sum() for s in self.sizes.values()), default=len(sample.y)))
        classes = list(sample.outcome.class_rows().values())
        kinds = self.rows or {"": np.ones(len(sample.y), np.bool_)}
        return min(
            _effective_rows(sample.weight, rows, [] if name in sample.class_sizes else classes)
            for name, rows in kinds.items()
        )

    @cached_property
    def why_no_interval(self) -> str | None:
        """Why there can be no interval."""
        if self.sample.n_clusters < MIN_CLUSTERS:
            noun = "observation" if self.sample.clusters_are_rows else "cluster"
            return (
                f"There is no confidence interval, because it needs at least {MIN_CLUSTERS} "
                f"independent {noun}s and the data have {self.sample.n_clusters}."
            )
        for name, sizes in self.sizes.items():
            if np.count_nonzero(sizes) < 2:
                held = f"one cluster holds every {name}" if sizes.any() else f"there is no {name}"
                held = f"there is only one {name}" if sizes.sum() == 1 else held
                return f"There is no confidence interval, because {held}."
        return None

    @cached_property
    def scarce_rows(self) -> dict[str, int]:
        """The size of each kind of row that is scarce, by its name."""
        totals = {name: int(sizes.sum()) for name, sizes in self.sizes.items()}
        scarce = {name: n for name, n in totals.items() if n < FEW_MINORITY_ROWS}
        for name, rows in self.rows.items():
            size = weights.effective_size(weights.at(self.sample.weight, rows), totals[name])
            if name not in scarce and size < FEW_MINORITY_ROWS - 0.5:
                scarce[f"effective {name}"] = round(size)
        return scarce

    @cached_property
    def warning(self) -> str | None:
        """Why an interval is only approximate."""
        sample = self.sample
        noun = "observation" if sample.clusters_are_rows else "cluster"
        scarce: dict[str, float] = {}
        if sample.n_clusters < RELIABLE_CLUSTERS:
            scarce[some(sample.n_clusters, noun)] = int(sample.n_clusters)
        elif sample.n_effective < RELIABLE_CLUSTERS / 2:
            scarce[f"{COUNT} effective {noun}s"] = round(float(sample.n_effective), 1)
        scarce |= {some(n, name): n for name, n in self.scarce_rows.items()}
        if not scarce:
            return None
        pattern = f"The confidence interval is approximate, with only {listing(scarce, most=3)}."
        return counted(pattern, *list(scarce.values())[:3])


def _effective_rows(weight: Floats, rows: Mask, classes: list[Mask]) -> float:
    """Kish's effective size, or less if the rows could have included a class with heavier weights.

    In a case-cohort study, 20 cases among 20 predicted positives do not rule out a PPV of one half
    if each control stands for 20 people.
    """
    heaviest = weights.typical(weight[rows])
    for own in classes:
        held, overall = weight[rows & own], weights.typical(weight[own])
        heaviest = max(
            heaviest, *weights.typical_among(held, np.zeros(len(held), np.intp), 1, overall)
        )
    return max(float(weight[rows].sum() / heaviest), 1.0)


def find_support(sample: Sample, metric: Metric, score: Floats) -> Support:
    by_class = sample.outcome.class_rows()
    if metric.among == "rows" or not by_class:
        return Support(sample, {})
    if metric.spans_follow_up(sample.outcome):
        return Support.of(sample, {"observed event": sample.outcome.informative_rows()})
    if sample.outcome.score_names:
        if not metric.averages_classes:
            return Support(sample, {})
        held = {f"{quote(name)} observation": rows for name, rows in by_class.items() if rows.any()}
        return Support.of(sample, held)
    if metric.among in ("positives", "negatives"):
        return Support.of(sample, {metric.among[:-1]: by_class[metric.among[:-1]]})
    if metric.among == "top" and not metric.within:
        return Support.of(sample, {"top-ranked observation": in_top(metric, score, sample.weight)})
    if metric.among in ("predicted_positives", "predicted_negatives"):
        wanted = metric.among == "predicted_positives"
        predicted = {f"predicted {'positive' if wanted else 'negative'}": score == wanted}
        return Support.of(sample, predicted | by_class if metric.prevalence else predicted)
    return Support.of(sample, by_class)

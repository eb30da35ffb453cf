"""Whether there are enough clusters for a confidence interval."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evalspec.core.arrays import Floats, Ints, effective_number
from evalspec.core.prose import count, listing, quote
from evalspec.inference.sample import Sample
from evalspec.metrics.metric import Metric
from evalspec.metrics.top import top_size

LEAST_UNITS = 5
FEW_UNITS = 20
FEW_MINORITY_ROWS = 30


@dataclass(frozen=True)
class Support:
    sample: Sample
    # Each cluster's rows of each kind that the metric needs, by the name for one such row.
    sizes: dict[str, Ints]

    @cached_property
    def n_effective(self) -> float:
        return min(map(effective_number, self.sizes.values()), default=self.sample.n_effective)

    @cached_property
    def why_no_interval(self) -> str | None:
        """Why there can be no interval."""
        if self.sample.n_units < LEAST_UNITS:
            noun = "observation" if self.sample.units_are_rows else "cluster"
            return (
                f"There is no confidence interval, because it needs at least {LEAST_UNITS} "
                f"independent {noun}s and the data have {self.sample.n_units}."
            )
        for name, sizes in self.sizes.items():
            if np.count_nonzero(sizes) < 2:
                held = f"one cluster holds every {name}" if sizes.any() else f"there is no {name}"
                held = f"there is only one {name}" if sizes.sum() == 1 else held
                return f"There is no confidence interval, because {held}."
        return None

    @cached_property
    def scarce_rows(self) -> list[str]:
        totals = {name: int(sizes.sum()) for name, sizes in self.sizes.items()}
        return [count(n, name) for name, n in totals.items() if n < FEW_MINORITY_ROWS]

    @cached_property
    def caution(self) -> str | None:
        """Why an interval is only approximate."""
        sample = self.sample
        noun = "observation" if sample.units_are_rows else "cluster"
        scarce = [count(sample.n_units, noun)] if sample.n_units < FEW_UNITS else []
        if not scarce and sample.n_effective < FEW_UNITS / 2:
            scarce.append(f"{sample.n_effective:.1f} effective clusters")
        if not (scarce := scarce + self.scarce_rows):
            return None
        return f"The confidence interval is approximate, with only {listing(scarce, most=3)}."


def find_support(sample: Sample, metric: Metric, score: Floats) -> Support:
    by_class = sample.class_sizes
    if metric.among == "rows" or not by_class:
        return Support(sample, {})
    if sample.outcome.score_names:
        if not metric.averages_classes:
            return Support(sample, {})
        held = {
            f"{quote(name)} observation": sizes for name, sizes in by_class.items() if sizes.any()
        }
        return Support(sample, held)
    if metric.among in ("positives", "negatives"):
        return Support(sample, {metric.among[:-1]: by_class[metric.among[:-1]]})
    if metric.among == "top" and not metric.within:
        k = int(np.ceil(top_size(metric, np.array(float(len(score))))))
        top = score >= np.partition(score, -k)[-k]
        return Support(sample, {"top-ranked observation": sample.held(top)})
    if metric.among in ("called", "uncalled"):
        wanted = metric.among == "called"
        calls = {f"predicted {'positive' if wanted else 'negative'}": sample.held(score == wanted)}
        return Support(sample, calls | by_class if metric.prevalence else calls)
    return Support(sample, by_class)

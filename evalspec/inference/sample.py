"""The rows behind one number, and whether they can bear an interval."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evalspec.arrays import Floats, Ints, effective_number
from evalspec.prose import count

LEAST_UNITS = 5
FEW_UNITS = 20
FEW_MINORITY_ROWS = 30


@dataclass(frozen=True)
class Settings:
    method: str = "jackknife"
    test: str = "t"
    level: float = 0.95
    resamples: int = 2000
    alpha: float = 0.05
    seed: int = 0
    jobs: int = 1


@dataclass(frozen=True)
class Sample:
    y: Floats
    binary: bool
    # Numbered from 0 without gaps.
    unit: Ints
    # Set where the metric is a mean over folds.
    fold: Ints | None = None

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.unit)

    @property
    def n_units(self) -> int:
        return len(self.sizes)

    @property
    def units_are_rows(self) -> bool:
        return self.n_units == len(self.y)

    @cached_property
    def n_effective(self) -> float:
        return effective_number(self.sizes)

    @cached_property
    def n_positive(self) -> int | None:
        return int(self.y.sum()) if self.binary else None

    @cached_property
    def class_sizes(self) -> dict[str, Ints]:
        """Each unit's rows of each class."""
        if not self.binary:
            return {}
        positives = np.bincount(self.unit[self.y == 1], minlength=self.n_units)
        return {"positive": positives, "negative": self.sizes - positives}

    @cached_property
    def obstacle(self) -> str | None:
        """Why there can be no interval."""
        if self.n_units < LEAST_UNITS:
            units = count(self.n_units, "independent unit")
            return f"No interval: only {units}, and it takes {LEAST_UNITS}."
        for name, sizes in self.class_sizes.items():
            if np.count_nonzero(sizes) < 2:
                return f"No interval: every {name} is in one unit."
        return None

    @cached_property
    def caution(self) -> str | None:
        """Why an interval is less sure than its level says."""
        scarce = [count(self.n_units, "independent unit")] if self.n_units < FEW_UNITS else []
        if not scarce and self.n_effective < FEW_UNITS / 2:
            scarce.append(f"{self.n_effective:.1f} effective units")
        for name, sizes in self.class_sizes.items():
            if sizes.sum() < FEW_MINORITY_ROWS:
                scarce.append(count(int(sizes.sum()), name))
        return f"Only {' and '.join(scarce)}: the interval is approximate." if scarce else None

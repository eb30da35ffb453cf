"""Outcomes whose values are classes, numbered from 0."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from evalspec.core.arrays import Floats, Ints, Mask, one_hot
from evalspec.outcomes.outcome import Event, Outcome
from evalspec.outcomes.wording import Wording


class Categorical(Outcome):
    ranking_metric = "auroc"
    estimator_type = "classifier"

    def strata(self) -> Ints:
        return self.y.astype(np.intp)


class Binary(Event, Categorical):
    """1 for an event and 0 otherwise. A model gives one score, which is higher for an event."""

    kind = "binary"
    link = "logit"
    capabilities = frozenset({"classes", "one_score", "threshold"})
    wording = Wording(has_events=True)
    spec_keys = frozenset({"columns", "positive", "negative", "positive_if", "preset"})
    recalibrations = ("platt", "isotonic", "temperature", "prevalence")
    default_metrics = ("auroc", "auprc")
    drafted_metrics = (*default_metrics, "calibration_slope", "oe_ratio")

    @property
    def classes(self) -> Sequence[str]:
        return ("negative", "positive")

    def needed_classes(self) -> dict[str, Mask]:
        return dict(reversed(self.class_rows().items()))

    def table_columns(self) -> dict[str, Mask]:
        return {name.capitalize(): rows for name, rows in self.needed_classes().items()}

    def table_levels(self) -> dict[str, Mask]:
        return {"positive": self.is_high()}

    def why_constant(self) -> str:
        return f"these observations include no {'negative' if self.y[0] else 'positive'}"

    def glm_moments(self, linear: Floats) -> tuple[Floats, Floats]:
        from scipy.special import expit  # slow to import

        risk = expit(linear)
        return risk, risk * (1 - risk)


@dataclass(frozen=True, eq=False)
class Multiclass(Categorical):
    """A position among `names`. A model gives a score to each class, even if there are two."""

    names: Sequence[str]

    kind = "multiclass"
    capabilities = frozenset({"classes"})
    wording = Wording(
        risk="the probability of the most probable class",
        calibration_axes=("Predicted probability", "Proportion correct"),
    )
    recalibrations = ("temperature",)
    default_metrics = ("mcc", "auroc")

    @property
    def classes(self) -> Sequence[str]:
        return self.names

    @property
    def score_names(self) -> Sequence[str]:
        return self.names

    def as_scores(self) -> Floats:
        return one_hot(self.y, len(self.names))

    def per_score(self) -> Sequence[Binary]:
        """Each class against the rest."""
        return [Binary(1.0 * (self.y == k), weight=self.weight) for k in range(len(self.names))]

    def with_score_names(self, names: Sequence[str]) -> Self:
        return replace(self, names=names)

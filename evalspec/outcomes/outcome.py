"""What every kind of outcome provides."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import exp
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self, cast

import numpy as np

from evalspec.core import weights
from evalspec.core.arrays import Floats, Ints, Mask, percentiles
from evalspec.outcomes.wording import Wording

if TYPE_CHECKING:
    from evalspec.outcomes.time_to_event import TimeToEvent

EstimatorType = Literal["classifier", "regressor", "survival"]
# What only some outcomes allow: predicted classes and risks; a single score for each observation;
# a threshold on that score, or a prevalence at which to apply it; and risks by a horizon.
Capability = Literal["classes", "one_score", "threshold", "censoring"]


@dataclass(frozen=True, eq=False)
class Outcome(ABC):
    """The observed outcome of each observation.

    Class attributes need no data, so a spec can be validated against `KINDS[kind]`.
    """

    y: Floats
    # Sampling weights, as `core.weights.rescaled` gives them. They go wherever the outcome goes, so
    # that every subset, fit and cache key has them.
    weight: Floats | None = field(default=None, kw_only=True)

    kind: ClassVar[str]
    capabilities: ClassVar[frozenset[Capability]]
    wording: ClassVar[Wording]
    # The keys of a spec's `outcome` that it takes, of those that not every kind does.
    spec_keys: ClassVar[frozenset[str]] = frozenset()
    recalibrations: ClassVar[tuple[str, ...]] = ()
    default_metrics: ClassVar[tuple[str, ...]]
    # Those that a drafted spec lists, where models predict risks or the outcome's own values.
    drafted_metrics: ClassVar[tuple[str, ...]] = ()
    # The metric of discrimination that needs only a ranking.
    ranking_metric: ClassVar[str]
    # As scikit-learn calls it.
    estimator_type: ClassVar[EstimatorType]
    # Of its regression model, if one equation describes that.
    link: ClassVar[Literal["logit", "identity", "cox"] | None] = None

    # These two are fields of a time to event: the time by which risks are predicted, and whether
    # other events can prevent the event.
    horizon = cast(float | None, None)
    has_competing_risks = False

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Ints | Mask | slice) -> Self:
        """The outcome of these observations, which may be repeated or permuted."""
        return replace(self, y=self.y[rows], weight=weights.at(self.weight, rows))

    @property
    def follow_up(self) -> "TimeToEvent | None":
        """The times and statuses, if the outcome is censored and `y` alone does not describe it."""
        return None

    def at(self, horizon: float) -> Self:
        """The same observations, assessed at another horizon."""
        return self

    @property
    def reaches_horizon(self) -> bool:
        """Whether any observation was followed for as long as the predictions apply."""
        return True

    def varies(self, rows: Ints | Mask | slice = slice(None)) -> bool:
        """Whether a model could be fitted to these observations, or assessed on them."""
        y = self.y[rows]
        return len(y) > 0 and bool(np.ptp(y) > 0)

    def censored_at(self, limit: Floats | None) -> Self:
        """What was known of each observation after so much follow-up."""
        return self

    @property
    def has_risks(self) -> bool:
        """Whether a prediction can be a probability."""
        return bool(self.classes)

    @property
    def identity(self) -> Floats:
        """A number that is equal for observations whose outcomes are the same in every respect."""
        return self.y

    @abstractmethod
    def strata(self) -> Ints:
        """Each observation's stratum, numbered from 0, for stratified cross-validation."""

    @property
    def classes(self) -> Sequence[str]:
        """The name of each value of `y`, if its values are classes."""
        return ()

    def class_rows(self) -> dict[str, Mask]:
        return {name: self.y == k for k, name in enumerate(self.classes)}

    def needed_classes(self) -> dict[str, Mask]:
        """The classes without which a test fold cannot be assessed."""
        return {}

    def table_columns(self) -> dict[str, Mask]:
        """The groups by which a table of characteristics may be divided, by their headings."""
        return {f"class={name}": rows for name, rows in self.class_rows().items()}

    def table_levels(self) -> dict[str, Mask]:
        """The classes that are counted in that table. With none, it gives the distribution."""
        return self.class_rows()

    @property
    def score_names(self) -> Sequence[str]:
        """The columns of a model's scores, or none if it gives one score to an observation."""
        return ()

    @property
    def score_shape(self) -> tuple[int, ...]:
        """The shape of a model's prediction for one observation."""
        return (len(self.score_names),) if self.score_names else ()

    def as_observed(self) -> Floats:
        """`y`, with NaN where censoring hides it."""
        return self.y

    def as_recorded(self) -> Floats:
        """The numbers in the outcome's main column, which no horizon changes."""
        return self.y

    def pseudo_values(self) -> Floats:
        """Values whose mean in any group estimates its mean outcome, even under censoring."""
        return self.y

    def as_scores(self) -> Floats:
        """The predictions of a perfect model."""
        return self.y

    def per_score(self) -> Sequence["Outcome"]:
        """The outcome that each column of a model's scores predicts."""
        return [self]

    def with_score_names(self, names: Sequence[str]) -> Self:
        """The same outcome, for models that also predict classes which no observation has."""
        return self

    @property
    def n_positive(self) -> int | None:
        """The number of events, if the outcome is an event."""
        return None

    def limiting_counts(self) -> tuple[int | None, int]:
        """The events that a regression learns from, and the count that limits its precision."""
        events = self.n_positive
        return events, len(self) if events is None else min(events, len(self) - events)

    def informative_rows(self) -> Mask:
        """The observations in which most of a regression's information lies."""
        return np.ones(len(self), np.bool_)

    def is_high(self) -> Mask:
        """The observations that a high score is meant to pick out: by default the top quartile."""
        return percentiles(self.y, self.weight) > 0.75

    def why_constant(self) -> str:
        """The reason to give for an undefined metric, when the outcome does not vary."""
        return "the outcome is constant"

    def glm_moments(self, linear: Floats) -> tuple[Floats, Floats]:
        """The mean and the variance function of its generalised linear model."""
        return linear, np.ones(len(linear))

    def effect_size(self, coefficient: float) -> float:
        """A coefficient of that model, on the scale on which it is reported."""
        return coefficient

    def describe(self) -> dict[str, Any]:
        """The fields of a task's summary that describe its outcome."""
        return {
            "n_positive": self.n_positive,
            "outcome_mean": float(weights.mean(self.y, self.weight)),
            "outcome_sd": float(weights.sd(self.y, self.weight, ddof=1)),
            "classes": {k: int(np.sum(self.y == i)) for i, k in enumerate(self.score_names)},
        }


class Event(Outcome):
    """An outcome whose `y` is 1 for an event, which a high score predicts."""

    @property
    def n_positive(self) -> int:
        return int(self.y.sum())

    def is_high(self) -> Mask:
        high: Mask = self.y == 1
        return high

    def effect_size(self, coefficient: float) -> float:
        """The odds ratio, or the hazard ratio."""
        return exp(min(coefficient, 100))

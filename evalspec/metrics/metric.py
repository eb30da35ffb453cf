"""What is declared about a metric. Other packages ask for these properties, and never its name."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from math import inf
from typing import TYPE_CHECKING, Any, Literal

from evalspec.core.prose import listing
from evalspec.results.summaries import FoldRule

if TYPE_CHECKING:
    from evalspec.outcomes import Outcome

OutcomeKind = Literal["binary", "continuous", "multiclass", "time_to_event", "none"]
Topic = Literal["ranking", "threshold", "calibration", "utility", "effect", "continuous", "custom"]
# The part of a prediction that a metric depends on: the order of the scores, the scores up to a
# linear transformation, their values, the predicted probability, or the predicted class.
Reads = Literal["order", "shape", "value", "probability", "class"]
# `uncalibrated` and `deployed` are a model's probability before recalibration,
# and for the population in which it would be used. Log odds are kept apart from probabilities,
# which round to 1 above a logit of 37.
PredictionType = Literal[
    "score", "shape", "value", "probability", "class", "uncalibrated", "deployed", "log_odds",
    "uncalibrated_log_odds",
]  # fmt: skip
# An uninformative prediction: the mean or the median outcome, random classification with the
# model's own class frequencies, always the most frequent class, or a top group chosen at random.
Uninformative = Literal["mean", "median", "random", "commonest", "top"]
# The observations in a metric's denominator, whose clusters limit its precision. "events" are
# those that a censored outcome has at any time, and not only by the horizon.
Among = Literal[
    "classes",
    "events",
    "positives",
    "negatives",
    "predicted_positives",
    "predicted_negatives",
    "top",
    "rows",
]
Range = tuple[float, float]
Link = Literal["none", "logit", "atanh", "log", "sqrt"]

PROPORTION, CORRELATION, POSITIVE, UNBOUNDED = (0.0, 1.0), (-1.0, 1.0), (0.0, inf), (-inf, inf)


@dataclass(frozen=True)
class Metric:
    # Its name in a spec, without options. It ends in @ if it takes an argument.
    kind: str
    title: str
    # The bounds of its confidence intervals, or a function of its argument that gives them.
    range: Range | Callable[[float], Range]
    # Its chance level, or the prediction that has it. None if it is not known.
    chance: float | Uninformative | None
    formula: str
    # Keys of templates/references.yaml, separated by semicolons.
    source: str
    topic: Topic
    reads: Reads
    # Its kernel, as "module:function", which is imported on first use. The kernel takes all the
    # metrics that name it and a `Scored`, and returns a `Statistic`.
    prepare: str
    outcomes: tuple[OutcomeKind, ...] = ("binary", "multiclass")
    # The better direction, or the ideal value.
    best: Literal["higher", "lower"] | float = "higher"
    aliases: tuple[str, ...] = ()
    # What follows the @ in its name.
    takes: Literal["k", "percent", "rate", "risk"] | None = None
    # The keys that its entry in a spec may have.
    options: tuple[str, ...] = ()
    # Metrics that are reported with it.
    parts: tuple[str, ...] = ()
    # For a plug-in: the user's function, or after `function.bind` its adapter.
    function: Any = field(default=None, compare=False)
    # For a metric of a confusion matrix: its numerator and denominator, from TP, FP, FN and TN.
    fraction: Callable[..., tuple[Any, Any]] | None = field(default=None, compare=False, repr=False)
    # The fields that differ for a kind of outcome, such as its kernel: see `for_outcome`.
    forms: Mapping[str, Mapping[str, Any]] = field(default_factory=dict, compare=False, repr=False)

    # How it is aggregated.
    # The rule for scores whose scale differs between folds: see `fold_rule`.
    across_folds: FoldRule = "weighted"
    # It is computed from all classes at once, and not for each class against the rest.
    joint: bool = False
    # Although joint, it gives each class the same weight.
    balanced: bool = False
    # With many outcomes it would pool their counts, and so is not a mean over outcomes.
    micro_averaged: bool = False
    # It has a mean over groups. A regression or a smoother in small groups would be too biased.
    groupable: bool = True
    # A mean over parts of a group would have another meaning, so percentiles are pooled instead.
    whole_groups: bool = False
    # It depends on the prevalence, and can be reweighted to another.
    deployable: bool = False
    # It is a property of a pair of models.
    paired: bool = False
    # It comes from a regression on the score, which includes the covariates of a model's `adjust`.
    takes_covariates: bool = False
    # Its top group holds every observation that ties with the cut-off.
    includes_ties: bool = False

    # What inference needs to know.
    # The values it can take, if they are fewer than the `range` that decides its link.
    limits: Range | None = None
    among: Among = "classes"
    # Its kernel takes log odds: for several classes, each against the rest.
    on_log_odds: bool = False
    # A few clusters often account for most of its variance: see `inference.jackknife`.
    skewed: bool = False
    # It is the square of a nearly normal quantity, and is 0 if the score is uninformative.
    squared: bool = False
    # It is the proportion of concordant pairs, to which DeLong's variance applies.
    concordance: bool = False
    # It measures prediction error, so only predictions equal to the outcomes attain its bound.
    measures_error: bool = False
    # It sums absolute differences, which sampling error inflates: see `inference.residuals`.
    noise_floor: bool = False
    # It has the small-sample bias of average precision: see `ranking.of_random_ranking`.
    small_sample_bias: bool = False
    # It is not estimable from predictions that vary only between folds.
    needs_variation: bool = False
    # It is the coefficient of the predictions in a regression, so shrinking them inflates it.
    is_slope: bool = False
    # It divides the observed risk by the mean predicted risk.
    is_risk_ratio: bool = False
    # It is recall, precision or F1, which papers may print as an average over the classes.
    of_positive_class: bool = False
    # Why it can be undefined although both classes are present.
    undefined_if: str = ""

    # What the report needs to know: see `MetricSummary`.
    in_outcome_units: bool = False
    expansion: str = ""
    table_note: str = ""
    deviations: tuple[str, str] | None = None

    # The user's choices.
    at: float = 0.0
    in_percent: bool = False
    within: str | None = None
    # The further levels of a nested mean, from the inside out.
    outer: tuple[str, ...] = ()
    min_rows: int = 1
    weights: Literal["equal", "pairs", "rows"] = "equal"
    bins: int = 10
    binning: Literal["width", "mass"] = "width"
    cuts: tuple[float, ...] = ()
    prevalence: float | None = None
    population_prevalence: float | None = None
    uncalibrated: bool = False
    # Added to every count of false positives, to see how much one more negative would matter.
    extra_false: float = 0.0
    # Distinguishes two metrics that differ only in options which their names do not show.
    variant: str = ""

    def for_outcome(self, kind: str) -> "Metric":
        """The metric as it is defined for this kind of outcome, with the user's choices kept."""
        return replace(self, **self.forms[kind], forms={}) if kind in self.forms else self

    @property
    def stem(self) -> str:
        return self.kind.removesuffix("@")

    @property
    def name(self) -> str:
        return self._spell(self.stem, self.levels)

    @property
    def label(self) -> str:
        averaged = f" (averaged by {listing(self.outer)})" if self.outer else ""
        return self._spell(self.title, self.levels[:1]) + averaged

    @property
    def levels(self) -> tuple[str, ...]:
        """The axes over whose groups it is averaged, from the inside out."""
        return (self.within, *self.outer) if self.within else ()

    @property
    def needs_population_prevalence(self) -> bool:
        return "population_prevalence" in self.options and self.population_prevalence is None

    @property
    def needs_classes(self) -> bool:
        return "continuous" not in self.outcomes

    @property
    def needs_follow_up(self) -> bool:
        return self.outcomes == ("time_to_event",)

    def spans_follow_up(self, outcome: "Outcome") -> bool:
        """Whether it reads the events after the horizon too."""
        return self.among == "events" and not outcome.has_competing_risks

    @property
    def bounds(self) -> Range:
        return self.range(self.at) if callable(self.range) else self.range

    @property
    def link(self) -> Link:
        """The scale of its confidence intervals, which keeps their limits within its range."""
        if self.squared:
            return "sqrt"
        n_finite = sum(abs(bound) < inf for bound in self.bounds)
        # A calibrated model's true value is 0, which no limit on the logit scale reaches.
        if self.noise_floor or not n_finite:
            return "none"
        return "log" if n_finite == 1 else "atanh" if self.range == CORRELATION else "logit"

    @property
    def prediction_type(self) -> PredictionType:
        if self.reads == "order":
            return "score"
        if self.on_log_odds:
            return "uncalibrated_log_odds" if self.uncalibrated else "log_odds"
        if self.uncalibrated:
            return "uncalibrated"
        return "deployed" if self.reads == "probability" and self.prevalence else self.reads

    @property
    def by_fold(self) -> bool:
        """Whether what it reads has a different scale in each fold's fit."""
        return self.reads in ("order", "shape")

    @property
    def fold_rule(self) -> FoldRule:
        return self.across_folds if self.by_fold else "pooled"

    @property
    def top_ranked(self) -> bool:
        """Whether it reads the top of a ranking, in which unscored observations come last."""
        return self.takes == "k"

    @property
    def why_unweightable(self) -> str | None:
        """Why it has no meaning under sampling weights, with the remedy."""
        if self.kind == "ndcg@":
            return "its discount depends on the size of the population. Use another metric."
        if self.top_ranked and not self.in_percent:
            return (
                "the top of a sample is not the top of the population. Give a percentage, such as "
                f"{self.stem}@10%."
            )
        return None

    @property
    def averages_classes(self) -> bool:
        return self.balanced or not self.joint

    @property
    def has_delong_variance(self) -> bool:
        return self.concordance and not self.within

    @property
    def excludes_certain_risks(self) -> bool:
        """A regression on the log odds cannot use predicted risks of exactly 0 or 1."""
        return self.on_log_odds and not self.measures_error

    @property
    def can_be_infinite(self) -> bool:
        """A loss on the log odds is infinite if an observed outcome had a probability of 0."""
        return self.on_log_odds and self.measures_error

    @property
    def is_proportion(self) -> bool:
        """Whether it is a count of observations divided by another."""
        plain = not (self.within or self.prevalence) and self.kind != "ndcg@"
        return plain and self.range == PROPORTION and self.among not in ("classes", "events")

    def __hash__(self) -> int:
        return hash((self.kind, self.at, self.within, self.prevalence, self.uncalibrated))

    def _spell(self, stem: str, levels: tuple[str, ...]) -> str:
        if self.takes:
            stem += f"@{self.at:.12g}{'%' if self.in_percent else ''}"
        stem += "".join(f" within {level}" for level in levels)
        if self.variant:
            stem += f" ({self.variant})"
        if self.prevalence:
            stem += " at deployment"
        return f"{stem} before recalibration" if self.uncalibrated else stem

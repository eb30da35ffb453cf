"""What is declared about a metric. Light to import: kernels are named here, not loaded."""

from dataclasses import dataclass
from typing import Literal

OutcomeKind = Literal["binary", "continuous", "multiclass"]
Topic = Literal["ranking", "threshold", "calibration", "utility", "effect", "continuous"]
Kernel = Literal[
    "ranking", "region", "top", "confusion", "probability", "benefit", "logistic",
    "miscalibration", "separation", "spearman", "moments",
]  # fmt: skip
LinkName = Literal["none", "logit", "atanh", "log", "unexplained", "partial", "benefit"]
# What a model gives. `uncalibrated` and `deployed` are its probability before recalibration, and
# for the population in which it would be used. Log odds are kept apart from probabilities, which
# round to 1 above a logit of 37.
View = Literal[
    "score", "shape", "value", "probability", "call", "uncalibrated", "deployed", "log_odds",
    "uncalibrated_log_odds",
]  # fmt: skip
# A prediction without skill: the mean or the median outcome, as many calls at random, or always
# the commonest class.
NoSkill = Literal["mean", "median", "random", "commonest"]
# The rows that a metric is a share of, whose units decide whether it can have an interval.
Among = Literal["classes", "positives", "negatives", "called", "uncalled", "top", "rows"]


@dataclass(frozen=True)
class Metric:
    kind: str
    title: str
    topic: Topic
    kernel: Kernel
    link: LinkName
    # The part of a prediction that the metric reads: its order, its shape up to a line, or more.
    reads: Literal["order", "shape", "value", "probability", "call"]
    chance: float | NoSkill
    formula: str
    source: str
    # The better direction, or the ideal value.
    best: Literal["higher", "lower"] | float = "higher"
    among: Among = "classes"
    # What follows the @ in its name.
    takes: Literal["k", "rate", "risk"] | None = None
    # It moves with the share of positives, and has a form for another share.
    deployable: bool = False
    # It is defined for several classes at once. Any other is averaged over classes.
    joint: bool = False
    # It belongs to a pair of models, and not to one.
    paired: bool = False
    # A few units often carry most of its variance: see `inference.jackknife`.
    skewed: bool = False
    aliases: tuple[str, ...] = ()

    # The rest is the user's choice.
    at: float = 0.0
    in_percent: bool = False
    within: str | None = None
    min_rows: int = 1
    weights: Literal["equal", "pairs"] = "equal"
    bins: int = 10
    binning: Literal["width", "mass"] = "width"
    cuts: tuple[float, ...] = ()
    prevalence: float | None = None
    uncalibrated: bool = False
    # Added to every count of false calls, to see how much one more negative would matter.
    extra_false: float = 0.0
    # Tells apart two metrics that differ only in options which their names do not show.
    variant: str = ""

    @property
    def name(self) -> str:
        return self._spell(self.kind.removesuffix("@"))

    @property
    def label(self) -> str:
        return self._spell(self.title)

    @property
    def continuous(self) -> bool:
        return self.topic == "continuous"

    @property
    def view(self) -> View:
        if self.reads == "order":
            return "score"
        if self.on_log_odds:
            return "uncalibrated_log_odds" if self.uncalibrated else "log_odds"
        if self.uncalibrated:
            return "uncalibrated"
        return "deployed" if self.reads == "probability" and self.prevalence else self.reads

    @property
    def on_log_odds(self) -> bool:
        """Whether its kernel takes log odds: for several classes, each against the rest."""
        return self.kind in ("log_loss", "calibration_intercept", "calibration_slope")

    @property
    def by_fold(self) -> bool:
        """Whether what it reads has another scale in each fold's fit."""
        return self.reads in ("order", "shape")

    @property
    def is_share(self) -> bool:
        """A count of rows over a count of rows."""
        plain = not (self.within or self.prevalence) and self.kind != "ndcg@"
        return plain and self.link == "logit" and self.among != "classes"

    @property
    def groupable(self) -> bool:
        """A fit or a smoother in each small group would mostly measure its own bias."""
        return not self.paired and self.kernel not in ("logistic", "miscalibration")

    def __hash__(self) -> int:
        return hash((self.kind, self.at, self.within, self.prevalence, self.uncalibrated))

    def _spell(self, stem: str) -> str:
        if self.takes:
            stem += f"@{self.at:.12g}{'%' if self.in_percent else ''}"
        if self.within:
            stem += f" within {self.within}"
        if self.variant:
            stem += f" ({self.variant})"
        if self.prevalence:
            stem += " at deployment"
        return f"{stem} before recalibration" if self.uncalibrated else stem

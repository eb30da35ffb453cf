"""The records of evidence under the ACMG/AMP criteria PP3 and BP4."""

from typing import Literal, get_args

from evalspec.results.summaries import Prose, Record

Strength = Literal[
    "BP4_very_strong", "BP4_strong", "BP4_moderate_plus", "BP4_moderate", "BP4_supporting",
    "PP3_supporting", "PP3_moderate", "PP3_moderate_plus", "PP3_strong", "PP3_very_strong",
]  # fmt: skip
# On the scale of Tavtigian et al. (2020), from the most benign to the most pathogenic.
POINTS: dict[Strength, int] = dict(
    zip(get_args(Strength), (-8, -4, -3, -2, -1, 1, 2, 3, 4, 8), strict=True)
)
# Where a band's thresholds came from: the spec, the training set, or the other test clusters.
ThresholdSource = Literal["given", "training", "cross_validation"]


class Evidence(Record):
    """The band of scores from one strength's threshold up to the next."""

    task: str
    split: str
    model: str
    subgroup: str | None = None
    # The scores between the two supporting thresholds give "none".
    strength: Strength | Literal["none"]
    points: int
    # In the model's own units. A score that equals it is in the band.
    threshold: float | None = None
    # For a derived threshold: where the local likelihood ratio itself, and not its bound, suffices.
    point_threshold: float | None = None
    source: ThresholdSource
    n_positive: int
    n_negative: int
    # None if the band holds no negative. `high` is then None too.
    lr: float | None = None
    low: float | None = None
    high: float | None = None
    prior: float
    required_lr: float | None = None
    # Whether the confidence interval lies beyond `required_lr`, includes it or falls short of it.
    verdict: Literal["met", "inconclusive", "not_met"] | None = None
    note: Prose | None = None
    subgroup_by: str | None = None
    subgroup_level: str | None = None

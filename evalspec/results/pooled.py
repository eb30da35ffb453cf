"""The records of a meta-analysis."""

from evalspec.results.summaries import Prose, Record


class Centre(Record):
    """One centre's estimate, on the scale of the metric's link. It may be too small to store."""

    task: str
    split: str
    model: str
    metric: str
    subgroup_by: str
    subgroup_level: str
    n: int
    n_positive: int | None = None
    value: float | None = None
    variance: float | None = None
    resampled: bool = False
    # Whether a half was added to its counts, because one of them was 0.
    corrected: bool = False
    # For a ratio of risks: the numbers of events.
    observed: float | None = None
    expected: float | None = None
    horizon: float | None = None


class MetaAnalysis(Record):
    """A random-effects meta-analysis of one model's metric over the groups of one variable."""

    task: str
    split: str
    model: str
    metric: str
    by: str
    # The groups that were pooled, and those left out for lack of an estimate or of its variance.
    k: int
    n_left_out: int = 0
    # Those that were pooled after a half was added to their counts.
    n_corrected: int = 0
    # The observations in the groups that were pooled.
    n: int = 0
    value: float | None = None
    low: float | None = None
    high: float | None = None
    # For the true value in a new group.
    prediction_low: float | None = None
    prediction_high: float | None = None
    # The same, widened to allow for the uncertainty in `tau2`.
    wide_prediction_low: float | None = None
    wide_prediction_high: float | None = None
    # The variance between groups, on the scale on which they were pooled.
    tau2: float | None = None
    scale: str = "none"
    # In percent.
    i2: float | None = None
    # Whether the variances within groups came from resampling, and not from the usual formulas.
    resampled: bool = False
    # Whether the groups had so few events that a Poisson model of their counts was fitted.
    poisson: bool = False
    note: Prose | None = None
    horizon: float | None = None

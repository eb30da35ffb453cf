"""The records of a model's development: its final equation, and its bootstrap validation."""

from typing import Literal

from pydantic import Field

from evalspec.results.summaries import Prose, Record

Link = Literal["logit", "identity", "cox"]
Estimation = Literal["maximum_likelihood", "separation", "penalised", "recalibration"]
# The standard errors of coefficients: from the information, a sandwich, or deleting each cluster.
Variance = Literal["model", "robust", "jackknife"]


class Coefficient(Record):
    term: str
    # The predictor that it belongs to, and what it is of that predictor.
    column: str | None = None
    form: Literal["intercept", "linear", "spline", "level", "missing"]
    level: str | None = None
    # The level with which it is compared.
    reference: str | None = None
    # None if the term is a linear combination of earlier ones, and so was left out.
    value: float | None
    se: float | None = None
    low: float | None = None
    high: float | None = None


class FinalModel(Record):
    """A regression fitted to all the data, or a fixed model after its recalibration."""

    task: str
    model: str
    link: Link
    estimation: Estimation
    coefficients: list[Coefficient]
    # In the form that `kind: equation` reads. None if it is withheld, as `note` then explains.
    linear_predictor: str | None
    # For a Cox model: the survival at the horizon where the linear predictor is 0.
    baseline_survival: float | None = None
    # And the constant that makes the mean linear predictor 0.
    centring: float | None = None
    horizon: float | None = None
    # For a fixed model's recalibration: what the slope multiplies.
    original_predictor: str | None = None
    variance: Variance | None = None
    # By predictor: the knots of its spline, and the median that replaces its missing values.
    knots: dict[str, list[float]] = Field({})
    imputed: dict[str, float] = Field({})
    # What inner cross-validation chose.
    chosen: dict[str, str] = Field({})
    # None for a recalibration.
    n: int | None = None
    n_events: int | None = None
    # The intercept is not counted.
    n_parameters: int | None = None
    # Of the rarer class, or for a continuous outcome observations per parameter.
    events_per_parameter: float | None = None
    n_imputations: int = 1
    note: Prose | None = None


class Instability(Record):
    """How much each observation's prediction varies between the models of bootstrap resamples."""

    task: str
    split: str
    model: str
    horizon: float | None = None
    # The resamples in which the model could be fitted.
    n_resamples: int
    # The mean absolute difference from the final model's predictions (Riley and Collins 2023).
    mean_absolute_difference: float
    # In groups of observations: the final model's mean prediction, and around it the 2.5th, 25th,
    # 50th, 75th and 97.5th percentiles of the other models' predictions.
    x: list[float]
    percentiles: list[list[float]]
    n: list[int]
    are_risks: bool

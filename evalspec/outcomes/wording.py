"""The words in which findings and reports describe a kind of outcome."""

from collections.abc import Mapping
from typing import NamedTuple


class Wording(NamedTuple):
    # Whether events are counted, and whether predictions can be risks.
    has_events: bool = False
    has_risks: bool = True
    # What a ranking metric measures, and the heading under which it is reported.
    ranking: str = "discrimination"
    heading: str = "Discrimination"
    ranking_metric: str = "auROC"
    # It follows "with the outcome".
    by_when: str = ""
    # What a baseline with no predictors predicts. A set of observations follows.
    mean: str = "mean outcome of"
    regression: str = "logistic"
    recalibrations: Mapping[str, str] = {
        "platt": "logistic recalibration of the intercept and slope",
        "isotonic": "isotonic regression",
        "temperature": "temperature scaling",
        "prevalence": "a shift of the log odds to match the prevalence",
    }
    # What a calibration plot shows, and the names of its axes.
    risk: str = "predicted risk"
    calibration_axes: tuple[str, str] = ("Predicted risk", "Observed risk")
    # How its smooth curve and the confidence limits of its groups are estimated.
    smoother: str = "a logistic regression on a restricted cubic spline of the predicted log odds"
    group_intervals: str = "Wilson confidence intervals"
    recalibration_scale: str = "log odds"
    curves_title: str = "ROC and precision-recall curves"
    curves_caption: str = (
        "Dashed grey lines mark the performance expected by chance. Precision depends on the "
        "prevalence of the outcome, and applies only at the prevalence in these data."
    )

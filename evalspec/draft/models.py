"""The `models` and `baselines` blocks: the table's own predictions, or else a fit to it."""

from collections.abc import Sequence
from typing import NamedTuple

from evalspec.draft import vocabulary as said
from evalspec.draft.columns import Column
from evalspec.draft.fitted import find_features, fitted_lines
from evalspec.draft.outcome import Outcome
from evalspec.draft.relations import Relations
from evalspec.draft.scores import class_scores, find_scores, is_published, is_risk, score_entries
from evalspec.draft.text import block, confirm, entry
from evalspec.outcomes import supports

_RISK_METRICS = ("auroc", "auprc", "calibration_slope", "oe_ratio")
# A constant has an error to compare with, but no correlation.
_FITTED_METRICS = {"binary": _RISK_METRICS, "continuous": ("spearman", "rmse")}


class Models(NamedTuple):
    lines: list[str]
    used: list[Column]
    # Empty where the defaults serve.
    metrics: Sequence[str] = ()
    are_fitted: bool = False


def find_models(columns: Sequence[Column], outcome: Outcome | None, relations: Relations) -> Models:
    by_class = outcome and not supports(outcome.kind, "one_score")
    if outcome and by_class and (found := class_scores(columns, outcome)):
        return Models(block("models", entry("by_class", {"column": found[0]})), found[1])
    if scores := find_scores(columns, outcome):
        polygenic = any(score.mentions(said.POLYGENIC) for score in scores)
        covariates = [c for c in columns if polygenic and c.is_called(said.COVARIATE)]
        written = score_entries(scores, outcome, covariates)
        own = [score for score in scores if not is_published(score)] or scores
        lines = confirm(
            "are these predictions, and do their `higher` or `lower` scores mean a positive or "
            "greater outcome? Follow each model's documentation, as `direction` is never chosen "
            "from the data."
        )
        lines += block("models", [line for score in own for line in written[score]])
        lines += block("baselines", [line for s in scores if s not in own for line in written[s]])
        has_risks = any(is_risk(score, outcome) for score in scores)
        return Models(lines, scores + covariates, _RISK_METRICS if has_risks else ())
    features = find_features(columns, relations) if outcome else []
    fit = fitted_lines(features, relations)
    lines = confirm("no column seems to hold predictions. Add any as `NAME: {column: COLUMN}`.")
    lines += block("models", fit) + block("baselines", ["constant: {kind: constant}"])
    metrics = _FITTED_METRICS.get(outcome.kind, ()) if fit and outcome else ()
    return Models(lines, features, metrics, are_fitted=True)

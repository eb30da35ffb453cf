"""From a model's held-out scores to its risks and its predicted classes."""

from dataclasses import dataclass, field
from typing import cast

import numpy as np
from scipy.special import expit, logit, logsumexp, softmax

from evalspec.core import weights
from evalspec.core.arrays import Floats, has_value, one_hot
from evalspec.metrics.counts import all_ones
from evalspec.metrics.metric import PredictionType
from evalspec.metrics.thresholds import Aim, Choice, Chooser, Rule
from evalspec.models.cross_fitting import CrossFitter
from evalspec.models.families import GlmFamily, family_of
from evalspec.models.scores import INFINITE
from evalspec.spec.decisions import Target, Threshold

DEFAULT_RISK = 0.5


@dataclass(frozen=True)
class Recipe:
    """How a model's scores are to be read, and what is to be learned about them."""

    output: str
    lower: bool = False
    threshold: Threshold | None = None
    recalibrate: str | None = None
    prevalence: float | None = None

    @property
    def rule(self) -> Rule | None:
        if self.output == "label" or self.threshold is None or isinstance(self.threshold, float):
            return None
        if isinstance(self.threshold, Target):
            aim, target = next(item for item in self.threshold if item[1] is not None)
            return Rule(cast(Aim, aim), target, self.prevalence)
        return Rule("youden")

    def probabilities(self, score: Floats) -> Floats:
        if self.output == "logit":
            p: Floats = softmax(score, axis=1) if score.ndim == 2 else expit(score)
            return p
        # Rounded, or 1 − 0.9 would fall short of a cut at 0.1.
        return np.round(1 + score, 15) if self.lower else score

    def linear(self, score: Floats) -> Floats:
        """The scale on which recalibration works."""
        if self.output != "probability":
            return np.where(np.abs(score) == INFINITE, np.copysign(np.inf, score), score)
        p = self.probabilities(score)
        with np.errstate(divide="ignore"):
            linear: Floats = logit(p) if p.ndim == 1 else np.log(p)
        return linear

    def for_regression(self, score: Floats, family: GlmFamily) -> Floats:
        """Risks on the scale of the family's linear predictor, and scores as they are."""
        linear = self.linear(score)
        return linear if self.output == "score" else family.from_log_odds(linear)

    def log_odds(self, score: Floats) -> Floats:
        if self.output == "logit":
            return _against_rest(self.linear(score))
        log_odds: Floats = logit(self.probabilities(score))
        return log_odds


def _against_rest(logits: Floats) -> Floats:
    """Each class's log odds against all others, without rounding through probabilities."""
    if logits.ndim == 1:
        return logits
    rest = [logsumexp(np.delete(logits, k, axis=1), axis=1) for k in range(logits.shape[1])]
    log_odds: Floats = logits - np.column_stack(rest)
    return log_odds


def from_risks(p: Floats) -> dict[PredictionType, Floats]:
    return {"probability": p, "deployed": p, "log_odds": logit(p)}


@dataclass
class Derived:
    """A type is missing if the model cannot give it, or if there was nothing to learn it from."""

    of: dict[PredictionType, Floats] = field(default_factory=dict)
    choice: Choice | None = None
    # On the scale of the model's own column, or of its probabilities. None means no positives.
    thresholds: list[float | None] = field(default_factory=list)


def derive_predictions(recipe: Recipe, fitter: CrossFitter, wanted: set[PredictionType]) -> Derived:
    score = fitter.scores.score
    if recipe.output == "label":
        return Derived({"class": score})
    derived = Derived({"score": score, "shape": score, "value": score})
    if recipe.output != "score" and fitter.outcome.has_risks:
        p = derived.of["uncalibrated"] = recipe.probabilities(score)
        if score.ndim == 2:
            # One class's logit means nothing without the others'.
            derived.of["score"] = derived.of["shape"] = p
        derived.of["uncalibrated_log_odds"] = recipe.log_odds(score)
        if not recipe.recalibrate:
            derived.of["probability"] = derived.of["deployed"] = p
            derived.of["log_odds"] = derived.of["uncalibrated_log_odds"]
    if recipe.recalibrate and fitter.calibration_sets:
        derived.of |= _recalibrated(recipe, fitter)
    if "class" in wanted:
        _add_calls(recipe, fitter, derived)
    return derived


def _recalibrated(recipe: Recipe, fitter: CrossFitter) -> dict[PredictionType, Floats]:
    score = fitter.scores.score
    logits, shift = np.full(score.shape, np.nan), np.zeros(score.shape)
    for calibration in fitter.for_recalibration:
        known, rows = fitter.known_to(calibration).take(calibration.rows), calibration.applies_to
        family = family_of(known)
        x, new = (recipe.for_regression(own, family) for own in (calibration.score, score[rows]))
        logits[rows] = family.recalibrate(str(recipe.recalibrate), x, new)
        if recipe.prevalence:
            shift[rows] = logit(recipe.prevalence) - logit(weights.mean(known.y, known.weight))
    risks = Recipe("logit").probabilities
    return {
        "probability": risks(logits),
        "deployed": risks(logits + shift),
        "log_odds": _against_rest(logits),
    }


def updated_line(recipe: Recipe, fitter: CrossFitter) -> tuple[float, float] | None:
    """The intercept and slope of a recalibration, on the model's log odds or supplied score.

    If it was cross-fitted, they are fitted to all the calibration sets together. There are none for
    a model trained in several folds, as each fit has its own scale.
    """
    score, calibration_sets = fitter.scores.score, fitter.calibration_sets
    several_fits = not fitter.fixed and fitter.folds.n_folds > 1
    if recipe.recalibrate == "isotonic" or score.ndim == 2 or several_fits:
        return None
    rows, first = np.unique(
        np.concatenate([own.rows for own in calibration_sets]), return_index=True
    )
    scores = np.concatenate([own.score for own in calibration_sets])[first]
    if not np.isfinite(recipe.linear(scores)).all():
        return None
    sign = -1 if recipe.lower and recipe.output == "score" else 1
    family = family_of(fitter.known_to(calibration_sets[-1]).take(rows))
    x = recipe.for_regression(scores, family)
    intercept, slope = family.updated_line(str(recipe.recalibrate), x)
    return intercept, sign * slope


def _add_calls(recipe: Recipe, fitter: CrossFitter, derived: Derived) -> None:
    score, sign = fitter.scores.score, -1 if recipe.lower else 1
    if score.ndim == 2:
        calls = one_hot(score.argmax(axis=1), score.shape[1])
    elif rule := recipe.rule:
        if not fitter.calibration_sets:
            return
        calls, derived.choice = np.full(len(score), np.nan), Choice(rule, fitter.calibration_sets)
        for calibration in fitter.calibration_sets:
            one_block = np.zeros(len(calibration.rows), np.intp)
            own = fitter.outcome.take(calibration.rows)
            chosen = Chooser(rule, own.y, calibration.score, one_block, own.weight)(all_ones(1))[0]
            calls[calibration.applies_to] = score[calibration.applies_to] >= chosen
            derived.thresholds.append(sign * float(chosen) if np.isfinite(chosen) else None)
    else:
        given = recipe.threshold if isinstance(recipe.threshold, float) else None
        as_risk = given is None or recipe.recalibrate or recipe.output == "logit"
        if as_risk and "probability" not in derived.of:
            return
        cut = DEFAULT_RISK if given is None else given
        calls = np.where(
            derived.of["probability"] >= cut if as_risk else score >= sign * cut, 1.0, 0.0
        )
        derived.thresholds = [cut]
    calls[~has_value(score)] = np.nan
    derived.of["class"] = calls

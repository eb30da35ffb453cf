"""What a score adds to covariates: unpenalised fits of the outcome with and without it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evalspec.core.arrays import Floats, Ints, Mask
from evalspec.metrics.thresholds import CalibrationSet
from evalspec.models.cross_fitting import CrossFitter
from evalspec.models.estimators import plain_glm
from evalspec.models.families import family_of
from evalspec.models.features import Features
from evalspec.models.fitting import learner_for
from evalspec.outcomes import Outcome

MIN_ROWS_PER_COEFFICIENT = 2


def with_score(covariates: Features, score: Floats) -> Features:
    """The score is the first column once encoded."""
    numbers = np.column_stack([score, covariates.numbers])
    return replace(covariates, numbers=numbers, numeric_names=["", *covariates.numeric_names])


def within_subgroup(
    covariates: Features, fitter: CrossFitter, members: Mask
) -> Sequence[CalibrationSet] | None:
    """The calibration sets, restricted to a subgroup. None if one is too small."""
    calibration_sets = []
    for calibration in fitter.calibration_sets:
        train, test = (
            members[calibration.rows],
            calibration.applies_to[members[calibration.applies_to]],
        )
        if not len(test):
            continue
        rows = calibration.rows[train]
        if not fitter.known_to(calibration).varies(rows):
            return None
        # Beside the covariates that vary, there are the score and the intercept.
        design = covariates.encode(rows, test[:1], allow_sparse=False)[0]
        if len(rows) < MIN_ROWS_PER_COEFFICIENT * (np.count_nonzero(np.ptp(design, axis=0)) + 2):
            return None
        calibration_sets.append(CalibrationSet(test, rows, calibration.score[train]))
    return calibration_sets


def held_out_fits(
    covariates: Features, fitter: CrossFitter, calibration_sets: Sequence[CalibrationSet] = ()
) -> tuple[Floats, Floats, Ints]:
    """Predictions with the score and without it, and which fit made each row's."""
    n = len(fitter.outcome)
    both, alone, fit = np.full(n, np.nan), np.full(n, np.nan), np.zeros(n, np.intp)
    for number, calibration in enumerate(calibration_sets or fitter.calibration_sets):
        score, rows = fitter.scores.score.copy(), calibration.applies_to
        score[calibration.rows], fit[rows] = calibration.score, number
        outcome = fitter.known_to(calibration)
        for predictions, features in ((both, with_score(covariates, score)), (alone, covariates)):
            learner = learner_for(outcome)(plain_glm(outcome), features, outcome)
            predictions[rows] = learner.predict({}, calibration.rows, rows, 0)
    return both, alone, fit


def design_and_fit(
    covariates: Features, outcome: Outcome, score: Floats, rows: Ints
) -> tuple[Floats, Floats]:
    """The encoded columns with a last one of ones, and their coefficients on these rows.

    For a time to event they give the log of the cumulative hazard by the horizon.
    """
    design, _ = with_score(covariates, score).encode(rows, rows[:1], allow_sparse=False)
    fitted = family_of(outcome.take(rows)).fit_columns(design)
    return np.column_stack([design, np.ones(len(rows))]), fitted

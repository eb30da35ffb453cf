"""Fits an estimator with scikit-survival's interface, and predicts the risk by the horizon.

Under competing risks, a copy is fitted to each cause, with the other treated as censoring. Their
cause-specific hazards are combined into the cumulative incidence of the event.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

import joblib
import numpy as np

from evalspec.core.arrays import Floats, Ints, percentiles
from evalspec.models.bound import Fit
from evalspec.models.cox import Cox, RiskSets
from evalspec.models.fitting import INNER_FOLDS, Learner, Loss, Params, takes_sparse
from evalspec.models.sample_weights import fit_weighted
from evalspec.outcomes import TimeToEvent
from evalspec.outcomes.time_to_event import CENSORED, COMPETING, EVENT
from evalspec.splits.inner import InnerFolds

# More event times than this are merged into as many intervals. Within each, the ratio of the two
# hazards is taken to be constant.
MAX_INTERVALS = 500
ROWS_AT_ONCE = 4096
# A risk that rounded to 1 would be left out of the calibration slope.
_ALMOST_CERTAIN = 1 - 1e-15
_CURVES = ("predict_cumulative_hazard_function", "predict_survival_function")


def as_structured(outcome: TimeToEvent, cause: int = EVENT) -> Any:
    y = np.empty(len(outcome), [("event", np.bool_), ("time", np.float64)])
    y["event"], y["time"] = outcome.status == cause, outcome.time
    return y


class SurvivalLearner(Learner):
    outcome: TimeToEvent

    @property
    def gives_risks(self) -> bool:
        return isinstance(self.estimator, Cox) or any(hasattr(self.estimator, m) for m in _CURVES)

    @property
    def thread_safe(self) -> bool:
        return isinstance(self.estimator, Cox)

    def predict_fold(self, train: Ints, test: Ints, inner: InnerFolds, seed: int) -> Fit:
        """The fit for the primary horizon also predicts for the others, and keeps that for them."""
        outcome, (primary, *others) = self.outcome, self.outcome.horizons
        if not others:
            return super().predict_fold(train, test, inner, seed)
        fold = joblib.hash((train, test, seed, outcome.time, outcome.status, outcome.weight))
        if (kept := self.for_later.pop((fold, outcome.horizon), None)) is not None:
            return kept
        params, chosen = self._choose(train, inner, seed)
        predict = self._predictor(params, train, test, seed)
        for horizon in others if outcome.horizon == primary else ():
            # A horizon that cannot be predicted is reported in its own turn.
            with suppress(ValueError):
                self.for_later[fold, horizon] = Fit(predict(horizon), chosen)
        return Fit(predict(outcome.horizon), chosen)

    def predict(self, params: Params, train: Ints, test: Ints, seed: int) -> Floats:
        return self._predictor(params, train, test, seed)(self.outcome.horizon)

    def _predictor(
        self, params: Params, train: Ints, test: Ints, seed: int
    ) -> Callable[[float], Floats]:
        """From a horizon to the predictions. Each cause is fitted once, when first needed."""
        training, testing = self.features.encode(train, test, takes_sparse(self.estimator))
        known = self.outcome.take(train)
        fitted = cache(lambda cause: _fitted(self._fresh(params, seed), training, known, cause))
        if not self.gives_risks:
            return lambda _: np.ravel(fitted(EVENT).predict(testing)).astype(np.float64)
        return lambda horizon: _risks(fitted, known.at(horizon), testing)

    def tune(self, train: Ints, inner: InnerFolds, seed: int) -> tuple[Params, Loss]:
        """By the model of the event's own hazard, over the whole of follow-up."""
        # The folds are those of the primary horizon, so that all horizons have one model.
        losses, primary = [], self.outcome.at(self.outcome.horizons[0])
        for rows, held in inner.of(train, primary, INNER_FOLDS, seed):
            loss = self._held_out_loss(self.outcome.take(held))
            losses.append([(loss(own), 0.0) for own in self._candidates_scores(rows, held, seed)])
        return self._best(losses)

    def _fit_and_score(self, estimator: Any, training: Any, rows: Ints, testing: Any) -> Floats:
        return np.ravel(_fitted(estimator, training, self.outcome.take(rows)).predict(testing))

    def _held_out_loss(self, held: TimeToEvent) -> Callable[[Floats], float]:
        """The partial likelihood of a linear predictor. Other scores have only an order, and are
        judged by how high each event ranks among those at risk: the log-rank score of their ranks.
        """
        sets = RiskSets(held.time, held.status == EVENT, held.weight)
        if isinstance(self.estimator, Cox):
            return lambda linear: -sets.log_likelihood(linear)
        null = np.zeros(len(held))
        return lambda score: (
            -float(sets.derivatives(percentiles(score, held.weight)[:, None], null)[0][0])
        )


def _fitted(estimator: Any, x: Any, known: TimeToEvent, cause: int = EVENT) -> Any:
    fit_weighted(estimator, x, as_structured(known, cause), known.weight)
    return estimator


def _risks(fitted: Callable[[int], Any], known: TimeToEvent, testing: Any) -> Floats:
    """By the horizon of the training outcome, from the model that is `fitted` to each cause."""
    if known.time.max() < known.horizon:
        raise ValueError(f"the training set's follow-up ends before {known.horizon:g}")
    ended = known.time[(known.status != CENSORED) & (known.time <= known.horizon)]
    if not np.any((known.status == COMPETING) & (known.time <= known.horizon)):
        hazard = _hazards(fitted(EVENT), testing, np.array([known.horizon]))
        return np.minimum(-np.expm1(-hazard[:, 0]), _ALMOST_CERTAIN)
    times, causes = _interval_ends(ended), (fitted(EVENT), fitted(COMPETING))
    rows, n = getattr(testing, "iloc", testing), testing.shape[0]
    parts = (rows[first : first + ROWS_AT_ONCE] for first in range(0, n, ROWS_AT_ONCE))
    return np.concatenate(
        [cumulative_incidence(*(_hazards(fit, x, times) for fit in causes)) for x in parts]
    )


def _interval_ends(ended: Floats) -> Floats:
    times = np.unique(ended)
    return times[np.unique(np.linspace(len(times) - 1, 0, MAX_INTERVALS).round().astype(np.intp))]


def _hazards(fit: Any, x: Any, times: Floats) -> Floats:
    """The cumulative hazard of each row of `x` at each time."""
    if isinstance(fit, Cox):
        return fit.fit_.cumulative_hazard(np.asarray(x, np.float64), times)
    if hasattr(fit, "predict_survival_function"):
        survival = _evaluated(fit.predict_survival_function(x), times, 1.0)
        if not ((survival >= 0) & (survival <= 1 + 1e-9)).all():
            raise ValueError("`predict_survival_function` gave values that are not probabilities")
        return -np.log(np.clip(survival, 1e-300, 1))
    return _evaluated(fit.predict_cumulative_hazard_function(x), times, 0.0)


def _evaluated(curves: Any, times: Floats, at_start: float) -> Floats:
    """scikit-survival's step functions refuse times outside their steps, which are in `x`."""

    def values(curve: Any) -> Floats:
        if not callable(curve):
            raise ValueError("it must predict one function of time for each row")
        if not hasattr(curve, "x"):
            return np.array([float(np.squeeze(curve(time))) for time in times])
        inside = np.clip(times, curve.x[0], curve.x[-1])
        return np.where(times < curve.x[0], at_start, curve(inside))

    return np.array([values(curve) for curve in curves], np.float64)


def cumulative_incidence(event: Floats, competing: Floats) -> Floats:
    """By the last time, from the two cumulative hazards at a series of times."""
    own, total = (np.diff(hazard, prepend=0.0) for hazard in (event, event + competing))
    ending = -np.diff(np.exp(-event - competing), prepend=1.0)
    risk: Floats = (ending * own / np.where(total > 0, total, 1)).sum(axis=1)
    return np.clip(risk, 0, _ALMOST_CERTAIN)

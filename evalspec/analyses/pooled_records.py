"""Curves and counts averaged over reruns, and final models pooled by Rubin's rules."""

from collections import Counter
from collections.abc import Sequence
from math import exp, inf, log, sqrt
from statistics import fmean

import numpy as np

from evalspec.analyses.final_models import with_equation
from evalspec.core.arrays import Floats
from evalspec.core.messages import join_notes
from evalspec.inference.links import plain_link
from evalspec.inference.pooling import Limits, Over, pool_limits, total_variance
from evalspec.results.averaging import averaged
from evalspec.results.development import Coefficient, FinalModel, Instability
from evalspec.results.records import Curve, rounded

_UNLIKE = (
    "The coefficients could not be pooled, because the imputations give the model different terms, "
    "as when a level occurs in only some of them."
)


def pool_curves(parts: Sequence[Curve], over: Over, level: float, min_cell: int) -> Curve:
    """The mean height at each of the first curve's points that all the curves span.

    Predictions are never averaged, since their mean would do better than any of the models.
    """
    first = parts[0].model_copy(update={"chance": averaged([part.chance for part in parts])})
    if first.kind == "risk_distribution":
        return _histogram(first, parts, min_cell)
    if empty := [part for part in parts if not part.x]:
        return empty[0]
    places = [_places(part) for part in parts]
    at = places[0]
    if not _is_grouped(first):
        shared = (at >= max(own[0] for own in places)) & (at <= min(own[-1] for own in places))
        at = at[shared] if shared.any() else at

    def heights(name: str) -> Floats:
        blank = ([None] * len(part.x) for part in parts)
        each = (getattr(part, name) or none for part, none in zip(parts, blank, strict=True))
        pairs = zip(places, each, strict=True)
        return np.array([np.interp(at, x, np.array(y, np.float64)) for x, y in pairs])

    update: dict[str, object] = {name: rounded(heights(name).mean(axis=0)) for name in "xy"}
    if not _is_grouped(first):
        update["n"] = averaged([part.n for part in parts])
    if first.low:
        link = plain_link(-inf if first.kind.startswith("decision") else 0.0, 1.0)
        points = np.stack([heights(name) for name in ("y", "low", "high")]).T.tolist()
        pooled = [pool_limits([Limits(*p) for p in point], link, over, level) for point in points]
        for name in ("low", "high"):
            ends = (getattr(point, name) for point in pooled)
            update[name] = tuple(e if e is None else _stored(e) for e in ends)
    return first.model_copy(update=update)


def _stored(limit: float) -> float | None:
    return None if np.isnan(limit) else rounded([limit])[0]


def _is_grouped(curve: Curve) -> bool:
    return curve.kind.startswith("reliability")


def _places(curve: Curve) -> Floats:
    """Groups of risk are matched by their percentiles, since their boundaries differ."""
    if not _is_grouped(curve):
        return np.array(curve.x)
    sizes = np.array(curve.n, np.float64)
    places: Floats = (sizes.cumsum() - sizes / 2) / sizes.sum()
    return places


def _histogram(first: Curve, parts: Sequence[Curve], min_cell: int) -> Curve:
    """Of those that have the commonest bins."""
    edges = Counter(tuple(part.x) for part in parts).most_common()[0][0]
    counts = np.mean([part.y for part in parts if tuple(part.x) == edges], axis=0).round()
    return first.model_copy(
        update={"x": list(edges), "y": (counts * (counts >= min_cell)).tolist()}
    )


def pool_instabilities(parts: Sequence[Instability]) -> Instability:
    """The mean distance of each percentile from the final model, in the groups of the first."""
    first, at = parts[0], np.array(parts[0].x)
    distances = [[np.interp(at, p.x, np.subtract(y, p.x)) for y in p.percentiles] for p in parts]
    heights = at + np.mean(distances, axis=0)
    percentiles = [rounded(own.clip(0, 1) if first.are_risks else own) for own in heights]
    update = {"x": first.x, "n": first.n, "percentiles": percentiles}
    return averaged(parts).model_copy(update=update)


def mean_counts(tables: Sequence[list[list[int]]]) -> list[list[int]]:
    """Whole numbers that keep the total and, where it is the same in all, that of each row."""
    mean = np.mean(tables, axis=0)
    counts = np.diff(np.floor(mean.cumsum() + 0.5 + 1e-9), prepend=0).astype(np.intp)
    table: list[list[int]] = counts.reshape(mean.shape).tolist()
    return table


def pool_final_models(parts: Sequence[FinalModel], level: float) -> FinalModel:
    if withheld := next((part for part in parts if part.linear_predictor is None), None):
        return withheld
    first, notes = parts[0], [*dict.fromkeys(filter(None, (part.note for part in parts)))]
    if any(_form(part) != _form(first) for part in parts):
        nothing = dict.fromkeys(("linear_predictor", "baseline_survival"))
        return first.model_copy(update={**nothing, "coefficients": [], "note": _UNLIKE})
    terms = zip(*(part.coefficients for part in parts), strict=True)
    update: dict[str, object] = {
        "coefficients": [_pooled(own, level) for own in terms],
        "estimation": max((part.estimation for part in parts), key="separation".__eq__),
        "chosen": first.chosen if all(part.chosen == first.chosen for part in parts) else {},
        "knots": first.knots,
        "n_imputations": len(parts),
        "note": join_notes(*notes),
    }
    if all(0 < (part.baseline_survival or 0) < 1 for part in parts):
        # Like the coefficients, the baseline is averaged on the scale of the log hazard.
        hazard = fmean(log(-log(part.baseline_survival or 0)) for part in parts)
        update["baseline_survival"] = exp(-exp(hazard))
    return with_equation(averaged(parts).model_copy(update=update))


def _form(final: FinalModel) -> object:
    terms = [(term.term, term.reference, term.value is None) for term in final.coefficients]
    return terms, final.knots


def _pooled(parts: Sequence[Coefficient], level: float) -> Coefficient:
    mean = averaged(parts)
    if mean.se is None:
        return mean
    limits = [Limits(part.value or 0.0, part.low, part.high) for part in parts]
    _, low, high = pool_limits(limits, plain_link(-inf, inf), "imputation", level)
    values, errors = np.array([(part.value, part.se) for part in parts]).T
    se = sqrt(total_variance(values, errors**2, "imputation")[0])
    return mean.model_copy(update={"se": se, "low": low, "high": high})

"""Learning curves from finished runs, and the labels that one model saves over another."""

from typing import NamedTuple

import numpy as np

from evalspec.analyses.experiments.effects import figure, t_fields, with_limits
from evalspec.core.arrays import Floats, Ints, Mask
from evalspec.core.errors import error, require_name
from evalspec.data.numbers import read_numbers
from evalspec.data.runs import Levels, RunTable, one_per_seed, settings_of
from evalspec.inference.method import t_quantile
from evalspec.results.experiments import Effect, ExperimentSummary
from evalspec.spec.experiments import LearningCurve
from evalspec.spec.inference import MultipleTesting

MAX_MODELS = 50
MIN_SEEDS = 3


class Curves(NamedTuple):
    model: Ints
    size: Floats
    # Higher is better.
    score: Floats
    seed: Ints

    def of(self, model: int, rows: Mask) -> tuple[Floats, Floats]:
        own = rows & (self.model == model)
        sizes, place = np.unique(self.size[own], return_inverse=True)
        return sizes, np.bincount(place, self.score[own]) / np.bincount(place)

    def log_ratio(self, model: int, against: int, rows: Mask) -> float:
        """Of the labels that the two need to reach `against`'s last result. It may be infinite."""
        ours, theirs = self.of(model, rows), self.of(against, rows)
        if not len(ours[0]) or not len(theirs[0]):
            return np.nan
        target = theirs[1][-1]
        needed = _log_size_at(*theirs, target)
        return float(max(needed, np.log(theirs[0][0])) - _log_size_at(*ours, target))


def _log_size_at(sizes: Floats, scores: Floats, target: float) -> float:
    """Where the curve first reaches the target, between straight lines in the log of the size."""
    if scores.max() < target or scores[0] > target:
        return np.inf if scores.max() < target else -np.inf
    first = int(np.argmax(scores >= target))
    around = slice(max(first - 1, 0), first + 1)
    return float(np.interp(target, scores[around], np.log(sizes[around])))


def analyse(
    name: str, spec: LearningCurve, runs: RunTable, policy: MultipleTesting
) -> tuple[ExperimentSummary, list[Effect]]:
    columns = [column for column in (spec.model, spec.size) if column]
    runs = one_per_seed(
        runs, [runs.levels(c, as_text=c == spec.model).codes for c in columns], spec.seed
    )[0]
    size, zeros = read_numbers(runs.cells[spec.size]), np.zeros(len(runs.response), np.intp)
    if (bad := ~(size > 0)).any():
        remedy = "Give a number above 0. A zero-shot result belongs in another table."
        raise runs.cells[spec.size].refuse(bad, "is not a training set size", remedy)
    models = runs.levels(spec.model, as_text=True) if spec.model else Levels(["model"], zeros)
    if len(models.names) > MAX_MODELS:
        raise error(f"this has over {MAX_MODELS} models. Check the column.", (*runs.key, "model"))
    score = spec.sign * runs.response
    curves = Curves(models.codes, size, score, runs.levels(spec.seed).codes if spec.seed else zeros)
    lines = [curves.of(model, zeros == 0) for model in range(len(models.names))]
    ends, shared = [scores[-1] for _, scores in lines], min(sizes[-1] for sizes, _ in lines)
    worst = np.argmin([np.interp(np.log(shared), np.log(x), scores) for x, scores in lines])
    if spec.against:
        require_name("model", spec.against, models.names, (*runs.key, "against"))
    against = models.names.index(spec.against) if spec.against else int(worst)
    effects = [
        _saving(name, term, curves, model, against, policy.alpha)
        for model, term in enumerate(models.names)
        if model != against
    ]
    distinct, codes = np.unique(size, return_inverse=True)
    sizes = Levels([f"{value:.12g}" for value in distinct], codes)
    reference = models.names[against]
    target = spec.sign * ends[against]
    final = f"At the largest sample size, the {spec.response} of {reference} was {figure(target)}."
    ratios = (
        f"To reach this, {reference} needed {with_limits(e)} times as many labelled examples as "
        f"{e.term}."
        if e.value
        else f"{e.term}: {e.note}"
        for e in effects[:3]
    )
    summary = ExperimentSummary(
        name=name,
        label=spec.label or name,
        kind="learning_curve",
        response=spec.response,
        direction=spec.direction,
        factors={"Model": models.names, "Labels": sizes.names},
        settings=settings_of([models, sizes], runs.response),
        against=reference,
        headline=" ".join([final, *ratios]),
        notes=[
            "Curves are interpolated linearly in the log of the size, and are not extrapolated. "
            "Confidence intervals cover the variation between seeds on the same test data.",
        ],
    )
    return summary, effects


def _inverted_limits(
    curves: Curves, model: int, against: int, rows: Mask, alpha: float
) -> tuple[float, float]:
    """The log ratios at which the model's curve does not differ significantly from the target.

    As with Fieller's interval, this allows for a flat curve, whose crossing point has a skewed
    distribution that a standard error does not describe.
    """
    sizes, last = curves.of(model, rows)[0], np.log(curves.of(against, rows)[0][-1])
    grid = np.linspace(np.log(sizes[0]), np.log(sizes[-1]), 1000)

    def excess(used: Mask) -> Floats:
        own, scores = curves.of(model, used)
        found: Floats = np.interp(grid, np.log(own), scores) - curves.of(against, used)[1][-1]
        return found

    without = np.array([excess(rows & (curves.seed != s)) for s in np.unique(curves.seed[rows])])
    df = len(without) - 1
    half_width = t_quantile(1 - alpha / 2, df) * np.sqrt(df * without.var(axis=0))
    ratios = last - grid[np.abs(excess(rows)) <= half_width]
    return float(ratios.min(initial=np.inf)), float(ratios.max(initial=-np.inf))


def _saving(name: str, term: str, curves: Curves, model: int, against: int, alpha: float) -> Effect:
    rows = np.isin(curves.model, (model, against))
    ratio, seeds = curves.log_ratio(model, against, rows), np.unique(curves.seed[rows])
    if not np.isfinite(ratio):
        sizes = curves.of(model, rows)[0]
        note = (
            f"It exceeds that result with its smallest training set, {sizes[0]:,.12g} labels."
            if ratio > 0
            else f"It does not reach that result with up to {sizes[-1]:,.12g} labels."
        )
        return Effect(experiment=name, term=term, note=note)
    without = np.array([curves.log_ratio(model, against, rows & (curves.seed != s)) for s in seeds])
    usable = len(seeds) >= MIN_SEEDS and np.isfinite(without).all()
    se = float(np.sqrt((len(seeds) - 1) * without.var())) if usable else 0.0
    fields = t_fields(ratio, se, len(seeds) - 1, alpha)
    if "low" in fields:
        low, high = _inverted_limits(curves, model, against, rows, alpha)
        fields |= {"low": min(fields["low"], low), "high": max(fields["high"], high)}
    return Effect.model_validate(
        {key: np.exp(fields[key]) for key in ("value", "low", "high") if key in fields}
        | {"experiment": name, "term": term}
        | (
            {}
            if "low" in fields
            else {"note": "A confidence interval requires three seeds that reach the target."}
        )
    )

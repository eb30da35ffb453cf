"""Results across hyperparameters, and the optimism of having picked the best."""

import numpy as np

from evalspec.arrays import Floats, Ints, Mask, members
from evalspec.errors import error
from evalspec.experiments.effects import figure
from evalspec.experiments.runs import RunTable, combined, one_per_seed, settings_of
from evalspec.prose import count, listing
from evalspec.results.experiments import Effect, ExperimentSummary
from evalspec.spec.experiments import Sensitivity
from evalspec.spec.inference import MultipleTesting

MOST_PARTS = 10


def analyse(
    name: str, spec: Sensitivity, runs: RunTable, policy: MultipleTesting
) -> tuple[ExperimentSummary, list[Effect]]:
    same = [runs.levels(column, "(blank)").codes for column in spec.parameters]
    runs, kept = one_per_seed(runs, same, spec.seed)
    if spec.seed:
        runs = _on_shared_seeds(runs, combined(same)[kept], runs.levels(spec.seed).codes)
    factors = {column: runs.levels(column, "(blank)") for column in spec.parameters}
    settings = settings_of(list(factors.values()), runs.response)
    if len(settings) < 2:
        raise error("all runs have one setting. Check the columns.", (*runs.key, "parameters"))
    sign = spec.sign
    settings.sort(key=lambda setting: -sign * setting.mean)
    best, median = settings[0], float(np.median([setting.mean for setting in settings]))
    fresh = _on_fresh_runs(combined([f.codes for f in factors.values()]), sign * runs.response)
    lacking = "It takes two runs of every setting." if fresh is None else None
    values = {
        "best": best.mean,
        "median": median,
        "worst": settings[-1].mean,
        "best_on_fresh_runs": None if fresh is None else sign * fresh,
        "optimism": None if fresh is None else sign * best.mean - fresh,
    }
    chosen = listing(f"{c} {level}" for c, level in zip(factors, best.levels, strict=True))
    optimism = (
        "With one run of some settings, the luck in that choice cannot be measured."
        if fresh is None
        else f"Picking the best gives {figure(sign * fresh)} on runs that had no part in the pick."
    )
    summary = ExperimentSummary(
        name=name,
        label=spec.label or name,
        kind="sensitivity",
        response=spec.response,
        direction=spec.direction,
        factors={column: levels.names for column, levels in factors.items()},
        settings=settings,
        headline=f"The best of {count(len(settings), 'setting')} ({chosen}) has {spec.response} "
        f"{figure(best.mean)}, and the median {figure(median)}. {optimism}",
        notes=[
            "Optimism is the best mean, less the result of picking on some runs and scoring on the "
            "others. It covers luck between runs. Luck from sharing one test set comes on top.",
        ],
    )
    return summary, [
        Effect(experiment=name, term=term, value=value, note=lacking if value is None else None)
        for term, value in values.items()
    ]


def _on_shared_seeds(runs: RunTable, setting: Ints, seed: Ints) -> RunTable:
    """A setting that lacks a hard seed would otherwise look better than it is."""
    shared = (np.bincount(seed) == setting.max() + 1)[seed]
    if not shared.any() or shared.all():
        return runs
    runs.warn(f"left out, as not all settings have their seed: {count(int(sum(~shared)), 'run')}.")
    return runs.take(np.flatnonzero(shared))


def _on_fresh_runs(setting: Ints, score: Floats) -> float | None:
    """Each setting's runs are in the order of their seeds, so a part holds the same seeds."""
    groups = members(setting)
    if (n_parts := min(*map(len, groups), MOST_PARTS)) < 2:
        return None
    part = np.empty(len(score), np.intp)
    for rows in groups:
        part[rows] = np.arange(len(rows)) % n_parts

    def means(rows: Mask) -> Floats:
        found: Floats = np.bincount(setting[rows], score[rows]) / np.bincount(setting[rows])
        return found

    picks = ((means(part != k), means(part == k)) for k in range(n_parts))
    return float(np.mean([held[seen == seen.max()].mean() for seen, held in picks]))

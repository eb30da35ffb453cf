"""Results across hyperparameters, and the optimism of having picked the best."""

import numpy as np

from evalspec.analyses.experiments.blocks import blocks_of, without_shifts
from evalspec.analyses.experiments.effects import figure
from evalspec.core.arrays import Floats, Ints, Mask, members
from evalspec.core.errors import error
from evalspec.core.prose import count, listing
from evalspec.data.runs import RunTable, combined, one_per_seed, settings_of
from evalspec.results.experiments import Effect, ExperimentSummary
from evalspec.spec.experiments import Sensitivity
from evalspec.spec.inference import MultipleTesting

MAX_PARTS = 10
_SHIFTS = (
    "Block effects were estimated by least squares and assumed to be the same for every setting. "
    "Means and SDs are adjusted for them."
)


def analyse(
    name: str, spec: Sensitivity, runs: RunTable, policy: MultipleTesting
) -> tuple[ExperimentSummary, list[Effect]]:
    same = [runs.levels(column, "(blank)").codes for column in spec.parameters]
    runs, kept = one_per_seed(
        runs, [*same, *(runs.levels(column).codes for column in spec.blocks)], spec.seed
    )
    if spec.seed:
        runs = _on_shared_seeds(runs, combined(same)[kept], runs.levels(spec.seed).codes)
    factors = {column: runs.levels(column, "(blank)") for column in spec.parameters}
    setting = combined([factor.codes for factor in factors.values()])
    if blocks := blocks_of(spec, runs, setting) if spec.blocks else {}:
        runs = without_shifts(runs, blocks, setting)
    settings = settings_of(list(factors.values()), runs.response)
    if len(settings) < 2:
        raise error("all runs have one setting. Check the columns.", (*runs.key, "parameters"))
    sign = spec.sign
    settings.sort(key=lambda setting: -sign * setting.mean)
    best, median = settings[0], float(np.median([setting.mean for setting in settings]))
    in_order = combined([*blocks.values(), np.arange(len(setting))])
    part = _parts(setting, runs.levels(spec.seed).codes if spec.seed else in_order)
    # Otherwise the error in the shifts would flatter the pick on its fresh runs too.
    even = all(_is_even(combined([part, block]), setting) for block in blocks.values())
    fresh = _on_fresh_runs(setting, part, sign * runs.response) if part.any() and even else None
    noun = "seed" if spec.seed else "run"
    lacking = f"It requires two {noun}s of every setting{', in the same blocks' * bool(blocks)}."
    values = {
        "best": best.mean,
        "median": median,
        "worst": settings[-1].mean,
        "best_on_fresh_runs": None if fresh is None else sign * fresh,
        "optimism": None if fresh is None else sign * best.mean - fresh,
    }
    chosen = listing(f"{c} {level}" for c, level in zip(factors, best.levels, strict=True))
    optimism = (
        f"The optimism of that selection cannot be estimated. {lacking}"
        if fresh is None
        else f"The selected setting gave {figure(sign * fresh)} on runs not used to select it."
    )
    removed = f", adjusted for {listing(blocks)}" * bool(blocks)
    summary = ExperimentSummary(
        name=name,
        label=spec.label or name,
        kind="sensitivity",
        response=spec.response,
        direction=spec.direction,
        factors={column: levels.names for column, levels in factors.items()},
        settings=settings,
        headline=f"The best of {count(len(settings), 'setting')} ({chosen}) had a mean "
        f"{spec.response} of {figure(best.mean)}, and the median over settings was "
        f"{figure(median)}{removed}. {optimism}",
        notes=[
            "Optimism is the best mean minus the result of selecting on some runs and evaluating "
            "on the others. It excludes any further optimism from reusing one test set.",
            *[_SHIFTS] * bool(blocks),
        ],
    )
    return summary, [
        Effect(experiment=name, term=term, value=value, note=lacking if value is None else None)
        for term, value in values.items()
    ]


def _on_shared_seeds(runs: RunTable, setting: Ints, seed: Ints) -> RunTable:
    """A setting that lacks a hard seed would otherwise look better than it is."""
    once = np.unique(combined([setting, seed]), return_index=True)[1]
    shared = (np.bincount(seed[once]) == setting.max() + 1)[seed]
    if not shared.any() or shared.all():
        return runs
    runs.warn(f"excluded because some settings lack their seed: {count(int(sum(~shared)), 'run')}.")
    return runs.take(np.flatnonzero(shared))


def _parts(setting: Ints, repeat: Ints) -> Ints:
    """A part holds the same seeds of each setting, in whichever blocks they ran."""
    part, n_parts = np.empty(len(setting), np.intp), MAX_PARTS
    for rows in members(setting):
        part[rows] = np.unique(repeat[rows], return_inverse=True)[1]
        n_parts = min(n_parts, int(part[rows].max()) + 1)
    return part % n_parts


def _is_even(cell: Ints, setting: Ints) -> bool:
    """Whether each cell holds as many runs of one setting as of any other."""
    sizes, n_settings = np.bincount(combined([cell, setting])), setting.max() + 1
    complete = len(sizes) == (cell.max() + 1) * n_settings
    return complete and not np.ptp(sizes.reshape(-1, n_settings), axis=1).any()


def _on_fresh_runs(setting: Ints, part: Ints, score: Floats) -> float:
    def means(rows: Mask) -> Floats:
        found: Floats = np.bincount(setting[rows], score[rows]) / np.bincount(setting[rows])
        return found

    picks = ((means(part != k), means(part == k)) for k in range(part.max() + 1))
    return float(np.mean([held[seen == seen.max()].mean() for seen, held in picks]))

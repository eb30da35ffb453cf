"""A leaderboard over many tasks: averages, differences, ties and ranks."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import comb
from typing import Any

import numpy as np
from scipy.special import stdtrit

from evalspec.analyses.experiments.effects import corrected, t_fields, with_limits
from evalspec.core.arrays import Floats, Ints, Mask, nests_in, renumber
from evalspec.core.errors import error, require_name
from evalspec.core.prose import count, listing, quote
from evalspec.data.runs import ROW_NAMES, Levels, RunTable, combined
from evalspec.results.experiments import Effect, ExperimentSummary
from evalspec.spec.experiments import Benchmark
from evalspec.spec.inference import MultipleTesting

MAX_MODELS = 1000
MAX_CELLS = 5_000_000
_SUMMARY = re.compile(
    r"[\s_]*(unnamed: ?\d+|index|mean|median|average|avg\.?|total|overall)\s*", re.I
)
# With fewer groups than this, a level is a fixed list of categories, and not a sample.
MIN_SAMPLED = 20


@dataclass(frozen=True)
class Nesting:
    # Each task's group at each level: from the task itself to the one group of all.
    levels: Sequence[Ints]
    # The level whose groups are the independent clusters, sampled within the next.
    sampled: int

    @classmethod
    def of(cls, levels: Sequence[Ints]) -> "Nesting":
        """The outermost level is sampled, unless it has few groups that each hold several."""
        sampled = len(levels) - 2
        while sampled and levels[sampled].max() + 1 < MIN_SAMPLED:
            if np.bincount(_parents(levels[sampled - 1], levels[sampled])).min() < 2:
                break
            sampled -= 1
        return cls(levels, sampled)

    def among(self, tasks: Mask) -> "Nesting":
        return Nesting([renumber(level[tasks]) for level in self.levels], self.sampled)

    def clusters(self, values: Floats) -> "Clusters":
        """`values` has a row for each task and a column for each model."""
        steps = [_parents(inner, outer) for inner, outer in pairwise(self.levels)]
        for parent in steps[: self.sampled]:
            values = _sums(parent, values) / np.bincount(parent)[:, None]
        weight = np.ones(len(values))
        place: Ints = np.arange(len(values))
        for parent in steps[self.sampled :]:
            place = parent[place]
            weight /= np.bincount(parent)[place]
        return Clusters(values, weight, steps[self.sampled])


@dataclass(frozen=True)
class Clusters:
    values: Floats
    weight: Floats
    stratum: Ints

    def mean(self, against: int | None = None) -> tuple[Floats, Floats, Floats]:
        """Each column's mean, or its gap from one, with its error and Satterthwaite's df."""
        values = self.values if against is None else self.values - self.values[:, [against]]
        weighted, sizes = values * self.weight[:, None], np.bincount(self.stratum)[:, None]
        deviations = weighted - (_sums(self.stratum, weighted) / sizes)[self.stratum]
        with np.errstate(invalid="ignore", divide="ignore"):
            parts = _sums(self.stratum, deviations**2) * sizes / (sizes - 1)
            df = parts.sum(axis=0) ** 2 / np.sum(parts**2 / (sizes - 1), axis=0)
        return weighted.sum(axis=0), np.sqrt(parts.sum(axis=0)), df


def analyse(
    name: str, spec: Benchmark, runs: RunTable, policy: MultipleTesting
) -> tuple[ExperimentSummary, list[Effect]]:
    models, table = _by_task(spec, runs)
    nesting, known = _nesting(spec, runs), ~np.isnan(table)
    tasks, ranked = _comparable(known, runs)
    clusters = nesting.among(tasks).clusters(table[tasks][:, ranked])
    sign = spec.sign
    ranks = dict(zip(ranked.tolist(), _ranks(clusters, sign, policy.alpha), strict=True))
    best = int(ranked[np.argmax(sign * clusters.mean()[0])])
    if spec.against != "best":
        require_name("model", spec.against, models, (*runs.key, "against"))
    against = best if spec.against == "best" else models.index(spec.against)
    if not known[tasks, against].any():
        raise error("this model has no results. Name another.", (*runs.key, "against"))
    # The best is picked from the data, so any pair could have been tested.
    picked = spec.against == "best"
    gap_alpha = policy.alpha / (comb(len(models), 2) if picked and policy.method != "none" else 1)
    effects = []
    for model, term in enumerate(models):
        own = tasks & known[:, model]
        fields = _mean(nesting, table[:, model], own, policy.alpha) | {"p": None}
        if model != against:
            difference = table[:, model] - table[:, against]
            shared = own & known[:, against]
            gap = _mean(nesting, difference, shared, gap_alpha)
            fields |= {"gap": gap.get("value"), "p": gap.get("p")}
            fields |= {f"gap_{key}": gap.get(key) for key in ("low", "high", "se")}
            if "se" in gap:
                n_units = len(np.unique(nesting.levels[nesting.sampled][shared]))
                fields["gap_d"] = gap["value"] / (gap["se"] * n_units**0.5)
        unranked = {
            "note": "It lacks results for some tasks, so it is compared on the shared tasks."
        }
        fields |= ranks.get(model, unranked)
        effects.append(Effect(experiment=name, term=term, n_tasks=int(own.sum()), **fields))
    effects = corrected(effects, policy, comb(len(models), 2) * picked)
    method = _method(spec, nesting, len(clusters.weight))
    correction = "for all pairs of models" if picked else f"({policy.method}) for these differences"
    adjusted = "P-values and confidence intervals of differences" if picked else "P-values"
    effects.sort(key=lambda effect: (effect.rank is None, -sign * (effect.value or 0)))
    summary = ExperimentSummary(
        name=name,
        label=spec.label or name,
        kind="benchmark",
        response=spec.response or "result",
        direction=spec.direction,
        against=models[against],
        headline=_headline(effects, int(tasks.sum()), sign * (against == best)),
        notes=[method, f"{adjusted} are corrected {correction}." * (policy.method != "none")],
    )
    return summary, effects


def _by_task(spec: Benchmark, runs: RunTable) -> tuple[list[str], Floats]:
    # The results are stacked column by column, and each has a task and a model.
    values, n_columns = np.concatenate(list(runs.results.values())), len(runs.results)
    by_column = Levels(list(runs.results), np.repeat(np.arange(n_columns), len(runs.response)))

    def by_row(columns: list[str]) -> Levels:
        parts = [runs.levels(column, "" if columns[1:] else None, True) for column in columns]
        codes = combined([part.codes for part in parts])
        rows = np.unique(codes, return_index=True)[1]
        names = [" ".join(filter(None, (p.names[p.codes[row]] for p in parts))) for row in rows]
        return Levels(names, np.tile(codes, n_columns))

    tasks = by_row([spec.task]) if spec.task else by_column
    models = (
        by_column if spec.task and not spec.model else by_row(spec.model_columns or [ROW_NAMES])
    )
    task, names, model = tasks.codes, models.names, models.codes
    unlisted = [n for n in (*tasks.names, *names) if n not in (spec.result_columns[1] or ())]
    for name in filter(_SUMMARY.fullmatch, unlisted):
        message = f"{quote(name)} looks like an index or a summary rather than a model or a task."
        raise error(f"{message} Remove it, or add it to `ignore`.", runs.key)
    size = (int(task.max()) + 1) * len(names)
    if not 2 <= len(names) <= MAX_MODELS or size > MAX_CELLS:
        raise error(
            f"this has {count(len(names), 'model')}, and a leaderboard takes 2 to {MAX_MODELS:,}, "
            f"with up to {MAX_CELLS:,} results. Check the columns.",
            runs.key,
        )
    cell = (task * len(names) + model)[~np.isnan(values)]
    sizes, sums = (np.bincount(cell, w, size) for w in (None, values[~np.isnan(values)]))
    if sizes.max() > 1:
        runs.warn(
            "repeated results of a model on a task were averaged. They should share a metric."
        )
    table = np.where(sizes > 0, sums / np.maximum(sizes, 1), np.nan).reshape(-1, len(names))
    if not spec.response and not spec.result_columns[1]:
        _refuse_strays(by_column.names, table if spec.task else table.T, runs)
    return names, table


def _refuse_strays(names: list[str], table: Floats, runs: RunTable) -> None:
    """A column of counts or years, left among the models, would top the board."""
    sizes = np.nansum(np.abs(table), axis=0) / np.maximum(np.sum(~np.isnan(table), axis=0), 1)
    if len(names) > 2 and sizes.max() > 50 * np.median(sizes):
        raise error(
            f"the column {quote(names[int(sizes.argmax())])} is on another scale than the rest. "
            "Add it to `ignore`, or list the columns of results.",
            (*runs.key, "ignore"),
        )


def _nesting(spec: Benchmark, runs: RunTable) -> Nesting:
    task = runs.levels(spec.task, as_text=True).codes if spec.task else np.arange(len(runs.results))
    first = np.unique(task, return_index=True)[1]
    levels: list[Ints] = [np.zeros(len(first), np.intp)]
    for index, columns in reversed(list(enumerate(spec.average))):
        codes = combined([runs.levels(column).codes for column in columns])
        if not nests_in(task, codes):
            message = "a task has two values here. Give each task one group, or its own name."
            raise error(message, (*runs.key, "average", index))
        levels.append(combined([levels[-1], codes[first]]))
    return Nesting.of([np.arange(len(first)), *reversed(levels)])


def _comparable(known: Mask, runs: RunTable) -> tuple[Mask, Ints]:
    """The tasks of the leaderboard, and the models that have them all."""
    tasks, ranked = np.ones(len(known), np.bool_), np.flatnonzero(known.all(axis=0))
    if 2 * len(ranked) >= known.shape[1] and len(ranked) > 1:
        return tasks, ranked
    ranked = np.flatnonzero(known.mean(axis=0) >= 0.5)
    tasks = np.asarray(known[:, ranked].all(axis=1))
    if not len(ranked) or not tasks.any():
        raise error("the models share no task, so they cannot be ranked. List fewer.", runs.key)
    if not tasks.all():
        runs.warn(
            f"many models lack some task, so only the {tasks.sum():,} of {len(tasks):,} tasks that "
            "all ranked models have are used."
        )
    return tasks, ranked


def _mean(nesting: Nesting, values: Floats, tasks: Mask, alpha: float) -> dict[str, Any]:
    if not tasks.any():
        return {}
    mean, se, df = nesting.among(tasks).clusters(values[tasks, None]).mean()
    return t_fields(mean[0], se[0], df[0], alpha)


def _ranks(clusters: Clusters, sign: int, alpha: float) -> list[dict[str, Any]]:
    """Limits count the models that are surely above or below, by Bonferroni over all pairs."""
    n, found = clusters.values.shape[1], []
    for model in range(n):
        gap, se, df = clusters.mean(model)
        lead, half_width = sign * gap, stdtrit(df, 1 - alpha / max(n * (n - 1), 2)) * se
        found.append(
            {
                "rank": 1 + int(np.sum(lead > 1e-12)),
                "rank_low": 1 + int(np.sum(lead > half_width)),
                "rank_high": n - int(np.sum(lead < -half_width)),
            }
        )
    return found


def _headline(effects: list[Effect], n_tasks: int, sign: int) -> str:
    """`sign` is that of a gap that is better than the best, or 0 if gaps are from another."""
    first, *others = (effect for effect in effects if effect.rank)
    text = (
        f"Of {count(len(others) + 1, 'ranked model')} on {count(n_tasks, 'task')}, {first.term} "
        f"has the best average, {with_limits(first)}."
    )
    tied = [effect.term for effect in others if effect.rank_low == 1]
    if first.low is None:
        text += " There are too few tasks to test any difference."
    elif tied:
        text += (
            f" Given the confidence intervals of the ranks, {listing(tied, most=6)} could also "
            "rank first."
        )
    elif others:
        text += " It is significantly better than every other ranked model."
    if unranked := [effect for effect in effects if not effect.rank]:
        text += (
            f" Unranked because of missing tasks: {listing((e.term for e in unranked), most=3)}."
        )
    if ahead := [effect.term for effect in unranked if sign * (effect.gap or 0) > 0]:
        text += f" Ahead of {first.term} on the tasks that they share: {listing(ahead, most=3)}."
    return text


def _method(spec: Benchmark, nesting: Nesting, n_units: int) -> str:
    names = [spec.task or "task", *(listing(columns) for columns in spec.average)]
    steps = "".join(f"within each {name}, then " for name in names[1:])
    fixed = names[nesting.sampled + 1 :]
    cluster = listing(names[nesting.sampled :] if nesting.sampled else names[:1])
    return (
        f"Tasks are averaged {steps}overall. Confidence intervals treat the "
        f"{count(n_units, 'group')} by {cluster} as a random sample"
        + f", within a fixed list of {listing(fixed)}" * bool(fixed)
        + ". The intervals of the ranks are simultaneous. A tie does not show equivalence."
        + f" Cohen's d is a difference divided by its SD between groups by {cluster}"
        + ", within that list and weighted as in the average" * bool(fixed)
        + "."
    )


def _parents(inner: Ints, outer: Ints) -> Ints:
    parent = np.empty(inner.max() + 1, np.intp)
    parent[inner] = outer
    return parent


def _sums(group: Ints, values: Floats) -> Floats:
    order = np.argsort(group, kind="stable")
    starts = np.flatnonzero(np.diff(group[order], prepend=-1))
    return np.add.reduceat(values[order], starts)

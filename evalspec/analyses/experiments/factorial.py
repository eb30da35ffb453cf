"""Main effects and interactions of factors with two levels."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations, zip_longest
from math import comb

import numpy as np
from scipy.linalg import orth

from evalspec.analyses.experiments.blocks import blocks_of, indicators
from evalspec.analyses.experiments.effects import corrected, t_fields, with_limits
from evalspec.analyses.experiments.heterogeneity import robust_errors
from evalspec.core.arrays import Floats, Ints
from evalspec.core.errors import error
from evalspec.core.messages import Message, join_notes
from evalspec.core.prose import count, listing, quote, suggest
from evalspec.data.cells import plain
from evalspec.data.runs import Levels, RunTable, combined, one_per_seed, settings_of
from evalspec.results.experiments import Effect, ExperimentSummary
from evalspec.spec.experiments import Factorial
from evalspec.spec.inference import MultipleTesting

MAX_TERMS = 500
# With more factors than this, only interactions of two are estimated by default.
ALL_ORDERS = 4
_ROBUST = "The standard error allows for variation that differs between settings or seeds."
_ABSENT = (
    "false",
    "no",
    "n",
    "off",
    "none",
    "without",
    "absent",
    "low",
    "small",
    "w/o",
    "scratch",
    "baseline",
    "base",
    "-",
    "−",
)
_ZERO = 1e-7


@dataclass
class Term:
    name: str
    order: int
    # Its −1 or +1 in each run, less what the mean and the blocks explain.
    column: Floats
    # It has a column in the model. Its coefficient may still mean nothing: see `why_not_estimable`.
    fitted: bool = False
    aliases: list[str] = field(default_factory=list)
    why_not_estimable: str | None = None


def analyse(
    name: str, spec: Factorial, runs: RunTable, policy: MultipleTesting
) -> tuple[ExperimentSummary, list[Effect]]:
    runs, names = _at_stated_levels(spec, runs), list(spec.factors)
    order = min(spec.order or (len(names) if len(names) <= ALL_ORDERS else 2), len(names))
    if sum(comb(len(names), k + 1) for k in range(order)) > MAX_TERMS:
        raise error(f"this makes over {MAX_TERMS} terms. Lower it.", (*runs.key, "order"))
    same = [runs.levels(column).codes for column in (*names, *spec.blocks)]
    runs = one_per_seed(runs, same, spec.seed)[0]
    factors = [_two_levels(runs, column, spec.factors[column]) for column in names]
    setting = combined([factor.codes for factor in factors])
    blocks = blocks_of(spec, runs, setting)
    nuisance = orth(indicators(0 * setting, *blocks.values()))
    signs = np.column_stack([2.0 * factor.codes - 1 for factor in factors])
    terms = find_terms(names, signs, order, nuisance)
    seed = blocks.get(spec.seed or "")
    effects, df = _fit(name, terms, nuisance, runs.response, setting, seed, policy.alpha)
    effects = corrected(effects, policy)
    levels = {column: factor.names for column, factor in zip(names, factors, strict=True)}
    summary = ExperimentSummary(
        name=name,
        label=spec.label or name,
        kind="factorial",
        response=spec.response,
        direction=spec.direction,
        factors=levels,
        settings=settings_of(factors, runs.response),
        headline=headline(effects, spec.response, levels),
        notes=list(_limits(setting, terms, df, order, len(names), list(blocks))),
    )
    return summary, effects


def headline(effects: Sequence[Effect], response: str, levels: Mapping[str, list[str]]) -> str:
    if not (known := [effect for effect in effects if effect.value is not None]):
        return "No effect can be estimated from these runs."
    largest = max(known, key=lambda effect: abs(effect.value or 0))
    aliased = ", which is aliased with other terms" * bool(largest.aliases)
    change = f" ({' → '.join(levels[largest.term])})" if largest.term in levels else ""
    text = (
        f"The largest effect on {response} was that of {largest.term}{change}{aliased}, at "
        f"{with_limits(largest, signed=True)}."
    )
    if not (tested := [effect for effect in known if effect.p is not None]):
        return f"{text} No effect can be tested."
    clear = listing((effect.term for effect in tested if effect.significant), most=8) or "none"
    return f"{text} Of the {count(len(tested), 'term')} tested, these were significant: {clear}."


def _at_stated_levels(spec: Factorial, runs: RunTable) -> RunTable:
    wanted = np.ones(len(runs.response), np.bool_)
    for column, stated in spec.factors.items():
        levels = runs.levels(column)
        if stated:
            wanted &= np.isin(levels.codes, _positions(runs, column, levels, stated))
    if others := int(np.sum(~wanted)):
        runs.warn(f"left out for having other levels: {count(others, 'run')}.")
    if not wanted.any():
        raise error("no run has these levels together. Check them.", (*runs.key, "factors"))
    return runs.take(np.flatnonzero(wanted))


def _positions(runs: RunTable, column: str, levels: Levels, stated: Sequence[str]) -> list[int]:
    names = [plain(level) for level in levels.names]
    for level in stated:
        if plain(level) not in names:
            message = f"no run has the level {quote(level)}. {suggest(level, levels.names)}"
            raise error(message, (*runs.key, "factors", column))
    return [names.index(plain(level)) for level in stated]


def _two_levels(runs: RunTable, column: str, stated: Sequence[str]) -> Levels:
    levels = runs.levels(column)
    if len(levels.names) != 2:
        raise error(
            f"a factor needs two levels, and this has {listing(map(quote, levels.names), most=5)}. "
            f"Choose two with {{{column}: [low, high]}}, or use `kind: sensitivity`.",
            (*runs.key, "factors", column),
        )
    first, second = (plain(level) in _ABSENT for level in levels.names)
    backwards = _positions(runs, column, levels, stated)[0] if stated else second and not first
    return Levels(levels.names[::-1], 1 - levels.codes) if backwards else levels


def _fit(
    name: str,
    terms: Sequence[Term],
    nuisance: Floats,
    response: Floats,
    setting: Ints,
    seed: Ints | None,
    alpha: float,
) -> tuple[list[Effect], int]:
    from statsmodels.regression.linear_model import OLS  # slow to import

    design = np.column_stack([*(term.column for term in terms if term.fitted), nuisance])
    fit, df = OLS(response, design).fit(), len(response) - design.shape[1]
    noisy = df > 0 and fit.ssr > 1e-24 * np.sum(response**2)
    sizes = np.where(np.abs(fit.params) > 1e-12 * np.abs(response).max(), 2 * fit.params, 0)
    n_fitted = sum(term.fitted for term in terms)
    robust = robust_errors(design, fit.resid, setting, seed, n_fitted) if noisy else []
    errors = 2 * fit.bse if noisy else 0 * fit.params
    estimates = zip_longest(sizes, errors, robust)
    effects = []
    for term in terms:
        fields, notes = {}, [f"Aliased with {listing(term.aliases, most=6)}."] * bool(term.aliases)
        if term.fitted:
            size, se, other = next(estimates)
            fields = t_fields(size, se, df, alpha)
            wider = t_fields(size, 2 * other[0], other[1], alpha) if other else {}
            if wider.get("high", -np.inf) > fields.get("high", np.inf):
                fields, notes = wider, [*notes, _ROBUST]
        effects.append(
            Effect(
                experiment=name,
                term=term.name,
                aliases=", ".join(term.aliases) or None,
                note=term.why_not_estimable or join_notes(*notes),
                **({} if term.why_not_estimable else fields),
            )
        )
    return effects, df * bool(noisy)


def _limits(
    setting: Ints, terms: Sequence[Term], df: int, order: int, n_factors: int, blocks: list[str]
) -> Iterator[str]:
    sizes = np.bincount(setting)
    yield (
        f"{count(len(setting), 'run')} cover {len(sizes):,} of {2**n_factors:,} settings. Effects "
        "are from least squares" + f", with {listing(blocks)} as blocks" * bool(blocks) + "."
    )
    if not df:
        yield (
            "There are no residual degrees of freedom or no residual variation, so there are no "
            "confidence intervals or tests. They require replicate runs, such as with other seeds."
        )
    elif sizes.max() == 1:
        yield "No setting is replicated, so the error is estimated from higher-order interactions."
    else:
        yield (
            f"The pooled error variance has {count(df, 'degree')} of freedom. Confidence intervals "
            "cover the variation between runs on the same test data."
        )
    if sizes.min() != sizes.max():
        yield Message(
            f"The design is unbalanced, with {sizes.min()} to {sizes.max():,} runs in a setting.",
            "Each effect is adjusted for the others, so it is not a difference of raw means.",
        )
    if order < n_factors:
        yield f"Interactions of more than {count(order, 'factor')} are assumed to be 0."
    if any(term.aliases for term in terms):
        yield "Some terms are aliased, so only their sum can be estimated from these runs."


def find_terms(names: Sequence[str], signs: Floats, order: int, nuisance: Floats) -> list[Term]:
    """Lower orders first. `nuisance` is an orthonormal basis of the mean and the blocks."""
    terms: list[Term] = []
    basis, fitted = np.empty((len(signs), 0)), list[Term]()
    for size in range(1, order + 1):
        for chosen in combinations(range(len(names)), size):
            raw = signs[:, chosen].prod(axis=1)
            term = Term(
                ":".join(names[k] for k in chosen), size, raw - nuisance @ (nuisance.T @ raw)
            )
            rest = term.column - basis @ (basis.T @ term.column)
            if (length := np.linalg.norm(rest)) > _ZERO:
                basis, term.fitted = np.column_stack([basis, rest / length]), True
                fitted.append(term)
            elif np.linalg.norm(term.column) > _ZERO:
                if _absorb(term, fitted):
                    continue
            elif np.ptp(raw):
                term.why_not_estimable = "It is confounded with the blocks or seeds."
            else:
                term.why_not_estimable = "It is aliased with the mean: it is the same in every run."
            terms.append(term)
    return terms


def _absorb(term: Term, fitted: list[Term]) -> bool:
    """Notes a term on those that it is a sum of. True if it is just one of them."""
    columns = np.column_stack([other.column for other in fitted])
    weights = np.linalg.lstsq(columns, term.column)[0]
    parts = [(other, w) for other, w in zip(fitted, weights, strict=True) if abs(w) > _ZERO]
    for other, weight in parts:
        other.aliases.append(f"{'−' * bool(weight < 0)}{term.name}")
        if other.order == term.order and len(parts) == 1:
            other.name += f" {'−' if weight < 0 else '+'} {term.name}"
        elif other.order == term.order:
            other.why_not_estimable = "The runs cannot separate it from its aliases."
    term.why_not_estimable = (
        "The runs cannot separate it from other terms, which assume it to be 0."
    )
    return len(parts) == 1

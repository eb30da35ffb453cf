"""Crossed axes have no common unit, so each is resampled and the least sure answer stands."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from evalspec.inference.analysis import Question, Scope, analyse
from evalspec.inference.rows import HeldOut
from evalspec.inference.sample import Settings
from evalspec.results.records import Comparison, Estimate

Answer = TypeVar("Answer", Estimate, Comparison)
_LEAST_SURE: dict[str, Callable[..., float]] = {
    "low": min,
    "high": max,
    "p": max,
    "detectable": max,
}


def analyse_crossed(
    held_out: HeldOut,
    questions: Sequence[Question],
    settings: Settings,
    scope: Scope,
) -> tuple[list[Estimate], list[Comparison]]:
    estimates, comparisons = analyse(held_out, questions, settings, scope)
    for unit in held_out.crossed:
        others = analyse(replace(held_out, unit=unit), questions, settings, scope)
        estimates = list(map(_widen, estimates, others[0]))
        comparisons = list(map(_widen, comparisons, others[1]))
    return estimates, comparisons


def _widen(answer: Answer, other: Answer) -> Answer:
    pairs = {name: (vars(answer).get(name), vars(other).get(name)) for name in _LEAST_SURE}
    widest = {name: _LEAST_SURE[name](pair) for name, pair in pairs.items() if None not in pair}
    return answer.model_copy(update=widest)

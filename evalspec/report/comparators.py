"""The comparators of a model, and how it fares against them."""

from math import inf

from evalspec.report.view import TaskView
from evalspec.results.records import Comparison


def of_model(view: TaskView, model: str) -> list[Comparison]:
    """On the primary split and metric, each as the model less the other."""
    wanted = (view.task.splits[0].name, view.primary.name)
    found = (c for c in view.comparisons if (c.split, c.metric) == wanted)
    own = [c for c in found if model in (c.model, c.reference) and c.difference is not None]
    turned = {c.model: _turned(c) for c in own if c.model != model}
    return list((turned | {c.reference: c for c in own if c.model == model}).values())


def _turned(found: Comparison) -> Comparison:
    low, high = (None if end is None else -end for end in (found.high, found.low))
    names = {"model": found.reference, "reference": found.model}
    numbers = {"difference": -(found.difference or 0.0), "low": low, "high": high}
    return found.model_copy(update=names | numbers)


def strongest(view: TaskView, model: str) -> Comparison | None:
    def weakness(found: Comparison) -> float:
        if isinstance(ideal := view.primary.best, str):
            return gain(view, found)
        theirs = view.estimate(view.task.splits[0], found.reference, found.metric).value
        return inf if theirs is None else abs(theirs - ideal)

    own = of_model(view, model)
    baselines = {entry.name for entry in view.task.models if entry.role == "baseline"}
    return min([c for c in own if c.reference in baselines] or own, key=weakness, default=None)


def gain(view: TaskView, comparison: Comparison) -> float:
    """Positive where the model does better than its reference."""
    sign = -1 if view.metric(comparison.metric).best == "lower" else 1
    return sign * (comparison.difference or 0.0)


def verdict(view: TaskView, comparison: Comparison) -> str:
    if comparison.significant is None:
        return "not testable"
    if not comparison.significant:
        return "not significant"
    if isinstance(view.metric(comparison.metric).best, float):
        return "higher" if gain(view, comparison) > 0 else "lower"
    return "better" if gain(view, comparison) > 0 else "worse"

"""Phrases that the abstract, the methods, the captions and the terminal share."""

from collections.abc import Sequence

from evalspec.core.messages import Message, advise
from evalspec.core.prose import NAMES, count, listing
from evalspec.report import development, formats, weights
from evalspec.report.view import TaskView
from evalspec.results.records import Comparison, Family
from evalspec.results.summaries import MetricSummary, SplitSummary, TaskSummary, UnitSummary

WITHIN_FOLDS = "For fitted models, discrimination was estimated within folds and averaged."
DIFFERENT_ROWS = (
    "The models have predictions for different subsets of the data, so only their paired "
    "differences are comparable."
)
ALL_ESTIMATES = "All estimates are in tables/estimates.csv."
_TESTS = {
    "t": "a t test",
    "z": "DeLong's test",
    "permutation": "a paired permutation test",
    "bootstrap": "a bootstrap test",
    "exact": "an exact paired permutation test",
}
_INTERVALS = {
    "delong": "DeLong's method",
    "bootstrap": "the {}percentile bootstrap",
    "jackknife": "the {}jackknife",
    "residual_bootstrap": "a {}bootstrap for the {}",
}


def with_ci(view: TaskView, record: formats.Valued) -> str:
    """Such as "0.788 (95% CI 0.779 to 0.797)"."""
    return f"{formats.point(record)} ({ci(view, record)})"


def ci(view: TaskView, record: formats.Valued) -> str:
    if record.low is None:
        return "CI not estimable"
    return f"{view.level} CI {formats.limits(record)}"


def p_statement(found: Comparison, family: Family) -> str:
    p = formats.p_value(found.p_adjusted, family.alpha)
    p = (f"p < {p[1:]}" if p.startswith("<") else f"p = {p}").replace(" ", "\N{NO-BREAK SPACE}")
    return f"adjusted {p}" if family.n_tests > 1 and family.method != "none" else p


def describe_tests(comparisons: Sequence[Comparison]) -> str:
    used = {found.test for found in comparisons if found.in_family}
    return listing((text for name, text in _TESTS.items() if name in used), "or")


def cluster_variables(task: TaskSummary) -> str:
    return listing(_cluster_variable(task, name) for name in task.unit.axes)


def _cluster_variable(task: TaskSummary, name: str) -> str:
    unnamed = {"copies": "identical records", "id": "identifier"}
    return (unnamed | {axis.name: axis.label for axis in task.axes}).get(name, name)


def describe_clustering(unit: UnitSummary) -> str:
    if not unit.axes:
        return f"{count(unit.n_units, 'observation')}, assumed to be independent"
    return (
        f"{count(unit.n_units, 'cluster')} defined by {listing(unit.axes)} (effective number "
        f"{unit.n_effective:,.0f}; the largest has {formats.percent(unit.largest_share)} of the "
        "observations)"
    )


def clustering(view: TaskView, counted: bool = True) -> str:
    task = view.task
    if not task.unit.axes:
        return f"Confidence intervals assume that the {view.words.observations} are independent."
    if task.unit.clustering != "one_way" and counted and task.unit.clusters:
        crossed = (
            f"{_cluster_variable(task, name)} ({count(n, 'cluster')})"
            for name, n in task.unit.clusters.items()
        )
        # These are counted in all the data, of which the test set may be a part.
        tested = task.splits[0].n_tested
        whole = ", counted in the training and test data together" * (tested < task.n)
        return f"Confidence intervals account for clustering by {listing(crossed)}{whole}."
    found = (view.primary_estimate(m) for m in task.models)
    clusters = f" ({count(max(estimate.n_units for estimate in found), 'cluster')})" * counted
    return f"Confidence intervals account for clustering by {cluster_variables(task)}{clusters}."


def describe_family(family: Family, citation: str = "") -> str:
    if not family.n_tests:
        return "No hypothesis test was planned."
    alpha = f"a significance level of {formats.level(family.alpha)}"
    if family.n_tests == 1:
        return f"One hypothesis test was planned, at {alpha}."
    tests = f"{family.n_tests:,} planned hypothesis tests"
    if correction := formats.CORRECTIONS.get(family.method):
        how = f"{correction} {citation}".strip()
        return f"P values were adjusted for the {tests} by {how}, at {alpha}."
    return f"The {tests} each had {alpha}, with no adjustment for multiplicity."


def untested(comparisons: Sequence[Comparison], family: Family) -> list[str]:
    if not (failed := [found for found in comparisons if found.in_family and found.p is None]):
        return []
    notes = {found.note for found in failed}
    why = notes.pop() if len(notes) == 1 else None
    which = "The planned test" if family.n_tests == 1 else f"{len(failed):,} of the planned tests"
    return [
        Message(
            f"{which} could not be carried out.",
            why or "The reasons are in tables/comparisons.csv.",
        )
    ]


def resampled(task: TaskSummary) -> str:
    if task.unit.axes:
        return f"clusters defined by {cluster_variables(task)}"
    return "individual observations"


def interval_methods(view: TaskView, metrics: Sequence[MetricSummary]) -> dict[str, str]:
    names = {metric.name for metric in metrics}
    used = {found.method for found in view.estimates.values() if found.metric in names}
    cluster = "cluster " * bool(view.task.unit.axes)
    floored = {e.metric for e in view.estimates.values() if e.method == "residual_bootstrap"}
    which = listing(m.words for m in metrics if m.name in floored and m.form == "listed")
    return {name: text.format(cluster, which) for name, text in _INTERVALS.items() if name in used}


def describe_methods(
    view: TaskView, metrics: Sequence[MetricSummary], split: SplitSummary | None = None
) -> str:
    how = listing(interval_methods(view, metrics).values())
    intervals = f"{view.level} confidence intervals"
    intervals += f", from {how}" * bool(how)
    corrected = development.correction_note(view, split)
    return f"Values in parentheses are {intervals}.{weights.caption(view)}{corrected}"


def deployment(view: TaskView) -> str:
    if (prevalence := view.task.deployment_prevalence) is None:
        return ""
    return (
        f" Values “at deployment” are reweighted to a prevalence of {formats.level(prevalence)}, "
        "assuming that the distribution of predictions in each outcome class is unchanged."
    )


def risks_at_deployment(view: TaskView) -> str:
    if view.task.deployment_prevalence is None:
        return ""
    return Message(
        "Only recalibrated models had their risks shifted to that prevalence.",
        advise("To shift the risks of another model, set `recalibrate: prevalence`."),
    )


def recalibration(view: TaskView, model: str, method: str, data: str, citation: str = "") -> str:
    how = f"{view.outcome.recalibrations[method]} {citation}".strip()
    return f"The predictions of {view.name(model)} were updated by {how}, fitted on {data}."


def on_splits(view: TaskView, splits: Sequence[SplitSummary], sentence: str) -> str:
    """A sentence that holds for only some splits names them."""
    if len(splits) == len(view.task.splits):
        return sentence
    names = listing(f"“{split.label}”" for split in splits)
    return f"In the split{'s' * (len(splits) > 1)} {names}, {continued(sentence)}"


def continued(sentence: str) -> str:
    """A sentence as a later part of another. A first word such as PyTorch or Cox keeps its case."""
    first = sentence.partition(" ")[0]
    is_name = first[1:] != first[1:].lower() or first.removesuffix("'s") in NAMES
    return sentence if is_name else sentence[:1].lower() + sentence[1:]

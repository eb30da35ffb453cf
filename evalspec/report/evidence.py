"""ACMG/AMP evidence, in sentences and tables."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from evalspec.core.prose import count, listing
from evalspec.report import formats
from evalspec.report.exhibits import Cell, Table
from evalspec.report.view import TaskView
from evalspec.report.wording import continued
from evalspec.results.evidence import Evidence
from evalspec.results.summaries import SplitSummary

MAX_MODELS = 3
_VERDICTS = {"met": "Met", "inconclusive": "Inconclusive", "not_met": "Not met", None: ""}
_SOURCES = {
    "given": "The thresholds were specified in advance.",
    "training": "The thresholds were derived in the training set, and evaluated in the test set.",
    "cross_validation": "The thresholds {shown} were derived from all the {observations}. They "
    "were evaluated by 5-fold cross-validation, in which each {cluster} was classified by "
    "thresholds derived without it.",
}


@dataclass(frozen=True)
class ModelBands:
    split: SplitSummary
    model: str
    # From the most pathogenic to the most benign.
    overall: list[Evidence]
    in_subgroups: list[Evidence]


def model_bands(view: TaskView) -> Iterator[ModelBands]:
    for split in view.task.splits if view.evidence else ():
        for model in view.task.models:
            found = [e for e in view.evidence if (e.split, e.model) == (split.name, model.name)]
            if overall := [e for e in found if e.subgroup is None]:
                yield ModelBands(split, model.name, overall, [e for e in found if e.subgroup])


def strength_label(found: Evidence) -> str:
    return found.strength.replace("_", " ") if found.points else "No evidence"


def _ratio(value: float | None) -> str:
    return "∞" if value is None else formats.significant(value)


def _threshold(view: TaskView, found: Evidence) -> str:
    if found.threshold is None:
        return ""
    entry = view.entry(found.model)
    sign = "≥" if (found.points > 0) != (entry.get("direction") == "lower") else "≤"
    # In full, since a reader will apply it.
    return f"{sign}\xa0{found.threshold + 0:.8g}".replace("-", "−")


def _limits(found: Evidence) -> str:
    return "" if found.low is None else f"{_ratio(found.low)} to {_ratio(found.high)}"


def _cluster(view: TaskView) -> str:
    axes = view.task.unit.axes
    if len(axes) == 1:
        return next((view.words.term(a.label) for a in view.task.axes if a.name in axes), "cluster")
    return "cluster" if axes else view.words.observation


def _source(view: TaskView, found: Evidence, shown: str = "shown") -> str:
    return _SOURCES[found.source].format(
        observations=view.words.observations, cluster=_cluster(view), shown=shown
    )


def results(view: TaskView) -> Iterator[str]:
    primary = [own for own in model_bands(view) if own.split == view.task.splits[0]]
    for bands in primary[:MAX_MODELS]:
        name, graded = view.name(bands.model), [own for own in bands.overall if own.points]
        if not graded:
            yield f"No range of the scores of {name} reached supporting evidence for PP3 or BP4."
            continue
        derived = graded[0].source != "given"
        if derived:
            thresholds = (f"{_threshold(view, own)} for {strength_label(own)}" for own in graded)
            yield f"The derived thresholds of {name} were {listing(thresholds, most=10)}."
        clauses = [
            f"{words} for {listing(labels, most=10)}"
            for verdict, words in (
                ("met", "met the required value"),
                ("not_met", "fell short of the required value"),
                ("inconclusive", "was inconclusive"),
            )
            if (labels := [strength_label(own) for own in graded if own.verdict == verdict])
        ]
        opening = "In held-out data" if derived else f"At the specified thresholds of {name}"
        yield f"{opening}, the likelihood ratio {'; it '.join(clauses)}."


def methods(view: TaskView, cite: Callable[..., str]) -> Iterator[str]:
    if not (found := [own.overall[0] for own in model_bands(view)]):
        return
    priors = listing(dict.fromkeys(formats.level(own.prior) for own in found))
    yield (
        "The strength of evidence under the ACMG/AMP criteria PP3 and BP4 was judged by the "
        "likelihood ratio of each band of scores, against the value required at a prior "
        f"probability of pathogenicity of {priors} {cite('Tavtigian et al. 2018')}."
    )
    if any(own.source != "given" for own in found):
        yield (
            "Thresholds were derived from local likelihood ratios in sliding windows of at least "
            f"{view.words.count(100)} {cite('Pejaver et al. 2022')}, with no population reference "
            f"set. Each was the one-sided {view.level} confidence bound from "
            f"{count(view.task.resamples, 'bootstrap resample')} by {_cluster(view)}."
        )
    for source, first in {own.source: own for own in found}.items():
        names = dict.fromkeys(view.name(own.model) for own in found if own.source == source)
        yield f"For {listing(names)}, {continued(_source(view, first, 'reported'))}"


def tables(view: TaskView) -> Iterator[Table]:
    for bands in model_bands(view):
        first, title = bands.overall[0], f"ACMG/AMP evidence of {view.name(bands.model)}"
        caption = (
            f"Each band runs from its threshold to the next. Its likelihood ratio (LR), with a "
            f"{view.level} confidence interval, is the proportion of "
            f"pathogenic {view.words.observations} in the band over that of benign ones. A "
            "strength is met if the whole interval is beyond the LR required at a prior "
            f"probability of {formats.level(first.prior)}. {_source(view, first)}"
        )
        if first.source != "given":
            caption += " Strengths that are not listed were not reached."
        for found, suffix in ((bands.overall, ""), (bands.in_subgroups, " by subgroup")):
            table = Table(
                view.titled(title + suffix, bands.split),
                caption,
                ["Strength", "Threshold", "Pathogenic", "Benign", "LR", "Required", "Result"],
            )
            for own in found:
                if own.subgroup and own.strength == first.strength:
                    table.add_heading(
                        f"{view.words.variable(str(own.subgroup_by))}: {own.subgroup_level}"
                    )
                table.add(strength_label(own), _threshold(view, own), *_cells(own))
            yield table


def _cells(found: Evidence) -> list[Cell | str]:
    undefined, limits = found.lr is None and found.low is None, _limits(found)
    value = formats.NOTHING if undefined else _ratio(found.lr)
    return [
        f"{found.n_positive:,}",
        f"{found.n_negative:,}",
        Cell(value, limits, found.note, has_interval=bool(limits)),
        _ratio(found.required_lr) if found.points else "",
        _VERDICTS[found.verdict],
    ]

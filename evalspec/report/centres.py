"""Meta-analyses over centres, in sentences and tables."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from evalspec.core.prose import count, listing, the
from evalspec.report import development, formats, wording
from evalspec.report.exhibits import Cell, Table
from evalspec.report.view import TaskView
from evalspec.results.pooled import MetaAnalysis
from evalspec.results.records import Average
from evalspec.results.summaries import MetricSummary, SplitSummary, SubgroupsSummary

# The confidence interval or a prediction interval, by the start of its fields' names.
Kind = Literal["", "prediction_", "wide_prediction_"]
# The wide prediction interval is stated in the text if it is this many times as wide as the usual.
MUCH_WIDER = 1.2
MAX_MODELS = 3
MAX_METRICS = 3
POOLED_FROM = "the meta-analysis used"
_SCALES = {
    "logit": "logit",
    "log": "log",
    "sqrt": "square root",
    "atanh": "Fisher z",
    "none": "original",
}


@dataclass(frozen=True)
class Pooled:
    """The meta-analyses over one variable's groups, on one split."""

    view: TaskView
    split: SplitSummary
    part: SubgroupsSummary
    # By model and metric.
    found: dict[tuple[str, str], MetaAnalysis]

    @property
    def variable(self) -> str:
        return self.view.words.term(self.part.label)

    def main_metrics(self, model: str) -> list[MetricSummary]:
        """The primary one, then those that show which way risks are miscalibrated, ratios first."""
        first, *others = self.view.listed
        others.sort(key=lambda metric: (metric.best != 1, isinstance(metric.best, str)))
        found = ((metric, self.found.get((model, metric.name))) for metric in (first, *others))
        return [metric for metric, own in found if own and own.value is not None][:MAX_METRICS]


def pooled_parts(view: TaskView) -> Iterator[Pooled]:
    """A fixed model has the same results on each split, and they are given once."""
    given = set[tuple[str, str, str, float | None]]()
    for split, part in view.partitions() if view.meta_analyses else ():
        found = {
            (m.model, m.metric): m
            for m in view.meta_analyses
            if m.split == split.name and part.name in (m.by, f"subgroup {m.by}")
        }
        keys = {place: (part.name, *place, m.value) for place, m in found.items()}
        found = {p: m for p, m in found.items() if keys[p] not in given}
        given.update(keys.values())
        if found:
            yield Pooled(view, split, part, found)


def summary_of(found: MetaAnalysis, interval: Kind = "") -> Average:
    """The pooled value with one of its intervals, in the form that is formatted and drawn."""
    low, high = (getattr(found, interval + end) for end in ("low", "high"))
    assert found.value is not None
    return Average(
        model=found.model,
        metric=found.metric,
        n_tasks=found.k,
        value=found.value,
        low=low,
        high=high,
    )


def _prediction_limits(found: MetaAnalysis, interval: Kind = "prediction_") -> str:
    places, own = formats.decimals(summary_of(found)), summary_of(found, interval)
    limits = (limit for limit in (own.low, own.high) if limit is not None)
    return formats.between(limits, places)


def results(view: TaskView, brief: bool = False) -> Iterator[str]:
    for pooled in list(pooled_parts(view))[: 1 if brief else None]:
        for model in view.leads[: 1 if brief else MAX_MODELS]:
            metrics = pooled.main_metrics(model.name)
            found = [pooled.found[model.name, metric.name] for metric in metrics]
            if not found:
                continue
            values = (
                f"the pooled {metric.words} was {_in_words(view, own, first=own is found[0])}"
                for metric, own in zip(metrics, found, strict=True)
            )
            where = f" in the split “{pooled.split.label}”" * (len(view.task.splits) > 1)
            yield (
                f"In a meta-analysis of {view.name(model.name)} over "
                f"{formats.span([own.k for own in found])} groups by {pooled.variable}{where}, "
                f"{listing(values)}."
            )
            if wider := [
                f"{_prediction_limits(own, 'wide_prediction_')} for {the(metric.words)}"
                for metric, own in zip(metrics, found, strict=True)
                if _width(own, "wide_prediction_") > MUCH_WIDER * _width(own, "prediction_")
            ]:
                yield (
                    "Allowing for the uncertainty in the heterogeneity widened the prediction "
                    f"interval to {listing(wider)}."
                )
            if most := max(own.n_left_out for own in found):
                some = f"Depending on the measure, up to {count(most, 'group')}"
                if len({own.n_left_out for own in found}) == 1:
                    some = count(most, "further group")
                yield f"{some} had no estimate that could be pooled."


def _width(found: MetaAnalysis, interval: Kind) -> float:
    own = summary_of(found, interval)
    return (own.high or 0.0) - (own.low or 0.0)


def _in_words(view: TaskView, found: MetaAnalysis, first: bool) -> str:
    summary = summary_of(found)
    details = [wording.ci(view, summary) if first else formats.limits(summary)]
    if limits := _prediction_limits(found):
        details.append(f"{f'{view.level} ' * first}prediction interval {limits}")
    details.append(f"I²\xa0=\xa0{found.i2:.0f}%")
    return f"{formats.point(summary)} ({'; '.join(filter(None, details))})"


def methods(view: TaskView, cite: Callable[..., str]) -> Iterator[str]:
    if not (parts := list(pooled_parts(view))):
        return
    found = [own for pooled in parts for own in pooled.found.values()]
    scales = {own.metric: own.scale for own in found if own.value is not None}
    by_scale: dict[str, list[str]] = {}
    for metric in view.listed:
        if scales.get(metric.name, "none") != "none":
            by_scale.setdefault(_SCALES[scales[metric.name]], []).append(metric.words)
    transformed = listing(f"the {listing(names)} on the {s} scale" for s, names in by_scale.items())
    yield (
        f"Estimates by {listing(dict.fromkeys(pooled.variable for pooled in parts))} were pooled "
        "by random-effects meta-analysis with restricted maximum likelihood "
        f"{cite('Debray et al. 2017')}{f', with {transformed}' * bool(transformed)}."
    )
    ways = {
        False: "DeLong's method, the binomial distribution or the Wald formula",
        True: "the method used for their confidence intervals",
    }
    used = {own.resampled for own in found if own.k}
    how = ", where these apply, and otherwise from ".join(ways[way] for way in sorted(used))
    yield from [f"The variances of the groups' estimates came from {how}."] * bool(how)
    if any(own.n_corrected for own in found):
        yield "Where a proportion was 0 or 1 in a group, 0.5 was added to both of its counts."
    if any(own.poisson for own in found):
        yield (
            "Where groups had few events, the ratio of observed to expected events was pooled by a "
            "Poisson model with normal random effects "
            f"{cite('Stijnen, Hamza and Özdemir 2010')}."
        )
    yield (
        "Confidence intervals of pooled estimates used the larger of the Hartung–Knapp and Wald "
        f"standard errors {cite('Knapp and Hartung 2003')}. Heterogeneity was described by I² "
        f"{cite('Higgins and Thompson 2002')} and by a prediction interval for the performance in "
        f"a new group {cite('Riley, Higgins and Deeks 2011')}. A wider prediction interval also "
        "allowed for the uncertainty in the between-group variance, by averaging over its "
        "confidence distribution."
    )


def tables(view: TaskView) -> Iterator[Table]:
    level = view.level
    for pooled in pooled_parts(view):
        table = Table(
            view.titled(f"meta-analysis of performance by {pooled.variable}", pooled.split),
            f"Random-effects estimates of the mean over groups, with {level} confidence intervals "
            f"in parentheses. The {level} prediction interval is for the true value in a new "
            "group, and the wide one also allows for the uncertainty in τ, which is the SD between "
            "groups on the scale of pooling. I² is the percentage of the variation between "
            "estimates that is not due to sampling error."
            + " Groups that are too small to show are included."
            * bool(pooled.part.n_withheld)
            + development.cross_validation_note(view, pooled.split, POOLED_FROM),
            ["Measure", "Groups", "Pooled estimate", "Prediction interval",
             "Wide prediction interval", "τ", "I²"],
            stacked=True,
        )  # fmt: skip
        for model in view.task.models:
            found = ((m, pooled.found.get((model.name, m.name))) for m in view.listed)
            if rows := [(m, own) for m, own in found if own and (own.k or m == view.primary)]:
                table.add_heading(model.label)
                for metric, own in rows:
                    table.add(metric.label, *_cells(own))
        yield table


def _cells(found: MetaAnalysis) -> list[Cell]:
    groups = f"{found.k:,}" + f" of {found.k + found.n_left_out:,}" * bool(found.n_left_out)
    if found.value is None or found.tau2 is None:
        return [Cell(groups), Cell(formats.NOTHING, note=found.note), *[Cell("")] * 4]
    summary = summary_of(found)
    limits = formats.limits(summary)
    return [
        Cell(groups),
        Cell(formats.point(summary), limits, found.note, has_interval=bool(limits)),
        Cell(_prediction_limits(found) or formats.NOTHING),
        Cell(_prediction_limits(found, "wide_prediction_") or formats.NOTHING),
        Cell(formats.significant(found.tau2**0.5), _SCALES[found.scale] * (found.scale != "none")),
        Cell(f"{found.i2:.0f}%"),
    ]

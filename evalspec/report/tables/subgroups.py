"""Tables and sentences about subgroups."""

from collections.abc import Iterator, Sequence

from evalspec.core.prose import the
from evalspec.report import follow_up, formats, wording
from evalspec.report.exhibits import MAX_COLUMNS, Cell, Table, value_cell
from evalspec.report.view import TaskView
from evalspec.report.vocabulary import sentence_case
from evalspec.results.records import Estimate
from evalspec.results.summaries import MetricSummary, SplitSummary, SubgroupsSummary

MAX_MODELS = 3
# With more groups than this, only the first model has a table.
MAX_GROUPS = 10
SMALL = "†"
_SMALL_MEANS = f"{SMALL} Too few data for a reliable confidence interval."


def short_name(part: SubgroupsSummary, group: str) -> str:
    return group.removeprefix(f"{part.name}=")


def _in_words(view: TaskView, part: SubgroupsSummary, group: str) -> str:
    value = short_name(part, group)
    # A number alone would not say what it counts.
    return f"{view.words.term(part.label)} {value}" if value.isdigit() else f"the group “{value}”"


def worst_groups(view: TaskView) -> Iterator[str]:
    for split, part, groups in view.subgroups():
        metric, model = view.primary, view.lead_in(split)
        found = [view.estimate(split, model.name, metric.name, group) for group in groups]
        differences = {
            group: view.subgroup_differences[split.name, model.name, metric.name, group]
            for group in groups
        }
        valued = [e for e in found if differences[str(e.subgroup)].difference is not None]
        if len({estimate.value for estimate in valued}) < 2:
            continue
        worst = max(valued, key=lambda estimate: _shortfall(metric, estimate))
        name = str(worst.subgroup)
        difference = differences[name]
        where = f" in the split “{split.label}”" if len(view.task.splits) > 1 else ""
        sentence = (
            f"Among subgroups by {view.words.term(part.label)}{where}, "
            f"{view.name(model.name)} performed worst in {_in_words(view, part, name)}, where "
            f"{the(metric.words)} was {wording.with_ci(view, worst)}, a difference of "
            f"{formats.with_limits(difference)} from the overall estimate."
        )
        if worst.small:
            sentence += " This subgroup was small."
        if (
            difference.low is not None
            and difference.high is not None
            and difference.low <= 0 <= difference.high
        ):
            sentence += " The difference is compatible with chance."
        elif difference.low is not None and len(valued) > 2:
            sentence += (
                f" The confidence interval does not allow for selecting the worst of {len(valued)} "
                "subgroups."
            )
        if metric.topic == "ranking" and all(
            (differences[str(e.subgroup)].difference or 0) < 0 for e in valued
        ):
            sentence += (
                " Discrimination was lower in every subgroup than overall, so part of it comes "
                "from differences between subgroups."
            )
        if len(valued) < len(found):
            sentence += (
                f" The difference could not be estimated in {len(found) - len(valued)} of the "
                f"{len(found)} subgroups."
            )
        yield sentence


def _shortfall(metric: MetricSummary, found: Estimate) -> float:
    value = found.value or 0.0
    if isinstance(metric.best, float):
        return abs(value - metric.best)
    return -value if metric.best == "higher" else value


def subgroup_tables(view: TaskView) -> Iterator[Table]:
    calibration = [m for m in view.listed[1:] if m.topic == "calibration"]
    # Those that show which way a group is miscalibrated come first.
    calibration = sorted(calibration, key=lambda m: isinstance(m.best, str))[:MAX_COLUMNS]
    others = [m for m in view.listed[1:] if m.topic != "calibration"][:2]
    for split, part, groups in view.subgroups():
        yield _table(view, split, part, groups, [view.primary, *others], with_difference=True)
        if calibration:
            yield _table(view, split, part, groups, calibration, with_difference=False)


def _table(
    view: TaskView,
    split: SplitSummary,
    part: SubgroupsSummary,
    groups: Sequence[str],
    metrics: Sequence[MetricSummary],
    with_difference: bool,
) -> Table:
    models = view.drawn(MAX_MODELS) if len(groups) <= MAX_GROUPS else [view.lead_in(split)]
    events, heading = view.outcome.has_events, f"Events{follow_up.by_horizon(view)}"
    caption = wording.describe_methods(view, metrics, split)
    caption += " The confidence intervals are not adjusted for multiplicity."
    if with_difference:
        caption += (
            f" The difference is {the(metrics[0].words)} in the subgroup minus the overall one."
        )
    if many := bool(view.task.tracks):
        caption += " Values are means over the outcomes that could be estimated in the subgroup"
        caption += ", and so are both sides of a difference." if with_difference else "."
    if len(models) < len(view.task.models) or len(metrics) < len(view.listed):
        caption += f" {wording.ALL_ESTIMATES}"
    labels, variable = (
        [metric.label for metric in metrics],
        sentence_case(view.words.variable(part.label)),
    )
    table = Table(
        view.titled((
            f"{'performance' if with_difference else 'calibration'} by "
            f"{view.words.term(part.label)}"
        ), split, metrics),
        caption,
        [variable, view.words.heading, *(["Outcomes"] if many else [heading] * events),
         labels[0],
         *["Difference from overall"] * with_difference, *labels[1:]],
        stacked=len(metrics) + with_difference > 2,
    )  # fmt: skip
    any_small = False
    for model in models:
        found = [[view.estimate(split, model.name, m.name, g) for m in metrics] for g in groups]
        if all(estimate.value is None for row in found for estimate in row):
            continue
        table.add_heading(model.label)
        for group, row in zip(groups, found, strict=True):
            most, cells = max(row, key=lambda estimate: estimate.n), [*map(value_cell, row)]
            if with_difference:
                difference = view.subgroup_differences[
                    split.name, model.name, metrics[0].name, group
                ]
                cells.insert(1, Cell(formats.point(difference), formats.limits(difference)))
            name = short_name(part, group) + f" {SMALL}" * row[0].small
            any_small |= row[0].small
            counts = [row[0].n_groups] if many else [most.n_positive] * events
            table.add(name, *(f"{n or 0:,}" for n in (most.n, *counts)), *cells)
    if any_small:
        table.caption += f" {_SMALL_MEANS}"
    return table

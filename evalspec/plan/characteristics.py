"""Table 1: the characteristics of the observations, without describing any small group."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from evalspec.core import weights
from evalspec.core.arrays import Floats, Ints, Mask, members
from evalspec.core.errors import EvalspecError
from evalspec.core.threads import thread_map, threads_for
from evalspec.data.cells import Cells, natural_order
from evalspec.data.dataset import Dataset
from evalspec.data.dates import Times, show_moment
from evalspec.data.numbers import parse_numbers
from evalspec.models.categories import declared_categories
from evalspec.plan.groupings import grouping_name, groupings_of
from evalspec.plan.plan import TaskPlan
from evalspec.plan.small_cells import SmallCells
from evalspec.results.summaries import Characteristic, Characteristics, GroupedBy
from evalspec.spec.files import ColumnName
from evalspec.spec.report import BY_OUTCOME, Report
from evalspec.splits.folds import TEST, TRAIN, VALIDATION

MAX_VARIABLES = 20
MAX_LEVELS = 20
# A numeric column with no more distinct values than this is categorical.
MAX_CODES = 5
# The groups of a leave-one-group-out split are the table's columns, if there are no more.
MAX_CENTRES = 8
OTHER = "other values"
Groups = dict[str, Ints]


def characterise(task: TaskPlan, report: Report) -> Characteristics:
    dataset, find = task.dataset, task.dataset.sources.find
    grouped_by, column, groups = _grouping(task, report.table_by)
    sides = {"All": np.arange(len(dataset))} | groups
    describer = Describer(
        [_mask(rows, len(dataset)) for rows in sides.values()],
        task.small_cells,
        dataset.outcome.weight,
    )
    times = {
        find(address): (name, times)
        for name, axis in task.spec.all_axes().items()
        if name in task.axes and (times := task.axes[name].times)
        for address in axis.columns.values()
    }
    coded = declared_categories(task.spec, dataset)
    private = set(map(find, _identifiers(task)))
    if report.variables:
        columns, unlisted = [name for name in report.variables if find(name)], []
    else:
        used = {find(name): name for name in _used_columns(task)}
        public = [name for at, name in used.items() if at not in private and at not in times]
        columns, unlisted = public[:MAX_VARIABLES], public[MAX_VARIABLES:]
    found = [] if grouped_by == "outcome" else list(_outcome(dataset, describer))
    if not report.variables:
        found += (describer.numbers(name, t.values, t) for name, t in times.values())
    shown_already = {find(own) for own in (column, task.spec.data.outcome.column) if own}

    def describe(name: str) -> Characteristic:
        if (address := find(name)) in times:
            moments = times[address][1]
            return describer.numbers(name, moments.values, moments)
        cells = dataset.cells(name)
        if address not in private:
            return describer.column(name, cells, _withheld(task, name), cells.name in coded)
        groups, missing = _categories(cells)
        lacking = describer.missing(missing)
        return Characteristic(name=name, levels={}, n_values=len(groups), **lacking)

    others = [name for name in columns if find(name) not in shown_already]
    found += thread_map(describe, others, threads_for(len(dataset), task.executor.jobs))
    return Characteristics(
        sides={name: len(rows) for name, rows in sides.items()},
        variables=found,
        n_unlisted=len(unlisted),
        grouped_by=grouped_by,
        column=column,
    )


def _grouping(task: TaskPlan, table_by: str | None) -> tuple[GroupedBy | None, str | None, Groups]:
    """The first way to divide the table's columns that has no small group."""
    dataset, split = task.dataset, task.spec.split_names[0]
    folds, find = task.splits[split], dataset.sources.find
    if table_by is None and folds.n_folds == 1 and len(folds.rows(0, TRAIN)):
        roles = {"Training": TRAIN, "Validation": VALIDATION, "Test": TEST}
        if parts := _if_all_shown(task, {name: folds.rows(0, r) for name, r in roles.items()}):
            return "role", None, parts
    if table_by is None and 0 < len(folds.names or ()) <= MAX_CENTRES:
        table_by = _plain_column(task, task.spec.splits[split].by[0])
    outcome = task.spec.data.outcome.column
    if table_by and table_by != BY_OUTCOME and find(table_by) not in (None, find(outcome or "")):
        groups, missing = _categories(dataset.cells(table_by))
        parts = _named(groups, task.small_cells, np.ones_like(missing), _withheld(task, table_by))
        if len(parts) > 1:
            return "column", table_by, {f"{table_by}={name}": rows for name, rows in parts.items()}
    classes = dataset.outcome.table_columns()
    if len(classes) <= MAX_CENTRES:
        by_class = {name: np.flatnonzero(rows) for name, rows in classes.items()}
        if parts := _if_all_shown(task, by_class):
            return "outcome", None, parts
    return None, None, {}


def _if_all_shown(task: TaskPlan, groups: Mapping[str, Ints]) -> Groups:
    groups = {name: rows for name, rows in groups.items() if len(rows)}
    shown = task.small_cells.shown(groups, np.ones(len(task.dataset), np.bool_))
    return groups if len(shown) == len(groups) else {}


def _plain_column(task: TaskPlan, axis: str) -> str | None:
    """An axis's column, if its groups are simply that column's values."""
    return str(task.spec.column_of(axis)) if task.spec.all_axes()[axis].kind == "group" else None


def _withheld(task: TaskPlan, column: str) -> Mask | None:
    """If the column's values are subgroups: the test rows of those whose results are withheld."""
    spec, find, split = task.spec, task.dataset.sources.find, task.spec.split_names[0]
    names = [p.name for p in spec.subgroups if p.column and not (p.cuts or p.quantiles)]
    names += spec.splits[split].by[:1] if task.splits[split].names else []
    own = {grouping_name(task, n) for n in names if find(spec.column_of(n)) == find(column)}
    for grouping in groupings_of(task, split):
        if grouping.name in own:
            withheld = task.splits[split].tested.copy()
            for rows in grouping.rows.values():
                withheld[rows] = False
            return withheld
    return None


def _outcome(dataset: Dataset, describer: "Describer") -> Iterator[Characteristic]:
    if classes := dataset.outcome.table_levels():
        parts: Groups = {name: np.flatnonzero(rows) for name, rows in classes.items()}
        levels = {name: describer.counts(rows) for name, rows in parts.items()}
        yield Characteristic(
            name="Outcome",
            levels=levels,
            missing=[0] * len(describer.sides),
            proportions=describer.proportions(parts, levels),
        )
    elif dataset.sources.data.outcome.column:
        yield describer.numbers("Outcome", dataset.y)


def _used_columns(task: TaskPlan) -> list[str]:
    """Subgroups, covariates and predictors."""
    named = [str(task.spec.column_of(part.column)) for part in task.spec.subgroups if part.column]
    for features in task.covariates.values():
        named += [*features.numeric_names, *features.categorical_names]
    return [*named, *(name for names in task.context.features.values() for name in names)]


def _identifiers(task: TaskPlan) -> Iterator[ColumnName]:
    """Columns whose values may name people."""
    yield from task.spec.data.id
    for axis in task.spec.all_axes().values():
        if axis.role == "dependence" and not getattr(axis, "show_names", False):
            yield from axis.columns.values()


def _mask(rows: Ints, n: int) -> Mask:
    mask = np.zeros(n, np.bool_)
    mask[rows] = True
    return mask


def _categories(cells: Cells) -> tuple[Groups, Mask]:
    """The rows of each value, and which are missing. As in groups, letter case is ignored."""
    found = cells.categories()
    spellings: dict[str, str] = {}
    values = [spellings.setdefault(v.casefold(), v) for v in sorted(found.values)]
    names = sorted(set(values), key=natural_order)
    place = {name.casefold(): number for number, name in enumerate(names, start=1)}
    codes = np.where(
        found.among(cells.missing_values), 0, [place[v.casefold()] for v in found.values]
    )
    groups = zip(names, members(codes[found.codes])[1:], strict=False)
    return {name: rows for name, rows in groups if len(rows)}, codes[found.codes] == 0


def _named(
    groups: Mapping[str, Ints], small: SmallCells, among: Mask, withheld: Mask | None
) -> Groups:
    """The largest groups that may be named, and the other rows `among` pooled."""
    largest = set(sorted(groups, key=lambda name: -len(groups[name]))[:MAX_LEVELS]) - {OTHER}
    allowed = {
        name: rows
        for name, rows in groups.items()
        if name in largest and (withheld is None or not withheld[rows].any())
    }
    named, rest = small.shown(allowed, among), among.copy()
    for rows in named.values():
        rest[rows] = False
    return named | ({OTHER: np.flatnonzero(rest)} if named and rest.any() else {})


@dataclass(frozen=True)
class Describer:
    # The table's columns. The first holds all rows.
    sides: Sequence[Mask]
    small: SmallCells
    weight: Floats | None = None

    def counts(self, rows: Ints) -> list[int]:
        return [int(np.count_nonzero(side[rows])) for side in self.sides]

    def proportions(
        self, parts: Groups, counts: Mapping[str, list[int]]
    ) -> dict[str, list[float]] | None:
        """The weighted proportion beside each count that is shown."""
        if (weight := self.weight) is None:
            return None
        totals = [weight[side].sum() for side in self.sides]
        return {
            level: [
                weight[rows[self.sides[k][rows]]].sum() / totals[k]
                for k in range(len(counts[level]))
            ]
            for level, rows in parts.items()
        }

    def missing(self, mask: Mask) -> dict[str, Any]:
        """The fields of a characteristic that describe its missing values."""
        parts: Groups = {"": np.flatnonzero(mask), "known": np.flatnonzero(~mask)}
        counts = self.by_side(parts)
        proportions = self.proportions(parts, counts)
        return {"missing": counts[""], "missing_proportions": proportions and proportions[""]}

    def by_side(self, parts: Groups) -> dict[str, list[int]]:
        """Only the total is given for a part that is small in any column, or would reveal one."""
        counts = {level: self.counts(rows) for level, rows in parts.items()}
        for side in self.sides:
            shown = self.small.shown(parts, side)
            for level, rows in parts.items():
                if level not in shown and side[rows].any():
                    del counts[level][1:]
        return counts

    def column(self, name: str, cells: Cells, withheld: Mask | None, coded: bool) -> Characteristic:
        """The values of a column of subgroups are names, even if they are digits."""
        try:
            numbers, is_text = parse_numbers(cells)
        except EvalspecError:
            # A subgroup's names, such as `inf` or `1,500`, need not be numbers.
            numbers, is_text = np.zeros(0), np.ones(1, np.bool_)
        numeric = withheld is None and not coded and not is_text.any()
        # The first rows usually settle it.
        samples = (own[~np.isnan(own)] for own in (numbers[:1000], numbers))
        if numeric and any(len(np.unique(own)) > MAX_CODES for own in samples):
            return self.numbers(name, numbers)
        groups, missing = _categories(cells)
        named = _named(groups, self.small, ~missing, withheld)
        # No value is empty, so that name is free for the missing ones.
        parts = named | {"": np.flatnonzero(missing)}
        counts = self.by_side(parts)
        proportions = self.proportions(parts, counts)
        lacking = proportions.pop("") if proportions else None
        return Characteristic(
            name=name,
            missing=counts.pop(""),
            levels=counts,
            proportions=proportions,
            missing_proportions=lacking,
        )

    def numbers(self, name: str, values: Floats, times: Times | None = None) -> Characteristic:
        known = ~np.isnan(values)
        quartiles = [
            weights.quantiles(
                values[rows], (0.25, 0.5, 0.75), weights.at(self.weight, rows)
            ).tolist()
            if len(rows) and not self.small.is_small(rows)
            else None
            for rows in (np.flatnonzero(side & known) for side in self.sides)
        ]
        # An exact date would be one person's.
        dates, width = times and times.are_dates, 4 if times and times.are_years else 7
        months = [own and [show_moment(q, True)[:width] for q in own] for own in quartiles if dates]
        return Characteristic(name=name, quartiles=months or quartiles, **self.missing(~known))

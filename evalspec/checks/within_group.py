"""Discrimination that comes from telling groups apart, and not from ranking rows within them."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from evalspec.checks import wording
from evalspec.checks.audit import Audit, Found
from evalspec.checks.check import Check
from evalspec.core.arrays import Ints
from evalspec.core.errors import Key
from evalspec.core.messages import Message, advise
from evalspec.models.categories import strata_of
from evalspec.models.context import Context
from evalspec.models.lineage import drawn_from
from evalspec.results.records import Severity
from evalspec.spec.block import Texts
from evalspec.spec.files import ColumnName
from evalspec.spec.leakage import OfModels, OnAxis, WithMargin
from evalspec.spec.study import Task

MARGIN = 0.05


class WithinGroup(OnAxis, OfModels, WithMargin):
    kind: Literal["within_group"]
    by: Texts = Field([], description="Further confounders: columns such as a batch.")

    @property
    def subjects(self) -> list[str]:
        return super().subjects or self.by

    def needed_columns(self, task: Task) -> dict[Key, ColumnName]:
        return {("by", index): name for index, name in enumerate(self.by) if name not in task.axes}


class Strata(NamedTuple):
    of_rows: Ints
    label: str
    severity: Severity
    # Declared as a source of dependence or confounding, so that to use it is itself suspect.
    suspect: bool


def run(audit: Audit) -> Iterator[Found]:
    if not audit.models:
        return
    strata = _strata(audit)
    examined = {
        model: [
            name
            for name, part in strata.items()
            # Discrimination is expected to fall within the levels of a predictor.
            if part.suspect
            or not drawn_from(audit.context, model, [str(audit.spec.column_of(name))])
        ]
        for model in audit.models
    }
    if not any(examined.values()):
        yield from audit.lacking(
            Message(
                "No grouping other than the predictors is declared.",
                advise("Declare any under `axes`, or give this check `by`."),
            ),
            applicable=False,
        )

    def examine(model: str) -> list[Found]:
        scored, found = audit.scoring.of(audit.split, model), []
        for name in examined[model]:
            group, label, severity, _ = strata[name]
            overall, within = scored.measure(group >= 0), scored.measure(group >= 0, group)
            where = "overall", f"within groups defined by {label}"
            found.append(
                wording.contrast(
                    audit, model, overall, within, MARGIN, where, axis=name, severity=severity
                )
            )
        return found

    yield from audit.for_each_model(examine)


def _strata(audit: Audit) -> dict[str, Strata]:
    named = {name for _, entry in audit.spec.check_entries(WithinGroup) for name in entry.subjects}
    found = {
        name: Strata(
            axis.relation.group_of_rows(),
            audit.axis_label(name),
            "warning",
            name in named or audit.spec.all_axes()[name].role == "dependence",
        )
        for name, axis in audit.axes.items()
        if not axis.times
    }
    # A range of a measurement, such as age, is a predictor even if no model declares it.
    ranges = {part.name for part in audit.spec.subgroups if part.cuts or part.quantiles}
    for grouping in audit.groupings:
        if grouping.name not in (*audit.axes, *(ranges - named)):
            group = np.full(len(audit.dataset), -1)
            for number, rows in enumerate(grouping.rows.values()):
                group[rows] = number
            # Any subgroup may be a predictor of a model that is known only by its scores.
            asked = grouping.name in named
            found[grouping.name] = Strata(
                group, grouping.label, "warning" if asked else "info", asked
            )
    confounders = audit.evidence.items()
    return found | {name: Strata(group, name, "warning", True) for name, group in confounders}


def prepare(context: Context) -> dict[str, Ints]:
    """Each row's stratum, for each confounder that is no axis."""
    names = (name for _, entry in context.task.check_entries(WithinGroup) for name in entry.by)
    return {n: strata_of(context.dataset.cells(n)) for n in names if n not in context.axes}


CHECK = Check(
    title="Confounding by group",
    leakage="feature",
    problem="discrimination is lower within groups than overall",
    advice=Message(
        "Part of the overall discrimination therefore comes from differences between the groups.",
        advise("Report performance within them too, as `subgroups` or with `within`."),
    ),
    sides=("Overall", "Within groups"),
    routine=True,
    prepare=prepare,
    options=WithinGroup,
    run=run,
)

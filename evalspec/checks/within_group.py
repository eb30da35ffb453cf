"""Discrimination that comes from telling groups apart, and not from ranking rows within them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from evalspec.arrays import Ints
from evalspec.checks.audit import Audit, Found
from evalspec.checks.contrast import contrast, for_each_model
from evalspec.models.lineage import drawn_from
from evalspec.results.records import Severity

MARGIN = 0.05


class Strata(NamedTuple):
    of_rows: Ints
    label: str
    severity: Severity
    # Declared as a source of dependence or confounding, so that to use it is itself suspect.
    suspect: bool


def check(audit: Audit) -> Iterator[Found]:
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
            "No grouping other than the predictors is declared. Declare any under `axes`, or give "
            "this check `by`.",
            applicable=False,
        )

    def examine(model: str) -> list[Found]:
        scored, found = audit.scoring.of(audit.split, model), []
        for name in examined[model]:
            group, label, severity, _ = strata[name]
            overall, within = scored.skill(group >= 0), scored.skill(group >= 0, group)
            says = "overall", f"within groups defined by {label}"
            found.append(
                contrast(audit, model, overall, within, MARGIN, says, axis=name, severity=severity)
            )
        return found

    yield from for_each_model(audit, examine)


def _strata(audit: Audit) -> dict[str, Strata]:
    entries = (entry for entry in audit.spec.leakage if entry.kind == audit.check)
    named = {name for entry in entries for name in entry.subjects}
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
    confounders = audit.evidence.confounders.items()
    return found | {name: Strata(group, name, "warning", True) for name, group in confounders}

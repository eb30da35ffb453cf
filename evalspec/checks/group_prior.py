"""How well the training outcomes of a row's group predict its own."""

from collections.abc import Iterator
from functools import partial
from typing import Literal

import numpy as np

from evalspec.checks.audit import Audit, Found
from evalspec.checks.check import Check
from evalspec.checks.overlap import Overlap
from evalspec.checks.wording import TOO_FEW
from evalspec.core.arrays import Ints, Mask
from evalspec.core.messages import Message, advise
from evalspec.spec.leakage import OnAxis, WithMargin

MARGIN = 0.05
NO_GROUPS = Message("No groups are declared.", advise("Declare any under `axes`."))


class GroupPrior(OnAxis, WithMargin):
    kind: Literal["group_prior"]


def group_axes(audit: Audit) -> list[str]:
    roles = audit.spec.all_axes()
    return [n for n, axis in audit.axes.items() if roles[n].role == "dependence" and not axis.times]


def run(audit: Audit) -> Iterator[Found]:
    scoring, axes = audit.scoring, group_axes(audit)
    if not axes:
        yield from audit.lacking(NO_GROUPS, applicable=False)
    for name in axes:
        relation, folds = audit.axes[name].measured, audit.folds
        paired = relation.partners is not None
        group = relation.sides if paired else relation.group_of_rows()
        source, label = "training", audit.axis_label(name)
        if not audit.has_training_rows:
            folds, source = scoring.cross_folds(folds.tested), "other"
        elif not Overlap.of(folds, partial(_in_a_group_with, group)).training.any():
            message = f"No {label} occurs in both the training and test sets."
            yield audit.cannot(message, axis=name, applicable=False)
            continue
        if not (estimate := scoring.group_means(group, folds).whole).known:
            yield audit.cannot(TOO_FEW, axis=name)
            continue
        harmless = all(name in choice.metric.levels for choice in audit.spec.metrics)
        # Thresholds of evidence apply across groups.
        harmless &= bool(audit.spec.metrics) and not any(
            model.evidence for model in audit.spec.entries.values()
        )
        yield audit.found(
            estimate.lower > audit.margin(MARGIN, name),
            Message(
                f"The mean outcome of the {source} {audit.noun} with the same {label}, used as the "
                f"only predictor, gave a test {scoring.metric} of {scoring.show(estimate)}.",
                "This does not affect the results, which are all within such groups." * harmless,
            ),
            "info" if harmless or (audit.random and not audit.primary) else "warning",
            axis=name,
            **scoring.estimate(estimate),
        )


def _in_a_group_with(group: Ints, others: Mask) -> Mask:
    sides = np.atleast_2d(group)
    return np.asarray(((sides >= 0) & np.isin(sides, sides[:, others])).any(axis=0))


CHECK = Check(
    title="Prediction from group membership",
    leakage="feature",
    problem="group membership alone predicts the outcome",
    advice=Message(
        "A model could reach this performance by recognising the group alone (type 2 circularity).",
        advise("Split `by` the group, or add a metric `within` it."),
    ),
    sources=("Grimm et al. 2015",),
    repeats_baseline=True,
    bears_on_any_split=True,
    options=GroupPrior,
    run=run,
)

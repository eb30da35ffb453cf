"""How well the number of rows in a row's group predicts its outcome, with no training at all."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

import numpy as np

from evalspec.axes.relation import group_sizes
from evalspec.checks.audit import Audit, Found
from evalspec.checks.check import Check
from evalspec.checks.group_prior import NO_GROUPS, group_axes
from evalspec.checks.wording import TOO_FEW
from evalspec.core.messages import Message, advise
from evalspec.spec.leakage import OnAxis, WithMargin

MARGIN = 0.05


class GroupSize(OnAxis, WithMargin):
    kind: Literal["group_size"]


def run(audit: Audit) -> Iterator[Found]:
    from evalspec.inference.discrimination import Ranking  # slow to import

    scoring, axes = audit.scoring, group_axes(audit)
    if not axes:
        yield from audit.lacking(NO_GROUPS, applicable=False)
    for name in axes if audit.tests_new_rows else ():
        size, label = group_sizes([audit.axes[name].measured]), audit.axis_label(name)
        if len(np.unique(size[audit.tested & ~np.isnan(size)])) < 2:
            message = f"All groups of {label} in the test set have the same size."
            yield audit.cannot(message, axis=name, applicable=False)
            continue
        outcomes = audit.dataset.outcome.per_score()
        each = (Ranking(own, size, scoring.clusters).measure(audit.tested) for own in outcomes)
        if not (known := [estimate for estimate in each if estimate.known]):
            yield audit.cannot(TOO_FEW, axis=name)
            continue
        best = max(known, key=lambda estimate: abs(estimate.value))
        # The direction and the class were chosen after seeing the data.
        alpha, rises = scoring.alpha / (2 * len(outcomes)), best.value > 0
        estimate = replace(best if rises else best * -1, alpha=alpha)
        direction = f", with {'larger' if rises else 'smaller'} groups ranked higher"
        yield audit.found(
            estimate.lower > audit.margin(MARGIN, name),
            f"The number of {audit.noun} with the same {label}, used as the only predictor"
            f"{' of the class that it separates best' if outcomes[1:] else direction}, gave a test "
            f"{scoring.metric} of {scoring.show(estimate)}.",
            axis=name,
            **scoring.estimate(estimate),
        )


CHECK = Check(
    title="Prediction from group size",
    leakage="benchmark",
    problem="the size of a group predicts the outcome",
    advice=Message(
        "This needs no training, and can reflect how the data were collected or how negative "
        "examples were generated.",
        advise(
            "Compare models with a baseline of `kind: group_size`, or add a metric `within` the "
            "groups."
        ),
    ),
    options=GroupSize,
    run=run,
)

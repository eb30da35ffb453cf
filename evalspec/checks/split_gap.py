"""Discrimination that a trained model has on a random split and loses on a stricter one."""

from collections.abc import Iterator
from typing import Literal

from evalspec.checks import wording
from evalspec.checks.audit import Audit, Found
from evalspec.checks.check import Check
from evalspec.core.messages import Message, advise
from evalspec.spec.leakage import OfModels, WithMargin

MARGIN = 0.05


class SplitGap(OfModels, WithMargin):
    kind: Literal["split_gap"]


def run(audit: Audit) -> Iterator[Found]:
    scoring, splits, label = audit.scoring, audit.spec.splits, audit.spec.split_label
    random = [name for name, split in splits.items() if split.random]
    pairs = [
        (split, model)
        for split, model in scoring.scores
        if random and split not in random
        if model not in scoring.fixed and (random[0], model) in scoring.scores
    ]
    if not pairs:
        yield from audit.lacking(
            Message(
                "No model was evaluated on both a random split and a grouped or temporal one.",
                advise("Add both under `splits`."),
            ),
            # Where the split is already the stricter one, its result is not in doubt.
            applicable=audit.trained and audit.random and bool(audit.axes),
        )
    for split, model in pairs:
        if split == audit.split:
            loose, strict = (scoring.of(name, model).whole for name in (random[0], split))
            where = "on the random split", f"on the split “{label(split)}”"
            yield wording.contrast(audit, model, loose, strict, MARGIN, where)


CHECK = Check(
    title="Random versus stricter split",
    leakage="benchmark",
    problem="discrimination is lower on a grouped or temporal split",
    advice="The random split therefore overstates performance on new groups or later data.",
    sides=("Random split", "Stricter split"),
    routine=True,
    options=SplitGap,
    run=run,
)

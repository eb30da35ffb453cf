"""Discrimination that a trained model has on a random split and loses on a stricter one."""

from collections.abc import Iterator

from evalspec.checks.audit import Audit, Found
from evalspec.checks.contrast import contrast

MARGIN = 0.05


def check(audit: Audit) -> Iterator[Found]:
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
            "No model was evaluated on both a random split and a grouped or temporal one. "
            "Add both under `splits`.",
            # Where the split is already the stricter one, its result is not in doubt.
            applicable=audit.trained and audit.random and bool(audit.axes),
        )
    for split, model in pairs:
        if split == audit.split:
            loose, strict = (scoring.of(name, model).whole for name in (random[0], split))
            says = f"on the random split ({label(random[0])})", f"on the split {label(split)}"
            yield contrast(audit, model, loose, strict, MARGIN, says)

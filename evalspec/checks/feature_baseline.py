"""A simple model of suspect features that has most of a model's discrimination."""

from collections.abc import Iterator

from evalspec.checks.audit import Audit, Found
from evalspec.checks.suspects import NONE_SUSPECTED, declared, judged

PROPORTION = 0.8


def check(audit: Audit) -> Iterator[Found]:
    scoring, folds = audit.scoring, audit.folds
    if not (entries := list(declared(audit, PROPORTION))):
        yield from audit.lacking(NONE_SUSPECTED, applicable=False)
    for name, columns, proportion in entries if audit.models else ():
        if not audit.has_training_rows:
            folds = scoring.cross_folds(audit.folds.tested, scoring.units[0])
        simple = scoring.ranked(audit.refits.on_features(columns, folds), folds)
        for model in audit.models:
            scored = scoring.of(audit.split, model)
            own, alone = scored.skill(simple.rows), simple.skill(scored.rows)
            says = f"for a linear model of {name} alone"
            yield judged(audit, model, name, own, alone, alone - own * proportion, says)

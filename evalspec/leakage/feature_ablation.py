"""A fitted model that loses most of its skill without suspect features."""

from collections.abc import Iterator

from evalspec.leakage.audit import Audit, Found
from evalspec.leakage.suspects import declared, judged

SHARE = 0.5


def check(audit: Audit) -> Iterator[Found]:
    if not (entries := list(declared(audit, SHARE))):
        yield from audit.lacking("No features are suspected. Give this check `features`.")
    for name, columns, share in entries:
        refits = {model: audit.refits.without(model, columns) for model in audit.models}
        if audit.primary and all(score is None for score in refits.values()):
            yield audit.cannot(f"No fitted model has {name} among its `features`.", axis=name)
        for model, score in refits.items():
            if score is not None:
                own = audit.scoring.of(audit.split, model).whole
                rest = audit.scoring.ranked(score, audit.folds).whole
                excess = own * (1 - share) - rest
                yield judged(audit, model, name, own, rest, excess, f"refitted without {name}")

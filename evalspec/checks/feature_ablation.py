"""A fitted model that loses most of its discrimination without suspect features."""

from collections.abc import Iterator

from evalspec.checks.audit import Audit, Found
from evalspec.checks.suspects import NONE_SUSPECTED, declared, judged

PROPORTION = 0.5


def check(audit: Audit) -> Iterator[Found]:
    if not (entries := list(declared(audit, PROPORTION))):
        yield from audit.lacking(NONE_SUSPECTED, applicable=False)
    for name, columns, proportion in entries:
        refits = {model: audit.refits.without(model, columns) for model in audit.models}
        if audit.primary and all(score is None for score in refits.values()):
            yield audit.cannot(
                f"No fitted model uses {name}. Check this entry's `features`.", axis=name
            )
        for model, score in refits.items():
            if score is not None:
                own = audit.scoring.of(audit.split, model).whole
                rest = audit.scoring.ranked(score, audit.folds).whole
                excess = own * (1 - proportion) - rest
                yield judged(audit, model, name, own, rest, excess, f"when refitted without {name}")

"""A fitted model that loses most of its discrimination without suspect features."""

from collections.abc import Iterator
from typing import Literal

from evalspec.checks.audit import Audit, Found
from evalspec.checks.check import Check, Workload
from evalspec.checks.suspects import NONE_SUSPECTED, SuspectFeatures, declared, judged
from evalspec.core.messages import Message, advise
from evalspec.models.lineage import features_without

PROPORTION = 0.5


class FeatureAblation(SuspectFeatures):
    kind: Literal["feature_ablation"]


def run(audit: Audit) -> Iterator[Found]:
    if not (entries := list(declared(audit, PROPORTION))):
        yield from audit.lacking(NONE_SUSPECTED, applicable=False)
    for name, columns, proportion in entries:
        refits = {model: audit.refits.without(model, columns) for model in audit.models}
        if audit.primary and all(score is None for score in refits.values()):
            yield audit.cannot(
                Message(f"No fitted model uses {name}.", advise("Check this entry's `features`.")),
                axis=name,
            )
        for model, score in refits.items():
            if score is not None:
                own = audit.scoring.of(audit.split, model).whole
                rest = audit.scoring.ranked(score, audit.folds).whole
                excess = own * (1 - proportion) - rest
                yield judged(audit, model, name, own, rest, excess, f"when refitted without {name}")


def fits(work: Workload) -> Iterator[tuple[str, int]]:
    context = work.context
    for key, _ in context.task.check_entries(FeatureAblation):
        for model, n_fits in work.models.items():
            left = features_without(context, model, context.suspects[key])
            if left and left != features_without(context, model, ()):
                yield model, n_fits


CHECK = Check(
    title="Removal of suspect predictors",
    leakage="feature",
    problem="a model depends on suspect predictors",
    advice="If these predictors leak the outcome, the model's performance is overstated.",
    sides=("All predictors", "Without suspect predictors"),
    fits=fits,
    options=FeatureAblation,
    run=run,
)

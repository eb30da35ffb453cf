"""A pipeline that still predicts the true outcomes when it is fitted to permuted ones."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from evalspec.checks import wording
from evalspec.checks.audit import Audit, Found
from evalspec.checks.check import Check, Workload
from evalspec.checks.wording import TOO_FEW
from evalspec.core.messages import Message, advise
from evalspec.spec.fitted import PythonModel
from evalspec.spec.leakage import OfModels, WithMargin

MARGIN = 0.02
SHUFFLES = 10


class ShuffledLabels(OfModels, WithMargin):
    kind: Literal["shuffled_labels"]


def run(audit: Audit) -> Iterator[Found]:
    from evalspec.inference.discrimination import mean_discrimination
    from evalspec.inference.method import t_quantile

    scoring, entries = audit.scoring, audit.spec.entries
    if not any(audit.spec.check_entries(ShuffledLabels)):
        yield from audit.lacking(
            Message(
                "Refitting on permuted outcomes was not requested.",
                advise("Request it under `leakage`."),
            ),
            applicable=any(isinstance(model, PythonModel) for model in entries.values()),
        )
        return
    if not any(model.fitted for model in entries.values()):
        yield from audit.lacking("No model was fitted in this study.", applicable=False)
    for model in (name for name in audit.models if entries[name].fitted):
        scores = (audit.refits.shuffled(model, repeat) for repeat in range(SHUFFLES))
        estimates = [scoring.ranked(score, audit.folds).whole for score in scores]
        if not (kept := mean_discrimination(estimates)).known:
            yield audit.cannot(TOO_FEW, model=model)
            continue
        # One shuffle can give a strong feature the right sign by chance.
        se = np.std([estimate.value for estimate in estimates], ddof=1) / np.sqrt(SHUFFLES)
        t = t_quantile(1 - kept.alpha, SHUFFLES - 1)
        half_width = np.hypot(kept.value - kept.lower, t * se)
        own = scoring.of(audit.split, model).whole
        where = "", f"on average when refitted on {SHUFFLES} random permutations of the outcome"
        yield audit.found(
            bool(kept.value - half_width > audit.margin(MARGIN, model=model)),
            wording.describe(audit, model, where, own, kept),
            model=model,
            value=kept.value,
            bound=float(kept.value - half_width),
            **scoring.sides(own, kept),
        )


def fits(work: Workload) -> Iterator[tuple[str, int]]:
    if any(work.context.task.check_entries(ShuffledLabels)):
        yield from ((model, SHUFFLES * n) for model, n in work.models.items() if n)


CHECK = Check(
    title="Permuted outcomes",
    leakage="label",
    problem="a model predicts the outcome when trained on permuted outcomes",
    advice="The model therefore obtains the outcome from a source other than its training set, "
    "such as stored weights, a cache or a lookup table.",
    sides=("True outcomes", "Permuted outcomes"),
    fits=fits,
    bounds_difference=False,
    options=ShuffledLabels,
    run=run,
)

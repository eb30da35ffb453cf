"""A pipeline that still predicts the true outcomes when it is fitted to permuted ones."""

from collections.abc import Iterator

import numpy as np

from evalspec.checks.audit import Audit, Found
from evalspec.checks.contrast import describe
from evalspec.checks.scores import TOO_FEW
from evalspec.inference.method import t_quantile
from evalspec.inference.skill import CONFIDENCE, mean_skill
from evalspec.spec.fitted import PythonModel
from evalspec.spec.leakage import SHUFFLES

MARGIN = 0.02


def check(audit: Audit) -> Iterator[Found]:
    scoring, entries = audit.scoring, audit.spec.entries
    if not any(entry.kind == audit.check for entry in audit.spec.leakage):
        yield from audit.lacking(
            "Refitting on permuted outcomes was not requested. Request it under `leakage`.",
            applicable=any(isinstance(model, PythonModel) for model in entries.values()),
        )
        return
    if not any(model.fitted for model in entries.values()):
        yield from audit.lacking("No model was fitted in this study.", applicable=False)
    for model in (name for name in audit.models if entries[name].fitted):
        scores = (audit.refits.shuffled(model, repeat) for repeat in range(SHUFFLES))
        skills = [scoring.ranked(score, audit.folds).whole for score in scores]
        if not (kept := mean_skill(skills)).known:
            yield audit.cannot(TOO_FEW, model=model)
            continue
        # One shuffle can give a strong feature the right sign by chance.
        error = np.std([skill.value for skill in skills], ddof=1) / np.sqrt(SHUFFLES)
        half_width = np.hypot(kept.value - kept.lower, t_quantile(CONFIDENCE, SHUFFLES - 1) * error)
        own = scoring.of(audit.split, model).whole
        says = "", f"on average when refitted on {SHUFFLES} random permutations of the outcome"
        yield audit.found(
            bool(kept.value - half_width > audit.margin(MARGIN, model=model)),
            describe(audit, model, says, own, kept),
            model=model,
            value=kept.value,
            bound=float(kept.value - half_width),
            **scoring.sides(own, kept),
        )

"""One feature, or whether it is missing, that all but determines the outcome."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import chain
from typing import TYPE_CHECKING, Literal

import numpy as np

from evalspec.checks.audit import Audit, Found
from evalspec.checks.check import Check
from evalspec.checks.wording import TOO_FEW
from evalspec.core.messages import Message, advise
from evalspec.core.prose import count, listing
from evalspec.core.threads import thread_map, threads_for
from evalspec.data.identifiers import codes_of
from evalspec.data.numbers import parse_numbers
from evalspec.models.categories import declared_categories
from evalspec.models.features import read_features
from evalspec.outcomes import Binary, Continuous
from evalspec.outcomes.time_to_event import EVENT
from evalspec.spec.fitted import OneHot
from evalspec.spec.leakage import OfModels, WithMargin

if TYPE_CHECKING:
    from evalspec.checks.scores import Scoring
    from evalspec.inference.discrimination import Discrimination

# The proportion of perfect discrimination: an auROC of 0.95, or a correlation of 0.9.
MARGIN = 0.9
# A predictor is a copy of the follow-up time if the two are equal in this proportion of the
# observations more than chance explains, and at so many different values.
COPIED, MIN_COPIED_VALUES = 0.1, 20


class SingleFeature(OfModels, WithMargin):
    kind: Literal["single_feature"]


def run(audit: Audit) -> Iterator[Found]:
    if not any(_columns(audit, model) for model in audit.spec.entries):
        yield from audit.lacking(
            Message(
                "No model was fitted on predictors in this study.",
                advise("They are a model's `features`."),
            ),
            applicable=False,
        )
    targets = _targets(audit.scoring)
    measured = cache(lambda target, column: _estimates(audit, targets[target], column))

    def examine(model: str, columns: list[str], target: str) -> Found:
        scoring = targets[target]
        margin = audit.margin(MARGIN, model=model) * (1 - scoring.chance)
        jobs = threads_for(len(scoring.dataset), scoring.jobs)
        each = thread_map(partial(measured, target), columns, jobs)
        estimates = {name: found for own in each for name, found in own.items()}
        if not estimates:
            return audit.cannot(TOO_FEW, model=model)
        leaking = [name for name, estimate in estimates.items() if estimate.lower > margin]
        best = max(leaking or estimates, key=lambda name: estimates[name].value)
        message = (
            f"Of the {count(len(columns), 'predictor')} of {audit.label(model)}, the strongest on "
            f"its own was {best}, whose {scoring.metric}{target} was "
            f"{scoring.show(estimates[best])}."
        )
        if others := [name for name in leaking if name != best]:
            also = f"The threshold for this check was also exceeded by {listing(others)}."
            message = Message(message, also)
        return audit.found(bool(leaking), message, model=model, **scoring.estimate(estimates[best]))

    for model in audit.models:
        if columns := _columns(audit, model):
            each = [examine(model, columns, target) for target in targets]
            flagged = [found for found in each if found.finding.status == "flagged"]
            yield next(chain(flagged, _copies_of_time(audit, model, columns), each))


def _copies_of_time(audit: Audit, model: str, columns: list[str]) -> Iterator[Found]:
    """The time to another endpoint, such as relapse, equals the follow-up time in those who had
    neither. It can give much of the outcome away without reaching the margin.
    """
    dataset = audit.scoring.dataset
    if (follow_up := dataset.outcome.follow_up) is None:
        return
    time = follow_up.time
    times, frequency = np.unique(time, return_counts=True)
    for column in columns:
        numbers = parse_numbers(dataset.cells(column))[0]
        if len(np.unique(time[equal := numbers == time])) < MIN_COPIED_VALUES:
            continue
        by_chance = frequency[np.searchsorted(times, numbers[np.isin(numbers, times)])].sum()
        if equal.mean() - by_chance / len(time) ** 2 > COPIED:
            message = (
                f"The predictor {column} of {audit.label(model)} equalled the follow-up time in "
                f"{equal.sum():,} of {len(time):,} {audit.noun}, so it was not known at the start "
                "of follow-up."
            )
            yield audit.found(True, message, model=model)


def _targets(scoring: "Scoring") -> dict[str, "Scoring"]:
    """What a predictor may give away, by the words for it.

    A cause of death or a date of last contact determines only part of a time to event, and may
    fall well short of determining the event by the horizon.
    """
    dataset = scoring.dataset
    if (follow_up := dataset.outcome.follow_up) is None:
        return {"": scoring}
    event, weight = follow_up.status == EVENT, follow_up.weight
    parts = {
        " for an event at any time": replace(dataset, outcome=Binary(1.0 * event, weight=weight)),
        " with the time of the event": replace(
            dataset, outcome=Continuous(follow_up.time, weight=weight), missing=~event
        ),
    }
    return {"": scoring} | {words: replace(scoring, dataset=own) for words, own in parts.items()}


def _columns(audit: Audit, model: str) -> list[str]:
    features = getattr(audit.spec.entries[model], "features", ())
    encoded = (feature.one_hot for feature in features if isinstance(feature, OneHot))
    # The values are measured as categories, which say nothing if no two rows share one.
    recurring = (
        c for c in encoded if np.bincount(codes_of(audit.dataset.cells(c).text())).max() > 1
    )
    return [*audit.context.features.get(model, ()), *recurring]


def _estimates(audit: Audit, scoring: "Scoring", column: str) -> dict[str, "Discrimination"]:
    """Of the column's values, and of whether it is missing."""
    dataset = scoring.dataset
    everyone, cells = dataset.observed, dataset.cells(column)
    coded = declared_categories(audit.spec, dataset)
    features = read_features([cells], len(dataset), strict=False, categorical=coded)
    if features.categorical_names:
        means = scoring.group_means(features.categories[:, 0], scoring.cross_folds(everyone))
        found = {column: means.whole}
    else:
        numbers = features.numbers[:, 0]
        found, missing = {column: scoring.either_way(numbers)}, np.isnan(numbers)
        if missing.any():
            # A feature that few rows have cannot determine most outcomes by its value.
            found = found if missing.mean() <= 0.5 else {}
            found[f"whether {column} is missing"] = scoring.either_way(1.0 * missing)
    return {name: estimate for name, estimate in found.items() if estimate.known}


CHECK = Check(
    title="Proxy for the outcome",
    leakage="feature",
    problem="a single predictor almost determines the outcome",
    advice=Message(
        "Such a predictor may be a copy or a consequence of the outcome.",
        advise("Check how it was recorded, and measure its contribution with `feature_ablation`."),
    ),
    examines="predictors",
    options=SingleFeature,
    run=run,
)

"""The ordinary ways in which a paper's values may have been computed, from the plainest onwards.

Values are contradicted only if they fit none of them.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from evalspec.analyses.printed.fold_means import (
    Answer,
    Average,
    linear_form,
    solve_linear,
    stratified_folds,
)
from evalspec.analyses.printed.matrices import CHECKED, find_matrix
from evalspec.analyses.printed.near_pooled import near_pooled
from evalspec.metrics.relations import errors_can_agree, related_errors
from evalspec.spec.claims import Reported
from evalspec.spec.printed import Printed

Values = Mapping[str, Printed]
Test = Callable[[Values], Answer | tuple[int, int]]
# The numbers of folds that are tried where the paper's is not given.
USUAL_FOLDS = (5, 10)
# See `near_pooled`. More is allowed for where the values are known to be means.
HETEROGENEITY_IF_STATED, HETEROGENEITY_OTHERWISE = 0.5, 0.2


class Reading(NamedTuple):
    # It completes "the values are consistent with".
    words: str
    test: Test
    # Whether it is what the claim states, or else an assumption that the authors should confirm.
    as_stated: bool = False
    # Further assumptions, which follow `words`.
    details: str = ""


def checked_values(claim: Reported, values: Values) -> dict[str, Printed]:
    """The values that constrain one another, or that the sample sizes constrain."""
    if not claim.class_sizes:
        return {name: values[name] for name in related_errors(values, bool(claim.outcome_sd))}
    names = [name for name in values if name in CHECKED]
    if len(claim.class_sizes) > 2 or claim.listed_folds:
        sizes, average = np.array(claim.class_sizes), _averages(claim)[0]
        names = [name for name in names if linear_form(name, sizes, average)]
    if all(CHECKED[name].concordance for name in names):
        return {}
    return {name: values[name] for name in names}


def readings(claim: Reported, values: Values) -> Iterator[Reading]:
    yield from _as_printed(claim, values)
    padded = [name for name, value in values.items() if _may_be_padded(value)]
    for words, test, stated, how in (
        _as_printed(claim, values) if padded and not claim.strict else ()
    ):
        if stated:
            how += ", allowing for zeros that were added after rounding"
            yield Reading(words, partial(_unpadded, test, padded), stated, how)


def _may_be_padded(printed: Printed) -> bool:
    """A table that compares studies often shows another's 0.58 as 0.5800."""
    hundredths = 100 * printed.value
    return printed.high - printed.low < 2e-4 and abs(hundredths - round(hundredths)) < 1e-9


def _unpadded(test: Test, padded: list[str], values: Values) -> Answer | tuple[int, int]:
    return test({**values, **{name: values[name].widened(0.005, 0.005) for name in padded}})


def _as_printed(claim: Reported, values: Values) -> Iterator[Reading]:
    if not claim.class_sizes:
        yield from _of_regression(claim)
    elif len(claim.class_sizes) > 2 or claim.listed_folds:
        yield from _of_linear_metrics(claim)
    else:
        yield from _of_two_classes(claim, values)


def _fold_counts(claim: Reported) -> list[int]:
    if isinstance(claim.folds, int):
        return [claim.folds] * (claim.folds > 1)
    return [] if claim.strict else [k for k in USUAL_FOLDS if 2 * k <= claim.n_rows]


def _averages(claim: Reported) -> tuple[Average, ...]:
    return ("macro", "weighted", "micro") if len(claim.class_sizes) > 2 else ("positive",)


def _of_two_classes(claim: Reported, values: Values) -> Iterator[Reading]:
    classes, repeats = claim.class_sizes, claim.repeats or 1
    pooled = partial(find_matrix, positives=repeats * classes[0], negatives=repeats * classes[1])
    stated, counts = bool(claim.folds), _fold_counts(claim)
    if not (claim.strict and counts):
        yield Reading("a single confusion matrix", pooled, as_stated=True)
    heterogeneity = HETEROGENEITY_IF_STATED if stated else HETEROGENEITY_OTHERWISE

    def means(k: int, stratified: bool, own: Values) -> Answer:
        if stratified:
            folds = np.tile(stratified_folds(classes, k), (repeats, 1))
            exact = solve_linear(own, folds, "positive")
            if exact == "none" or all(linear_form(name, folds.min(0), "positive") for name in own):
                return exact
        return near_pooled(own, classes, k, repeats, stratified, heterogeneity)

    for k in counts:
        yield Reading(f"means over {k} stratified folds", partial(means, k, True), stated)
    if claim.strict:
        return
    for k in counts:
        yield Reading(f"means over {k} folds that were not stratified", partial(means, k, False))
    # A paper that gives a specificity or an NPV has treated one class as the positive one.
    if not any(CHECKED[name].among in ("negatives", "predicted_negatives") for name in values):
        for words, proportion in (("macro", 0.5), ("weighted", classes[0] / sum(classes))):
            test = partial(pooled, weight_of_positives=proportion)
            yield Reading(f"{words} averages over the two classes", test)


def _of_linear_metrics(claim: Reported) -> Iterator[Reading]:
    classes, repeats = np.array(claim.class_sizes), claim.repeats or 1
    layouts = {f"means over {k} stratified folds": stratified_folds(claim.class_sizes, k)
               for k in _fold_counts(claim)}  # fmt: skip
    if claim.listed_folds:
        layouts = {"means over the listed test sets": np.array(claim.listed_folds)}
    layouts = {words: np.tile(folds, (repeats, 1)) for words, folds in layouts.items()}
    if not (claim.strict and layouts):
        layouts = {"a single confusion matrix": repeats * classes[None], **layouts}
    for per_class in (False, True) if len(classes) > 2 else (False,):
        for words, folds in layouts.items():
            for average in ("macro", "micro") if per_class else _averages(claim):
                how = f", with {average} averages over the classes" * (average != "positive")
                how += " and the accuracy of each class against the rest" * per_class
                test = partial(solve_linear, folds=folds, average=average, per_class=per_class)
                stated = not per_class and (len(folds) == 1 or bool(claim.folds))
                yield Reading(words, test, stated, how)
    if claim.strict or claim.listed_folds:
        return

    def unstratified(k: int, average: Average, own: Values) -> Answer:
        # Four standard deviations of a mean recall about its pooled value, at the most.
        margin = 2 * np.sqrt(k * np.sum(1.0 / classes**2)) / len(classes)
        margins = {name: 0.0 if CHECKED[name].among == "rows" else margin for name in own}
        widened = {name: own[name].widened(m, m) for name, m in margins.items()}
        return solve_linear(widened, classes[None], average, whole_numbers=False)

    for k in _fold_counts(claim):
        for average in _averages(claim):
            words = f"means over {k} folds that were not stratified"
            how = f", with {average} averages"
            yield Reading(words, partial(unstratified, k, average), details=how)


def _of_regression(claim: Reported) -> Iterator[Reading]:
    counts, sd = _fold_counts(claim), Printed.of(claim.outcome_sd)[1:] if claim.outcome_sd else None

    def fits(n_folds: int, squared: bool, values: Values) -> Answer:
        limits = {name: (own.low, own.high) for name, own in values.items()}
        return "fits" if errors_can_agree(limits, claim.n_rows, n_folds, sd, squared) else "none"

    for squared in (False,) if claim.strict else (False, True):
        how = ", with R² as the squared correlation" * squared
        for k in counts if claim.strict and counts else [1, *counts]:
            words = "a single test set" if k == 1 else f"means over {k} folds"
            stated = not squared and (k == 1 or bool(claim.folds))
            yield Reading(words, partial(fits, k, squared), stated, how)

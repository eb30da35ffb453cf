"""Variables whose distribution differs between the training and the test set."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from evalspec.checks.audit import Audit, Found
from evalspec.checks.check import Check
from evalspec.checks.predictors import OnPredictors, numbers_of, predictors_of
from evalspec.core import weights
from evalspec.core.arrays import Floats, Ints, effective_number
from evalspec.core.messages import Message, advise
from evalspec.core.prose import count, listing
from evalspec.spec.leakage import WithMargin
from evalspec.splits.folds import TEST, TRAIN

MARGIN = 0.05


class DistributionShift(OnPredictors, WithMargin):
    kind: Literal["distribution_shift"]


class Variable(NamedTuple):
    name: str
    values: Floats | Ints
    is_ordered: bool


def run(audit: Audit) -> Iterator[Found]:
    if not any(entry.kind == audit.check for entry in audit.spec.leakage):
        message = Message(
            "Distributions are compared on request.", advise("List this check under `leakage`.")
        )
        yield from audit.lacking(message, applicable=False)
        return
    variables = list(_variables(audit))
    sides = [audit.folds.rows(0, role) for role in (TRAIN, TEST)]
    if audit.folds.n_folds > 1 or not len(sides[0]):
        yield audit.cannot("This split has no single training set.", applicable=False)
        return
    if not variables:
        yield audit.cannot(
            "There is no outcome, predictor or sequence to compare.", applicable=False
        )
        return
    weight = audit.dataset.outcome.weight
    # Rows of one cluster may be alike, so each cluster counts as at most one observation.
    inverse = sum(
        1
        / min(
            effective_number(np.bincount(cluster[rows], weights.at(weight, rows)))
            for cluster in audit.scoring.clusters
        )
        for rows in sides
    )
    distances, bounds = {}, {}
    for variable in variables:
        distances[variable.name], n_contrasts = _distance(variable, sides, weight)
        alpha = audit.scoring.alpha / (len(variables) * n_contrasts)
        bounds[variable.name] = distances[variable.name] - np.sqrt(inverse * np.log(2 / alpha) / 2)
    margin, ranked = audit.margin(MARGIN), sorted(distances, key=lambda name: (-bounds[name], name))
    shifted, first = (
        [name for name in ranked if bounds[name] > margin],
        max(ranked, key=distances.__getitem__),
    )
    differed = listing(shifted, most=6) if shifted else "none"
    yield audit.found(
        bool(shifted),
        Message(
            f"Of {count(len(variables), 'variable')} compared, {differed} differed clearly in "
            "distribution between the training and test sets.",
            f"The largest difference in proportions was {100 * distances[first]:.1f} percentage "
            f"points, for {first}.",
        ),
        "info",
        value=distances[first],
        bound=float(bounds[first]),
        n=len(shifted),
    )


def _variables(audit: Audit) -> Iterator[Variable]:
    dataset = audit.dataset
    if audit.spec.data.outcome.column:
        yield Variable("the outcome", dataset.y, len(dataset.outcome.classes) <= 2)
    for name, axis in audit.axes.items():
        if similarity := axis.similarity:
            lengths = np.array([*map(len, similarity.texts), np.nan])
            values = lengths[similarity.relation.key_of_rows()]
            yield Variable(f"the length of {audit.spec.column_of(name)}", values, True)
    for name in predictors_of(audit, DistributionShift):
        numbers = numbers_of(audit, name)
        values = dataset.cells(name).categories().codes if numbers is None else numbers
        yield Variable(name, values, numbers is not None)


def _distance(variable: Variable, sides: list[Ints], weight: Floats | None) -> tuple[float, int]:
    """Kolmogorov's distance, or the largest difference in a category's proportion.

    Also the number of contrasts behind it. A missing value ranks above all others.
    """
    levels, codes = np.unique(variable.values, return_inverse=True)
    totals = (np.bincount(codes[rows], weights.at(weight, rows), len(levels)) for rows in sides)
    first, second = (own / own.sum() for own in totals)
    if variable.is_ordered:
        return float(np.abs(np.cumsum(first - second)).max()), 1
    return float(np.abs(first - second).max()), len(levels)


CHECK = Check(
    title="Differences in distribution",
    leakage="benchmark",
    problem="the training and test sets differ in distribution",
    reads_outcome=False,
    options=DistributionShift,
    run=run,
)

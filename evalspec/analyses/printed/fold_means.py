"""Whether printed values can be means over known folds, for any number of classes.

Sensitivity, specificity and accuracy are linear in each fold's counts, so an integer program
decides exactly (Fazekas and Kovács 2024).
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from evalspec.analyses.printed.matrices import CHECKED
from evalspec.core.arrays import Floats, Ints
from evalspec.spec.printed import Printed

Answer = Literal["fits", "none", "undecided"]
# How a metric of several classes is formed from each class against the rest.
# "positive" is the value of the first class alone.
Average = Literal["positive", "macro", "weighted", "micro"]
MAX_NODES = 2000


def stratified_folds(classes: Sequence[int], n_folds: int) -> Ints:
    """Each fold's count of each class, when the classes in turn are assigned in rotation."""
    ends = np.cumsum([0, *classes])
    return np.asarray(np.diff((ends - np.arange(n_folds)[:, None] + n_folds - 1) // n_folds))


@dataclass(frozen=True)
class Linear:
    """A metric as constant + Σ of_correct × correct + Σ of_false × false, over the classes.

    `correct` counts a class's true positives, and `false` its false positives.
    """

    of_correct: Floats
    of_false: Floats
    constant: float = 0.0


def linear_form(name: str, sizes: Ints, average: Average, per_class: bool = False) -> Linear | None:
    """For a fold with these class sizes. With `per_class`, accuracy is one against the rest."""
    metric, n, k = CHECKED[name], sizes.sum(), len(sizes)
    zeros, recall = np.zeros(k), 1 / np.maximum(sizes, 1)
    weights = {"weighted": sizes / n}.get(average, np.full(k, 1 / k))
    accuracy = Linear(np.full(k, 1 / n), zeros)
    if metric.among == "rows":
        if per_class and not metric.micro_averaged:
            return Linear(np.full(k, 2 / k / n), zeros, 1 - 2 / k)
        return accuracy
    if metric.balanced:
        return Linear(recall / k, zeros) if sizes.all() else None
    if metric.among == "negatives":
        negatives = np.full(k, n * (k - 1) / k) if average == "micro" else n - sizes
        own = np.eye(k)[0] if average == "positive" else weights
        sign = -1 if metric.best == "higher" else 1
        return Linear(zeros, sign * own / negatives, float(sign < 0)) if negatives.all() else None
    if average == "micro" and metric.of_positive_class:
        return accuracy
    if metric.among == "positives":
        own = np.eye(k)[0] if average == "positive" else weights
        return Linear(own * recall, zeros) if sizes[own > 0].all() else None
    return None


def solve_linear(
    values: Mapping[str, Printed],
    folds: Ints,
    average: Average,
    per_class: bool = False,
    whole_numbers: bool = True,
) -> Answer:
    """Whether some confusion matrices of `folds` have these means. Other metrics are ignored."""
    from scipy.linalg import block_diag  # slow to import
    from scipy.optimize import milp

    # Folds of one composition enter through the sum of their matrices.
    kinds = Counter(map(tuple, folds))
    sizes, repeats, k = np.array(list(kinds)), np.array(list(kinds.values())), folds.shape[1]
    totals, scale = sizes * repeats[:, None], folds.sum()
    # The errors of a class are the false positives of the others.
    balance = np.vstack([np.ones(2 * k), np.hstack([1 - np.eye(k), np.eye(k)])])
    others = totals.sum(axis=1, keepdims=True) - totals
    most = np.hstack([totals.sum(axis=1, keepdims=True), others])
    least = np.where(np.arange(k + 1) == 0, most, 0)
    constraints = [(block_diag(*[balance] * len(sizes)), least.ravel(), most.ravel())]
    for name, printed in values.items():
        forms = [form for own in sizes if (form := linear_form(name, own, average, per_class))]
        if len(forms) == len(sizes):
            row = np.concatenate([[f.of_correct, f.of_false] for f in forms]).ravel() / len(folds)
            constant = repeats @ [form.constant for form in forms] / len(folds)
            limits = scale * (np.array([printed.low, printed.high]) - constant)
            constraints.append((scale * row[None], limits[:1], limits[1:]))
    result = milp(
        np.zeros(2 * totals.size),
        integrality=int(whole_numbers),
        bounds=(0, np.hstack([totals, others]).ravel()),
        constraints=constraints,
        options={"node_limit": MAX_NODES},
    )
    return "fits" if result.success else "none" if result.status == 2 else "undecided"

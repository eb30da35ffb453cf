"""A leakage check of one's own: test rows whose predictors almost equal a training row's."""

import numpy as np
from scipy.spatial import KDTree

from evalspec import Check


def run(audit, compared, tolerance=0.01):
    """`tolerance` is a distance in standard deviations of the columns in `compared`."""
    values = np.column_stack([audit.column(name) for name in compared])
    if np.isnan(values).any() or not values.std(axis=0).all():
        yield audit.cannot("Some of the compared predictors are missing or constant.")
        return
    values /= values.std(axis=0)
    near = np.zeros(len(values), bool)
    for train, test in audit.train_test():
        if not len(train):
            yield audit.cannot("The training set is not among the data.")
            return
        near[test] = KDTree(values[train]).query(values[test])[0] <= tolerance
    yield audit.found(
        near.any(),
        f"For {near.sum():,} of {audit.tested.sum():,} test {audit.noun}, the training set has one "
        f"with almost the same values of {', '.join(compared)}.",
        severity="violation" if audit.primary else "info",
        rows=near,
        n=near.sum(),
        value=near[audit.tested].mean(),
    )


CHECK = Check(
    run=run,
    title="Near copies",
    leakage="benchmark",
    problem="test observations almost equal training observations",
    advice="A flexible model can recognise these observations and repeat their outcomes.",
)

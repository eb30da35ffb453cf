"""The splitter's indices are only valid for rows in the table's order."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import permutation_test_score

import evalspec
from tests.helpers import spec, variants


def splitter(**outcome):
    data = {"outcome": outcome} if outcome else {}
    return evalspec.splitter(spec(data, splits={"s": {"by": "gene"}}), data=variants())


@pytest.mark.parametrize(
    "arguments",
    [
        lambda rows: [rows[["good", "weak"]]],
        lambda rows: [rows[["gene"]]],
        lambda rows: [rows[["weak"]].to_numpy()],
        lambda rows: [np.exp(rows[["weak"]].to_numpy()), rows.effect],
        lambda rows: [np.exp(rows[["weak"]].to_numpy()), None, rows.gene],
    ],
)
def test_shuffled_rows_are_refused(arguments):
    cv = splitter(column="effect", kind="continuous")
    assert len(list(cv.split(*arguments(variants())))) == 5
    with pytest.raises(evalspec.EvalspecError, match="not in the table's order"):
        next(cv.split(*arguments(variants().sample(frac=1, random_state=0))))


@pytest.mark.parametrize("encode", [lambda x: x, lambda x: np.tanh(x.to_numpy())])
def test_a_permutation_test_may_shuffle_the_outcomes(encode):
    table = variants()
    x, model = encode(table[["good"]]), LogisticRegression()
    assert permutation_test_score(model, x, table.label, cv=splitter(), n_permutations=3)[2] == 0.25

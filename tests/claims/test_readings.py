"""Printed values under their ordinary readings. All studies are simulated."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError
from scipy.stats import pearsonr
from sklearn import metrics as sk
from sklearn.model_selection import StratifiedKFold

import evalspec
from evalspec.analyses.printed.fold_means import solve_linear, stratified_folds
from evalspec.spec.printed import Printed, printed_parts
from tests.claims.printed_studies import audit, contradicted
from tests.helpers import run, variants


def shown(values, digits=3):
    return {name: f"{value:.{digits}f}" for name, value in values.items()}


@pytest.mark.parametrize(
    "design",
    [
        {"folds": 1, "truncated": True},
        {},
        {"folds": 10, "stratified": False, "stated": {"folds": 10}},
    ],
)
def test_correct_values_are_not_contradicted(design):
    assert contradicted(20, **design) == 0


@pytest.mark.parametrize(("folds", "least"), [(1, 1.0), (5, 0.7)])
def test_a_wrong_value_is_contradicted(folds, least):
    assert contradicted(20, folds=folds, error=0.05, stated={"folds": folds}) >= least


def test_zeros_that_pad_a_rounded_value_are_no_contradiction():
    """164 true positives and 152 true negatives give an MCC of 0.5810."""
    values = {"accuracy": "79.00%", "sensitivity": "82.00%", "specificity": "76.00%"}
    sizes = {"n": 400, "n_positive": 200, "folds": 1}
    assert audit(values | {"mcc": "0.5800"}, **sizes).verdict == "inconclusive"
    assert audit(values | {"mcc": "0.5800"}, **sizes, strict=True).verdict == "contradicted"
    assert audit(values | {"mcc": "0.6500"}, **sizes).verdict == "contradicted"


def test_stratified_folds_are_those_of_scikit_learn():
    y = np.repeat([0, 1, 2], [13, 29, 7])
    expected = [np.bincount(y[test]).tolist() for _, test in StratifiedKFold(5).split(y, y)]
    assert stratified_folds([13, 29, 7], 5).tolist() == expected


def test_the_integer_program_agrees_with_enumeration():
    folds, random, answers = np.array([[3, 5], [4, 5], [4, 5]]), np.random.default_rng(0), []
    correct = np.array(list(product(*(range(size + 1) for size in folds.ravel())))).reshape(
        -1, 3, 2
    )
    accuracy = (correct.sum(axis=2) / folds.sum(axis=1)).mean(axis=1)
    every = np.column_stack([(correct / folds).mean(axis=1), accuracy])
    for row in every[random.choice(len(every), 40)] + random.integers(2, size=(40, 3)) / 100:
        printed = [Printed.of(f"{value:.2f}") for value in row]
        fits = np.all((every >= [p.low for p in printed]) & (every <= [p.high for p in printed]), 1)
        values = dict(zip(("sensitivity", "specificity", "accuracy"), printed, strict=True))
        answers.append(solve_linear(values, folds, "positive"))
        assert (answers[-1] == "fits") == fits.any()
    assert {"fits", "none"} == set(answers)


@pytest.mark.parametrize("average", ["macro", "weighted"])
@pytest.mark.parametrize("n_classes", [2, 4])
def test_averages_over_the_classes(n_classes, average):
    random = np.random.default_rng(n_classes)
    y = random.binomial(n_classes - 1, 0.25, 3000)
    predicted = np.where(random.random(len(y)) < 0.7, y, random.integers(n_classes, size=len(y)))
    found = sk.precision_recall_fscore_support(y, predicted, average=average)
    values = dict(zip(("ppv", "sensitivity", "f1"), found, strict=False))
    values |= {"accuracy": sk.accuracy_score(y, predicted)}
    values |= {"balanced_accuracy": sk.balanced_accuracy_score(y, predicted)}
    classes = dict(enumerate(np.bincount(y).tolist()))
    assert audit(shown(values), classes=classes).verdict == "inconclusive"
    values["sensitivity"] -= 0.15
    assert audit(shown(values), classes=classes).verdict == "contradicted"


def test_ratios_and_kappa_are_checked():
    values = {"sensitivity": 0.8, "lr+": 8, "lr-": 2 / 9, "dor": 36, "kappa": 21 / 31, "fpr": 0.1}
    assert audit(shown(values), n=400, n_positive=100, folds=1).verdict == "inconclusive"
    for name in values:
        wrong = shown(values | {name: 1.05 * values[name]})
        assert audit(wrong, n=400, n_positive=100, folds=1).verdict == "contradicted"


@pytest.mark.parametrize("folds", [1, 5, 10])
def test_correct_regression_values_are_not_contradicted(folds):
    random = np.random.default_rng(folds)
    for _ in range(15):
        y, error = random.standard_t(5, size=(2, random.integers(100, 600)))
        predicted = random.uniform(0.7, 1) * y + random.uniform(0.2, 1) * error
        each = [
            [
                f(y[own], predicted[own])
                for f in (sk.mean_absolute_error, sk.root_mean_squared_error, sk.r2_score)
            ]
            + [pearsonr(y[own], predicted[own])[0]]
            for own in np.array_split(np.arange(len(y)), folds)
        ]
        values = dict(zip(("mae", "rmse", "r2", "pearson"), np.mean(each, axis=0), strict=True))
        claim = audit(
            shown(values), n=len(y), outcome_sd=f"{y.std():.3f}", folds=folds, strict=True
        )
        assert claim.verdict == "inconclusive"


@pytest.mark.parametrize(
    ("values", "keys"),
    [
        ({"mae": "0.52", "rmse": "0.48"}, {}),
        ({"r2": "0.80", "pearson": "0.70"}, {}),
        ({"r2": "0.50", "rmse": "0.30"}, {"outcome_sd": "1.00"}),
        ({"auroc": "0.91 (0.92-0.95)"}, {"n_positive": 200}),
        ({"accuracy": "97.5 ± 30.0"}, {"n_positive": 200}),
    ],
)
def test_impossible_values(values, keys):
    assert audit(values, n=1000, **keys).verdict == "contradicted"


@pytest.mark.parametrize(
    "text",
    ["0.91 (0.89-0.93)", "0.91 (95% CI 0.89 to 0.93)", "0·91 [0·89–0·93]", "91% (89, 93)",
     "0.91, 95% CI: 0.89−0.93", "91 (89%-93%)"],
)  # fmt: skip
def test_forms_of_an_interval(text):
    assert [part.value for part in printed_parts(text).values()] == [0.91, 0.89, 0.93]


def test_a_percent_sign_in_the_heading_and_an_interval_that_is_too_narrow():
    values = {"accuracy": "87.5 ± 1.4", "sensitivity": "80.0", "specificity": "90.0 (89.9-90.1)"}
    claim = audit(values, n=400, n_positive=100)
    assert claim.verdict == "inconclusive"
    assert "80 true positives and 270 true negatives" in claim.details[0]
    assert any("less than half as wide" in detail for detail in claim.details)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({}, "number of test rows"),
        ({"n": 100}, "need `n_positive` or `classes`"),
        ({"n": 100, "n_positive": 30, "folds": [[10, 30], [10, 30]]}, "must add up"),
    ],
)
def test_sizes_that_do_not_fit(keys, message):
    with pytest.raises(ValidationError, match=message):
        audit({"accuracy": "0.90"}, **keys)


def verdict(table, blocks=None, **claim):
    claims = {"c": {"kind": "value", "model": "good", **claim}}
    return run(table, claims=claims, **blocks or {}).records.claims[0].verdict


@pytest.mark.parametrize("subgroup", ["sex=F", "sex = f", {"sex": "F"}])
def test_a_value_in_a_subgroup(subgroup):
    table = variants().assign(sex=["F", "M"] * 200)
    women, men = (sk.roc_auc_score(own.label, own.good) for _, own in table.groupby("sex"))
    assert verdict(table, value=f"{100 * women:.1f} ± 2.0", subgroup=subgroup) == "supported"
    assert verdict(table, value=f"{men:.3f}", subgroup=subgroup) == "contradicted"
    assert verdict(table, value=f"{women:.3f}", subgroup="sex=X") == "not_assessable"


def test_a_value_may_be_a_mean_over_folds_or_truncated():
    table = variants().assign(fold=np.arange(400) % 5)
    mean = np.mean([sk.f1_score(own.label, own.good >= 0) for _, own in table.groupby("fold")])
    blocks = {"splits": {"s": {"given": "fold"}}, "threshold": 0, "metrics": ["f1"]}
    assert verdict(table, blocks, value=f"{mean:.5f}") == "supported"
    auroc = f"{sk.roc_auc_score(table.label, table.good):.12f}"
    truncated = next(auroc[:end] for end in range(4, 12) if auroc[end] >= "6")
    assert verdict(table, value=truncated) == "inconclusive"


@pytest.mark.parametrize("layout", ["rows", "two names"])
def test_leaderboards_in_other_layouts(tmp_path, layout):
    names = ["svm ecfp", "svm maccs", "knn ecfp"]
    wide = pd.DataFrame(np.random.default_rng(0).random((3, 6)), names, list("ABCDEF"))
    if layout == "rows":
        wide.assign(_Average=wide.mean(axis=1)).to_csv(tmp_path / "t.csv")
        keys = {"ignore": "_Average"}
    else:
        long = wide.stack().rename_axis(["name", "task"]).rename("score").reset_index()
        long[["learner", "input"]] = long.name.str.split(expand=True)
        long.to_csv(tmp_path / "t.csv", index=False)
        keys = {"task": "task", "model": ["learner", "input"], "response": "score"}
    board = {"kind": "benchmark", "path": str(tmp_path / "t.csv"), **keys}
    found = evalspec.run({"evalspec": 1, "experiments": {"b": board}}).records.effects
    assert {e.term: e.value for e in found} == pytest.approx(wide.mean(axis=1).to_dict())

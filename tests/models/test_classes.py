import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn import metrics

import evalspec
from tests.helpers import one, refusal, run, write_study

CLASSES = ["cytosol", "membrane", "nucleus"]
OUTCOME = {"outcome": {"column": "place", "kind": "multiclass"}, "id": "id"}
RISKS = {"m": {"column": "p_*", "output": "probability"}}


def table(n=600):
    random = np.random.default_rng(0)
    y = random.choice(3, n, p=[0.5, 0.35, 0.15])
    logits = 1.5 * np.eye(3)[y] + random.normal(size=(n, 3))
    rows = pd.DataFrame(softmax(logits, axis=1), columns=[f"p_{name}" for name in CLASSES])
    rows[[f"x_{name}" for name in CLASSES]] = 2 + logits + random.normal(size=(n, 1))
    names = np.array(CLASSES)
    return rows.assign(id=np.arange(n), place=names[y], call=names[logits.argmax(axis=1)])


def test_values_match_scikit_learn():
    rows = table()
    p = rows.filter(like="p_").to_numpy()
    expected = {
        "mcc": metrics.matthews_corrcoef(rows.place, rows.call),
        "auroc": metrics.roc_auc_score(rows.place, p, multi_class="ovr"),
        "f1": metrics.f1_score(rows.place, rows.call, average="macro"),
        "accuracy": metrics.accuracy_score(rows.place, rows.call),
        "balanced_accuracy": metrics.balanced_accuracy_score(rows.place, rows.call),
        "log_loss": metrics.log_loss(rows.place, p),
        "brier": np.square(p - pd.get_dummies(rows.place)).sum(axis=1).mean(),
    }
    logits = {"x": {"column": {name: f"x_{name}" for name in CLASSES[::-1]}, "output": "logit"}}
    results = run(rows, OUTCOME, models=RISKS | logits, metrics=list(expected))
    found = results.estimates
    for _, whole in found[found.subgroup.isna()].groupby("model"):
        assert dict(zip(whole.metric, whole.value, strict=True)) == pytest.approx(expected)
        assert ((whole.low < whole.value) & (whole.value < whole.high)).all()
    nucleus = one(found, model="m", metric="auroc", subgroup="class=nucleus")
    assert nucleus.value == pytest.approx(metrics.roc_auc_score(rows.place == "nucleus", p[:, 2]))
    matrix = metrics.confusion_matrix(rows.place, rows.call).tolist()
    assert results.records.confusions[0].counts == matrix


def test_a_call_of_a_class_that_no_row_has_is_wrong_and_warned_of():
    rows = table()
    rows.loc[:40, "call"] = "Golgi"
    results = run(
        rows,
        OUTCOME,
        models={"m": {"column": "call", "output": "label"}},
        baselines={"p": RISKS["m"]},
        inference={"test": "permutation"},
    )
    found = results.estimates[results.estimates.subgroup.isna()]
    assert one(found, model="m", metric="mcc").value == pytest.approx(
        metrics.matthews_corrcoef(rows.place, rows.call)
    )
    assert one(results.comparisons, metric="mcc").p < 0.05
    assert any('"Golgi"' in warning for warning in results.warnings)


def test_faulty_columns_are_refused():
    assert 'the class "nucleus"' in refusal(
        table().drop(columns="p_nucleus"), OUTCOME, models=RISKS
    )
    assert "sum to 1" in refusal(table().assign(p_nucleus=0.5), OUTCOME, models=RISKS)
    assert "a column for each class" in refusal(table(), OUTCOME, models={"m": {"column": "call"}})


def test_fitted_predictions_come_back_as_a_file(tmp_path):
    fitted = {"kind": "estimator", "estimator": "linear", "features": ["x_*"]}
    blocks = {
        "splits": {"cv": {"folds": 3}},
        "baselines": {"prior": {"kind": "constant"}},
        "metrics": ["mcc", "auroc", "ece", "log_loss"],
    }
    first = evalspec.run(
        write_study(
            tmp_path,
            table(),
            OUTCOME,
            models={"m": fitted | {"recalibrate": "temperature"}},
            **blocks,
        )
    )
    first.write(tmp_path / "out", pdf=False)
    file = {"kind": "predictions", "path": "out/rows/predictions/m.csv", "output": "probability"}
    again = evalspec.run(write_study(tmp_path, table(), OUTCOME, models={"m": file}, **blocks))
    before, after = (r.estimates[r.estimates.subgroup.isna()] for r in (first, again))
    assert (
        one(before, model="m", metric="auroc").value
        == one(after, model="m", metric="auroc").value
        > 0.8
    )
    assert (
        one(before, metric="log_loss before recalibration").value
        == one(after, model="m", metric="log_loss").value
    )
    assert one(after, model="prior", metric="auroc").value == 0.5
    assert "One-versus-rest performance" in (tmp_path / "out" / "report.html").read_text()

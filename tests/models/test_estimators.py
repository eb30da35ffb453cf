"""What the built-in models and users' own estimators are given and give back, on simulated data."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit, log_expit
from sklearn import linear_model
from sklearn.frozen import FrozenEstimator

import evalspec
from evalspec.models.baselines import group_risk
from evalspec.models.built_in import Glm, LogisticRegression
from tests.helpers import one, refusal, run, spec, variants, write_study

CV = {"cv": {"folds": 3}}
UNPENALISED = {"C": np.inf, "tol": 1e-8, "max_iter": 1000}


def with_rare_category(n_classes=2, separated=True):
    random = np.random.default_rng(0)
    x = np.column_stack([random.normal(size=300), np.arange(300) < 6])
    y = random.binomial(n_classes - 1, expit(x[:, 0] - 1))
    y[:6] = 0 if separated else np.arange(6) % n_classes
    return x, y


def test_a_separated_glm_maximises_firths_likelihood():
    x, y = with_rare_category()
    design = np.column_stack([x, np.ones(len(y))])

    def loss(beta):
        p = expit(design @ beta)
        penalty = np.linalg.slogdet(design.T * (p * (1 - p)) @ design)[1] / 2
        return -log_expit((2 * y - 1) * (design @ beta)).sum() - penalty

    # A redundant column, as one-hot encoding makes, changes nothing.
    redundant = np.column_stack([x, 1 - x[:, 1]])
    with pytest.warns(UserWarning, match="Firth"):
        fit = Glm(**UNPENALISED).fit(redundant, y)
    slope, rare, other = fit.fit_.coef_[0]
    assert [slope, rare - other] == pytest.approx(minimize(loss, np.zeros(3)).x[:2], abs=1e-4)
    assert fit.predict_proba(redundant)[:, 1].mean() == pytest.approx(y.mean())


def test_firths_fit_converges_under_complete_separation_of_many_rows():
    x = np.random.default_rng(0).normal(size=(30_000, 1))
    with pytest.warns(UserWarning, match="Firth"):
        fit = Glm(**UNPENALISED).fit(x, 1 * (x[:, 0] > 0))
    assert np.mean(fit.predict(x) == (x[:, 0] > 0)) > 0.999


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_only_separation_changes_a_glm(n_classes, form):
    x, y = with_rare_category(n_classes, separated=False)
    expected = linear_model.LogisticRegression(**UNPENALISED).fit(x, y).predict_proba(x)
    assert Glm(**UNPENALISED).fit(form(x), y).predict_proba(x) == pytest.approx(expected, abs=1e-6)
    x, y = with_rare_category(n_classes)
    with pytest.warns(UserWarning, match="separated"):
        assert Glm(**UNPENALISED).fit(form(x), y).predict_proba(x[:6]).min() > 1e-4


def test_the_penalty_of_a_logistic_regression_means_what_it_did():
    x, y = with_rare_category(separated=False)

    def loss(beta):
        linear = x @ beta[:2] + beta[2]
        return beta[:2] @ beta[:2] / 2 - 0.1 * log_expit((2 * y - 1) * linear).sum()

    ridge = LogisticRegression(C=0.1, tol=1e-8).fit(x, y).fit_.coef_[0]
    assert ridge == pytest.approx(minimize(loss, np.zeros(3)).x[:2], abs=1e-4)
    for lasso in ({"penalty": "l1"}, {"l1_ratio": 1}):
        assert (
            LogisticRegression(C=0.1, solver="liblinear", **lasso).fit(x, y).fit_.coef_[0, 1] == 0
        )


def test_the_group_mean_is_shrunk_by_the_ratio_of_variances():
    random = np.random.default_rng(0)
    group = np.repeat(np.arange(4000), 10)
    y = 1.0 * (random.random(len(group)) < random.beta(1, 3, 4000)[group])
    rows = np.arange(len(y))
    posterior = (np.bincount(group, y)[group] + 1) / (10 + 4)
    assert group_risk(y, group, rows, rows) == pytest.approx(posterior, abs=0.02)


def test_built_in_models_give_no_risk_of_0_or_1():
    table = variants(150).assign(label=lambda rows: 1 * (rows.good > 0))
    fitted = {"kind": "estimator", "features": "good", "tune": False}
    models = {
        "glm": fitted | {"estimator": "glm"},
        "forest": fitted | {"estimator": "random_forest", "params": {"n_estimators": 10}},
        "genes": {"kind": "group_mean", "by": "gene"},
    }
    found = run(table, models=models, splits=CV, metrics=["log_loss", "calibration_intercept"])
    assert found.estimates.value.notna().all()
    assert one(found.estimates, model="forest", metric="calibration_intercept").n == 150
    assert one(found.estimates, model="genes", metric="calibration_intercept").n == 150
    assert "Firth" in str(found.warnings)


def test_class_weight_names_the_labels_in_the_data():
    def sensitivity(labels, positive, weights):
        table = variants().assign(label=lambda rows: np.array(labels)[rows.label])
        model = {"kind": "estimator", "estimator": "glm", "features": "weak"}
        models = {"m": model | {"params": {"class_weight": weights}}}
        outcome = {"outcome": {"column": "label", "positive": positive}}
        found = run(table, outcome, models=models, splits=CV, metrics=["sensitivity"])
        return found.estimates.value[0]

    assert sensitivity([1, 0], 0, {0: 20}) == 1
    assert sensitivity([1, 2], 2, {1: 20}) == 0
    assert sensitivity(["no", "yes"], "yes", {"yes": 20}) == 1
    assert sensitivity(["no", "yes"], "yes", {0: 1, 1: 20}) == 1
    with pytest.raises(evalspec.EvalspecError, match="not a class of the outcome"):
        sensitivity([1, 2], 2, {0: 1, 1: 20})


class OnlyProbabilities:
    def fit(self, x, y):
        self.model = linear_model.LogisticRegression().fit(x, y)
        return self

    def predict_proba(self, x):
        return self.model.predict_proba(x)


class OneColumn(OnlyProbabilities):
    def predict_proba(self, x):
        return self.model.predict_proba(x)[:, 1]


class Reversed(OnlyProbabilities):
    classes_ = np.array([1, 0])

    def predict_proba(self, x):
        return self.model.predict_proba(x)[:, ::-1]


class Descent:
    """Each fit carries on from the present weights."""

    def __init__(self):
        self.weights = np.zeros(1)

    def fit(self, x, y):
        self.weights += x.T @ (y - self.predict_proba(x)) / len(y)
        return self

    def predict_proba(self, x):
        return expit(x @ self.weights)


def auroc_of(estimator):
    content = spec(models={"m": {"kind": "python", "features": "good"}}, splits=CV)
    return evalspec.run(content, data=variants(), models={"m": estimator}).estimates.value[0]


def test_any_form_of_predict_proba_is_read():
    expected = auroc_of(linear_model.LogisticRegression())
    for estimator in (OnlyProbabilities(), OneColumn(), Reversed(), Descent(), lambda: Descent()):
        assert auroc_of(estimator) == pytest.approx(expected)


def test_training_that_cannot_be_reset_is_refused():
    x, y = variants()[["good"]].to_numpy(), variants().label.to_numpy()
    resettable = linear_model.LogisticRegression(warm_start=True).fit(x, y)
    assert auroc_of(resettable) > 0.7
    for trained in (Descent().fit(x, y), OneColumn().fit(x, y), FrozenEstimator(resettable)):
        with pytest.raises(evalspec.EvalspecError, match="cannot be reset"):
            auroc_of(trained)
        with pytest.raises(evalspec.EvalspecError, match="cannot be reset"):
            auroc_of(lambda kept=trained: kept)


def test_what_a_constructor_prepares_is_not_training():
    prepared = Descent()
    prepared.losses_, prepared.coef_ = [], np.zeros(3)
    prepared.inner_ = linear_model.LogisticRegression()
    assert auroc_of(prepared) == auroc_of(Descent())
    prepared.inner_ = FrozenEstimator(prepared.inner_.fit([[0], [1]], [0, 1]))
    with pytest.raises(evalspec.EvalspecError, match="cannot be reset"):
        auroc_of(prepared)


def test_one_against_one_scores_are_not_taken_for_classes():
    table = variants().assign(label=lambda rows: pd.qcut(rows.effect, 3, labels=False))
    svm = {"kind": "estimator", "estimator": "sklearn.svm.SVC", "features": "good"}
    models = {"rest": svm, "pairs": svm | {"params": {"decision_function_shape": "ovo"}}}
    outcome = {"outcome": {"column": "label", "kind": "multiclass"}}
    found = run(table, outcome, models=models, splits=CV, metrics=["mcc"]).estimates
    rest, pairs = found[found.subgroup.isna()].value
    assert pairs == rest > 0.1


def test_an_unknown_penalty_is_refused():
    model = {"kind": "estimator", "estimator": "linear", "features": "good"}
    assert "l1, l2" in refusal(models={"m": model | {"params": {"penalty": "l3"}}}, splits=CV)


def test_each_factory_imports_its_own_neighbour(tmp_path):
    models = {"m": {"kind": "python", "factory": "model.py:make", "features": "good"}}
    for constant in (0, 1):
        (folder := tmp_path / str(constant)).mkdir()
        (folder / "beside.py").write_text(f"CLASS = {constant}")
        (folder / "model.py").write_text(
            "import beside\nfrom sklearn.dummy import DummyClassifier\n"
            "def make(): return DummyClassifier(strategy='constant', constant=beside.CLASS)"
        )
        path = write_study(folder, models=models, splits=CV, metrics=["sensitivity"])
        assert evalspec.run(path, allow_code=True).estimates.value[0] == constant

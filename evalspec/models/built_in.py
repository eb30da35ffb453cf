"""The built-in classifiers, where they depart from scikit-learn's. This is slow to import."""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn import ensemble, linear_model
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.class_weight import compute_sample_weight

from evalspec.core.arrays import Floats, Ints
from evalspec.core.weights import or_ones, times
from evalspec.models.firth import dense, fit_firth, is_separated
from evalspec.models.regression import BY_FIRTH, MAX_PARAMETERS, SEPARATED, solve_shortest
from evalspec.outcomes import Binary

# Rows times squared columns, which is the cost of one step of Firth's fit.
MAX_FIRTH_WORK = 1e9
_L1_RATIOS = {"l2": 0.0, "l1": 1.0}


@dataclass(repr=False, eq=False)
class LogisticRegression(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Its arguments mean the same under every version of scikit-learn, which renames them."""

    penalty: str | None = "auto"
    C: float = 1.0
    l1_ratio: float | None = None
    dual: bool = False
    tol: float = 1e-4
    fit_intercept: bool = True
    intercept_scaling: float = 1
    class_weight: Any = None
    random_state: int | None = None
    solver: str = "lbfgs"
    max_iter: int = 100
    # A single fit has no use for these.
    verbose: int = 0
    warm_start: bool = False
    n_jobs: int | None = None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def fit(self, x: Any, y: Ints, sample_weight: Floats | None = None) -> Self:
        self.fit_ = self._unfitted(y).fit(x, y, sample_weight=sample_weight)
        self.classes_ = self.fit_.classes_
        return self

    def predict(self, x: Any) -> Any:
        return self.fit_.predict(x)

    def predict_proba(self, x: Any) -> Any:
        return self.fit_.predict_proba(x)

    def _unfitted(self, y: Ints) -> Any:
        if self.penalty not in (None, "auto", "elasticnet", *_L1_RATIOS):
            raise ValueError("`penalty` must be l1, l2, elasticnet or none")
        ratio = _L1_RATIOS.get(str(self.penalty), self.l1_ratio or 0.0)
        c = np.inf if self.penalty is None else self.C
        model = linear_model.LogisticRegression()
        known = model.get_params()
        # Before 1.8, `penalty` defaults to l2 and overrides `l1_ratio`.
        if known.get("penalty") == "l2":
            penalty = {0.0: "l2", 1.0: "l1"}.get(ratio, "elasticnet")
            model.set_params(penalty=penalty, l1_ratio=ratio if 0 < ratio < 1 else None)
        else:
            model.set_params(l1_ratio=ratio)
        if "C" in known:
            model.set_params(C=c)
        else:
            # Its successor multiplies the penalty in an objective whose loss is a weighted mean.
            model.set_params(alpha=1 / (c * compute_sample_weight(self.class_weight, y).sum()))
        own = ("penalty", "C", "l1_ratio", "verbose", "warm_start", "n_jobs")
        return model.set_params(**{k: v for k, v in self.get_params().items() if k not in own})


class Glm(LogisticRegression):
    """Maximum likelihood, unless separation would drive predicted risks to 0 or 1."""

    def fit(self, x: Any, y: Ints, sample_weight: Floats | None = None) -> Self:
        if self._fitted_by_newton(x, y, sample_weight):
            return self
        with_ones = (sparse.hstack if sparse.issparse(x) else np.hstack)([x, np.ones((len(y), 1))])
        design = with_ones if self.fit_intercept else x
        design = sparse.csr_array(design) if sparse.issparse(x) else design
        super().fit(x, y, sample_weight)
        codes = np.searchsorted(self.classes_, y)
        penalised = self.penalty is not None and np.isfinite(self.C)
        if penalised or not is_separated(design, codes, self.predict_proba(x)):
            return self
        weights = times(compute_sample_weight(self.class_weight, y), sample_weight)
        if len(self.classes_) == 2 and len(y) * x.shape[1] ** 2 <= MAX_FIRTH_WORK:
            found = fit_firth(dense(x), codes.astype(np.float64), weights, self.fit_intercept)
            self.fit_.coef_[0], self.fit_.intercept_[0] = found
            remedy = BY_FIRTH
        else:
            self._fit_with_prior(x, codes, weights)
            remedy = "one pseudo-observation for each coefficient (Clogg et al. 1991)."
        warnings.warn(SEPARATED + remedy, stacklevel=1)
        return self

    def _fitted_by_newton(self, x: Any, y: Ints, sample_weight: Floats | None) -> bool:
        """It is quicker for few columns, and its convergence proves that nothing is separated."""
        usual = Glm(C=np.inf, tol=1e-8, max_iter=1000, random_state=self.random_state)
        if vars(self) != vars(usual) or sparse.issparse(x):
            return False
        if x.shape[1] > MAX_PARAMETERS or (y.min(), y.max()) != (0, 1):
            return False
        found = solve_shortest(x, Binary(y.astype(np.float64)), or_ones(sample_weight, len(y)))
        if found is not None:
            self.fit_ = linear_model.LogisticRegression()
            self.fit_.intercept_, self.fit_.coef_ = found[:1], found[None, 1:]
            self.fit_.classes_ = self.classes_ = np.arange(2)
        return found is not None

    def _fit_with_prior(self, x: Any, codes: Ints, weights: Floats) -> None:
        """Pseudo-observations are spread evenly over the rows, in the classes' proportions."""
        n, k = len(codes), len(self.classes_)
        n_coefficients = min(x.shape[1] + 1, n) * (k - 1)
        prior = np.bincount(codes, weights) / weights.sum() * n_coefficients / n
        each = prior[:, None] + weights * (codes == np.arange(k)[:, None])
        copies = (sparse.vstack if sparse.issparse(x) else np.vstack)([x] * k)
        self.fit_.set_params(class_weight=None)
        self.fit_.fit(copies, np.repeat(self.classes_, n), sample_weight=each.ravel())


class RandomForest(ensemble.RandomForestClassifier):  # type: ignore[misc]
    """One more tree votes for the training prevalence, so that no vote is unanimous."""

    def fit(self, x: Any, y: Ints, sample_weight: Floats | None = None) -> Self:
        super().fit(x, y, sample_weight)
        totals = np.bincount(np.searchsorted(self.classes_, y), sample_weight)
        self.prevalence_ = totals / totals.sum()
        return self

    def predict_proba(self, x: Any) -> Any:
        trees = len(self.estimators_)
        return (trees * super().predict_proba(x) + self.prevalence_) / (trees + 1)

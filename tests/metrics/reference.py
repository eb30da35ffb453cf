"""Each metric from scikit-learn, SciPy or statsmodels, or else straight from its definition."""

import warnings
from dataclasses import replace

import numpy as np
import statsmodels.api as sm
from scipy import stats
from scipy.special import expit, logit
from sklearn import metrics

from evalspec.metrics.registry import METRICS, find_metric

_WITH_ARGUMENTS = [
    *map(find_metric, ("partial_auroc@0.15", "recall@7", "precision@7", "ndcg@7")),
    *map(find_metric, ("enrichment@7", "enrichment@15%", "net_benefit@0.5")),
    find_metric("odds_ratio@30%"),
    *(find_metric(name).for_outcome("continuous") for name in ("ndcg@20%", "recall@20%")),
]
# tests/survival has the references for censored outcomes.
UNCENSORED = {kind: m for kind, m in METRICS.items() if m.outcomes != ("time_to_event",)}
_PLAIN = [
    *(
        replace(m, population_prevalence=0.02) if m.needs_population_prevalence else m
        for m in UNCENSORED.values()
        if not m.takes
    ),
    *_WITH_ARGUMENTS,
]
CASES = [
    *_PLAIN,
    *(replace(metric, prevalence=0.05) for metric in _PLAIN if metric.deployable),
    replace(METRICS["ece"], bins=4, binning="mass", variant="mass"),
]


def draw(metric, random, n, digits=1):
    y = random.normal(size=n).round(digits)
    y = y if metric.topic == "continuous" else (y > 0.3).astype(float)
    score = (y + random.normal(size=n)).round(digits)
    if metric.paired:
        return y, np.sign(score)
    forms = {"probability": expit(score - 1), "class": (score > 0.5).astype(float)}
    return y, forms.get(metric.reads, score)


def expected(metric, y, score):
    """NaN where it is undefined."""
    if not len(y):
        return np.nan
    weight = np.ones(len(y))
    needs_both = metric.prevalence or metric.kind in _NEED_BOTH_OUTCOMES
    if (needs_both and np.ptp(y) == 0) or (metric.kind in _NEED_SPREAD and np.ptp(score) == 0):
        return np.nan
    if metric.prevalence:
        weight = np.where(y, metric.prevalence / y.mean(), (1 - metric.prevalence) / (1 - y.mean()))
    with warnings.catch_warnings(action="ignore"):
        graded = metric.top_ranked and metric.topic == "continuous"
        value = (_GRADED if graded else _DEFINITIONS)[metric.kind](metric, y, score, weight)
    return value if np.isfinite(value) else np.nan


def _top(metric, y, score):
    """The expected positives in the top k, and k."""
    k = len(y) * metric.at / 100 if metric.in_percent else min(metric.at, len(y))
    above, through = (stats.rankdata(-score, method) for method in ("min", "max"))
    return np.sum(y * np.clip((k - above + 1) / (through - above + 1), 0, 1)), k


def _ndcg(metric, y, score, _):
    if not y.any() or len(y) == 1:
        return 1.0 if y.any() else np.nan
    return metrics.ndcg_score([y], [score], k=int(metric.at))


def _fit(y, x, offset=None):
    design = np.column_stack([np.ones(len(y)), *x])
    return sm.GLM(y, design, sm.families.Binomial(), offset=offset).fit(tol=1e-12).params[-1]


def _ece(metric, y, p, _):
    from sklearn.calibration import calibration_curve

    strategy = "uniform" if metric.binning == "width" else "quantile"
    observed, predicted = calibration_curve(y, p, n_bins=metric.bins, strategy=strategy)
    edges = np.linspace(0, 1, metric.bins + 1)[1:-1]
    sizes = np.bincount(
        np.searchsorted(edges if strategy == "uniform" else np.quantile(p, edges), p)
    )
    return np.average(np.abs(observed - predicted), weights=sizes[sizes > 0])


def _ici(_, y, p, __):
    smooth = sm.nonparametric.lowess(y, p, it=0, delta=0.01 * np.ptp(p), return_sorted=False)
    return np.abs(smooth - p).mean()


def _cohens_d(_, y, score, __):
    a, b = score[y == 1], score[y == 0]
    d = stats.ttest_ind(a, b).statistic * np.sqrt(1 / len(a) + 1 / len(b))
    return d if abs(d) < 1e6 else np.nan


def _recall(y, call, label):
    return metrics.recall_score(y, call, pos_label=label, zero_division=np.nan)


def _precision(y, call, weight, label):
    return metrics.precision_score(
        y, call, pos_label=label, sample_weight=weight, zero_division=np.nan
    )


def _odds(_, y, call, __):
    tn, fp, fn, tp = metrics.confusion_matrix(y, call, labels=[0, 1]).ravel()
    return tp * tn / (fp * fn)


def _graded_ndcg(metric, y, score, _):
    k = int(len(y) * (metric.at / 100))
    if not k or np.ptp(y) == 0:
        return np.nan
    return metrics.ndcg_score([(y - y.min()) / np.ptp(y)], [score], k=k)


def _graded_recall(metric, y, score, _):
    best, chosen = (own >= np.percentile(own, 100 - metric.at) - 1e-12 for own in (y, score))
    return chosen[best].mean() if np.ptp(y) and np.ptp(score) else np.nan


def liability(r2, k, p):
    t = stats.norm.isf(k)
    z = stats.norm.pdf(t)
    c = k * (1 - k) / z**2 * k * (1 - k) / (p * (1 - p))
    theta = z / k * (p - k) / (1 - k) * (z / k * (p - k) / (1 - k) - t)
    return c * r2 / (1 + c * theta * r2)


def polygenic(metric, y, score, _=None, covariates=()):
    base = [np.ones(len(y)), *covariates]
    if metric.takes:
        top = score >= np.percentile(score, 100 - metric.at) - 1e-12
        complete = len(set(zip(top, y, strict=True))) == 4
        return np.exp(_fit(y, [*covariates, 1.0 * top])) if complete else np.nan

    def r2(columns):
        if metric.kind == "nagelkerke_r2":
            fit = sm.GLM(y, np.column_stack(columns), sm.families.Binomial()).fit(tol=1e-12)
            cox_snell = 1 - np.exp((fit.deviance - fit.null_deviance) / len(y))
            return cox_snell / (1 - np.exp(-fit.null_deviance / len(y)))
        observed, k = (
            sm.OLS(y, np.column_stack(columns)).fit().rsquared,
            metric.population_prevalence,
        )
        return liability(observed, k, y.mean()) if k else observed

    return r2([*base, score]) - r2(base)


_GRADED = {"ndcg@": _graded_ndcg, "recall@": _graded_recall}
_POLYGENIC = ("incremental_r2", "nagelkerke_r2", "liability_r2", "odds_ratio@")
_DEFINITIONS = {
    **dict.fromkeys(_POLYGENIC, polygenic),
    "auroc": lambda m, y, s, w: metrics.roc_auc_score(y, s),
    "auprc": lambda m, y, s, w: metrics.average_precision_score(y, s, sample_weight=w),
    "partial_auroc@": lambda m, y, s, w: metrics.roc_auc_score(y, s, max_fpr=m.at),
    "recall@": lambda m, y, s, w: _top(m, y, s)[0] / y.sum(),
    "precision@": lambda m, y, s, w: np.divide(*_top(m, y, s)),
    "enrichment@": lambda m, y, s, w: np.divide(*_top(m, y, s)) / y.mean(),
    "ndcg@": _ndcg,
    "sensitivity": lambda m, y, s, w: _recall(y, s, 1),
    "specificity": lambda m, y, s, w: _recall(y, s, 0),
    "fpr": lambda m, y, s, w: 1 - _recall(y, s, 0),
    "micro_f1": lambda m, y, s, w: metrics.f1_score(y, s, average="micro"),
    "kappa": lambda m, y, s, w: metrics.cohen_kappa_score(y, s),
    "kendall": lambda m, y, s, w: stats.kendalltau(y, s)[0],
    "ppv": lambda m, y, s, w: _precision(y, s, w, 1),
    "npv": lambda m, y, s, w: _precision(y, s, w, 0),
    "f1": lambda m, y, s, w: metrics.f1_score(y, s, zero_division=np.nan),
    "mcc": lambda m, y, s, w: metrics.matthews_corrcoef(y, s),
    "accuracy": lambda m, y, s, w: metrics.accuracy_score(y, s),
    "balanced_accuracy": lambda m, y, s, w: metrics.balanced_accuracy_score(y, s),
    "odds_ratio": _odds,
    "lr_positive": lambda m, y, s, w: s[y == 1].mean() / s[y == 0].mean(),
    "lr_negative": lambda m, y, s, w: (1 - s[y == 1].mean()) / (1 - s[y == 0].mean()),
    "brier": lambda m, y, s, w: metrics.brier_score_loss(y, s, pos_label=1),
    "log_loss": lambda m, y, s, w: metrics.log_loss(y, s, labels=[0, 1]),
    "ece": _ece,
    "ici": _ici,
    "calibration_intercept": lambda m, y, s, w: _fit(y, [], logit(s)),
    "calibration_slope": lambda m, y, s, w: _fit(y, [logit(s)]),
    "oe_ratio": lambda m, y, s, w: y.sum() / s.sum(),
    "net_benefit@": lambda m, y, s, w: np.mean(w * (s >= m.at) * (y - (1 - y) * m.at / (1 - m.at))),
    "nri": lambda m, y, s, w: s[y == 1].mean() - s[y == 0].mean(),
    "nri_events": lambda m, y, s, w: s[y == 1].mean(),
    "nri_nonevents": lambda m, y, s, w: -s[y == 0].mean(),
    "cohens_d": _cohens_d,
    "odds_ratio_per_sd": lambda m, y, s, w: np.exp(_fit(y, [s / s.std(ddof=1)])),
    "spearman": lambda m, y, s, w: stats.spearmanr(y, s)[0],
    "pearson": lambda m, y, s, w: stats.pearsonr(y, s)[0],
    "r2": lambda m, y, s, w: metrics.r2_score(y, s),
    "rmse": lambda m, y, s, w: metrics.root_mean_squared_error(y, s),
    "mae": lambda m, y, s, w: metrics.mean_absolute_error(y, s),
}
_NEED_SPREAD = ("spearman", "kendall", "pearson", "calibration_slope", "odds_ratio_per_sd")
_NEED_SPREAD += _POLYGENIC
_NEED_BOTH_OUTCOMES = (
    *_NEED_SPREAD,
    *("auroc", "auprc", "partial_auroc@", "mcc", "balanced_accuracy", "calibration_intercept"),
    *("cohens_d", "r2", "kappa"),
)
SMOOTH = ["auroc", "auprc", "spearman", "pearson", "r2", "rmse", "mae"]

"""Simulated studies, each with one kind of leak planted or not."""

import numpy as np
import pandas as pd
from scipy.special import expit

import evalspec

N, GENES = 2000, 100
FITTED = {"kind": "estimator", "estimator": "glm", "features": ["score", "af"]}
BY_GENE = {"by": "gene", "folds": 3}


class Remembering:
    """Ignores what it is taught, as a pipeline with stored weights would."""

    def fit(self, features, y):
        return self

    def predict_proba(self, features):
        p = expit(features[:, 0])
        return np.column_stack([1 - p, p])

    def predict(self, features):
        return features[:, 0] > 0


def table(seed, gene_effect=0.0, signal_weight=1.5, af_weight=0.5, n=N):
    random = np.random.default_rng(seed)
    gene = random.choice(GENES, n, p=random.dirichlet(np.full(GENES, 2)))
    signal, af, prior = (
        random.normal(size=n),
        random.normal(size=n),
        random.normal(size=GENES)[gene],
    )
    risk = expit(signal_weight * signal + af_weight * af + gene_effect * prior - 0.8)
    return pd.DataFrame(
        {
            "id": np.arange(n),
            "gene": gene,
            "label": (random.random(n) < risk).astype(int),
            "score": signal + 0.5 * random.normal(size=n),
            "af": af,
            "prior": prior,
            "noise": random.normal(size=n),
            "day": random.integers(1000, size=n),
            "cited": random.integers(2, size=n),
        }
    )


def study(check, leak, seed):
    """The table, the spec's blocks, and estimators. The model is `m`."""
    rows, blocks, passed = table(seed), {"models": {"m": {"column": "score"}}}, {}
    fitted = {"models": {"m": FITTED}, "splits": {"genes": BY_GENE}}
    if check == "group_prior":
        rows = table(seed, gene_effect=1.0 * leak)
    if check == "within_group":
        rows = table(seed, gene_effect=2.0, signal_weight=1.0)
        rows["score"] += 2.0 * leak * rows["prior"]
    if check == "split_gap":
        rows = table(seed, gene_effect=2.0)
        rows["name"] = "g" + rows["gene"].astype(str)
        model = FITTED | {"features": ["score", "name"] if leak else ["score"]}
        blocks = {"models": {"m": model}, "splits": {"genes": BY_GENE, "random": {"folds": 3}}}
    if check == "single_feature":
        rows["af"] += 3.0 * leak * rows["label"]
        blocks = fitted
    if check in ("feature_baseline", "feature_ablation"):
        rows = table(seed, signal_weight=0.5, af_weight=2.0) if leak else rows
        blocks = fitted | {"leakage": [{"kind": check, "features": ["af"]}]}
    if check in ("temporal_drift", "label_sources"):
        worse = rows["day"] >= 500 if check == "temporal_drift" else rows["cited"] == 0
        rows["score"] += 1.5 * leak * worse * rows["noise"]
    if check == "shuffled_labels":
        model = {"kind": "python", "features": ["score", "af"]} if leak else FITTED
        blocks = fitted | {"models": {"m": model}, "leakage": [check]}
        passed = {"m": Remembering()} if leak else {}
    return rows, blocks, passed


def findings(rows, blocks, passed=None):
    content = {
        "evalspec": 1,
        "data": {"id": "id", "outcome": {"column": "label", "informed_flag": "cited"}},
        "axes": {"gene": {"column": "gene"}, "day": {"kind": "time", "column": "day"}},
        "metrics": ["auroc"],
        **blocks,
    }
    return evalspec.run(content, data=rows, models=passed or None, jobs=1).records.findings


CHECKS = (
    "group_prior", "within_group", "split_gap", "single_feature", "feature_baseline",
    "feature_ablation", "temporal_drift", "label_sources", "shuffled_labels",
)  # fmt: skip


def flag_rate(check, leak, runs):
    flags = 0
    for seed in range(runs):
        own = [f for f in findings(*study(check, leak, seed)) if f.check == check]
        assert any(f.status != "not_assessable" for f in own)
        flags += any(f.status == "flagged" for f in own)
    return flags / runs


def strict_failures(runs):
    """Of a sound study, in which genes do matter."""
    blocks = {
        "models": {"m": FITTED},
        "baselines": {"af": {"column": "af"}},
        "splits": {"genes": BY_GENE, "random": {"folds": 3}},
    }
    studies = (findings(table(seed, gene_effect=1.0), blocks) for seed in range(runs))
    return sum(any(f.fails_strict for f in found) for found in studies) / runs


if __name__ == "__main__":
    for name in CHECKS:
        runs = 100 if name == "shuffled_labels" else 300
        print(name, runs, flag_rate(name, False, runs), flag_rate(name, True, runs), flush=True)
    print("strict", strict_failures(300))

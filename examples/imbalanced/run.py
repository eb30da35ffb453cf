"""Rare positives, on simulated data: what accuracy hides, and what a threshold can promise.

python examples/imbalanced/run.py OUTPUT_FOLDER
"""

import sys

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification
from sklearn.model_selection import train_test_split

import evalspec


def simulate() -> pd.DataFrame:
    features, label = make_classification(
        20_000,
        30,
        n_informative=12,
        n_redundant=4,
        weights=[0.98],
        flip_y=0,
        class_sep=1.8,
        random_state=42,
    )
    table = pd.DataFrame(features).add_prefix("x").assign(label=label, side="train", benign=0)
    _, test = train_test_split(table.index, test_size=0.3, random_state=42, stratify=label)
    table.loc[test, "side"] = "test"
    return table


def study() -> evalspec.Results:
    estimator = "sklearn.linear_model.LogisticRegression"
    logistic = {"kind": "estimator", "estimator": estimator, "features": "x*", "scale": False}
    spec = {
        "evalspec": 1,
        "title": "Rare positives (simulated data)",
        "data": {"outcome": "label"},
        "splits": {"held_out": {"given": "side"}},
        "models": {
            "at_one_half": logistic | {"threshold": 0.5},
            "for_90_recall": logistic | {"threshold": {"sensitivity": 0.9}},
        },
        "baselines": {"all_benign": {"column": "benign", "threshold": 0.5}},
        "metrics": ["auprc", "auroc", "recall", "precision", "accuracy"],
    }
    return evalspec.run(spec, data=simulate())


def all_benign() -> pd.DataFrame:
    """Ten positives in a thousand rows, and a model that calls none."""
    return evalspec.estimate(
        np.arange(1000) < 10, np.zeros(1000), metrics=["accuracy", "recall", "precision"]
    )


if __name__ == "__main__":
    results = study()
    print(results.estimates.pivot_table("value", "metric", "model").round(3))
    print(all_benign()[["metric", "value", "chance", "note"]].to_string(index=False))
    for folder in sys.argv[1:2]:
        results.write(folder)

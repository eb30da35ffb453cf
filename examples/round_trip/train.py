"""Stands for your own training code: it reads the folds, and writes predictions and embeddings.

It never imports evalspec. The network is pretrained to mimic an earlier score, with no labels.
"""

from copy import deepcopy
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss
from sklearn.neural_network import MLPClassifier

HERE = Path(__file__).parent
WORK, IDS = HERE / "work", ["gene", "change"]

table = pd.read_csv(HERE.parent / "missense/variants.csv")
x = table[["conservation", "burial", "substitution"]].fillna(0).to_numpy()
y = (table.label == "Pathogenic").to_numpy()
folds = pd.read_csv(WORK / "rows/splits/new_genes.csv").merge(table[IDS].reset_index())


def network(seed: int, pretraining_epochs: int) -> MLPClassifier:
    # One step on two rows makes the weights, which are still as good as random.
    net = MLPClassifier((16, 8), learning_rate_init=0.01, random_state=seed, batch_size=2)
    net.partial_fit(x[:2], [False, True], classes=[False, True]).set_params(batch_size=200)
    for _ in range(pretraining_epochs):
        net.partial_fit(x, table.earlier_score > table.earlier_score.median())
    return net


def trained(net: MLPClassifier, train: np.ndarray, validation: np.ndarray) -> MLPClassifier:
    epochs = [deepcopy(net.partial_fit(x[train], y[train])) for _ in range(5)]
    return min(epochs, key=lambda net: log_loss(y[validation], net.predict_proba(x[validation])))


for regime, pretraining_epochs in (("fine_tuned", 5), ("scratch", 0)):
    parts = []
    for seed in range(3):
        for fold, rows in folds.groupby("fold"):
            train, validation, test = (
                rows["index"][rows.role == role].to_numpy()
                for role in ("train", "validation", "test")
            )
            risk = trained(network(seed, pretraining_epochs), train, validation).predict_proba(
                x[test]
            )
            parts.append(table.loc[test, IDS].assign(fold=fold, seed=seed, prediction=risk[:, 1]))
    pd.concat(parts).to_csv(WORK / f"{regime}.csv", index=False)

for name, pretraining_epochs in (("pretrained", 5), ("random", 0)):
    net, layers, active = network(0, pretraining_epochs), {}, x
    for number in range(2):
        active = np.maximum(active @ net.coefs_[number] + net.intercepts_[number], 0)
        layers[f"layer_{number + 1}"] = active
    np.savez(
        WORK / f"{name}.npz", **{column: table[column].to_numpy(str) for column in IDS}, **layers
    )

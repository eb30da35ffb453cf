"""Writes the simulated runs that specs/ablation.yaml analyses."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

random, folder = np.random.default_rng(0), Path(__file__).parent


def write(name, columns, settings, truth, noise):
    table = pd.DataFrame(product(*settings, range(3)), columns=[*columns, "seed"])
    table["auroc"] = (truth(table) + random.normal(0, noise, len(table))).round(4)
    table.to_csv(folder / f"simulated_{name}.csv", index=False)


write(
    "ablation",
    ["pretrained", "adapter", "augmented"],
    [("no", "yes")] * 3,
    lambda t: 0.7 + (t.pretrained == "yes") * (0.08 + 0.03 * (t.adapter == "yes")),
    0.008,
)
write(
    "sweep",
    ["rate", "dropout"],
    [(1e-5, 1e-4, 1e-3, 1e-2), (0, 0.1, 0.3)],
    lambda t: 0.81 - 0.01 * (np.log10(t.rate) + 3.5) ** 2,
    0.01,
)
write(
    "sizes",
    ["model", "labels"],
    [("pretrained", "scratch"), (100, 300, 1000, 3000, 10000)],
    lambda t: 0.9 - 1.2 * (t.labels * np.where(t.model == "pretrained", 8, 1)) ** -0.25,
    0.004,
)

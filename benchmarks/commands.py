"""Whole commands on simulated tables, each beside a plain script.

python -m benchmarks.commands
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from benchmarks.measure import python, row, seconds

MODELS = [f"m{k}" for k in range(10)]
BARE_ESTIMATES = """
import sys, pandas
from sklearn.metrics import average_precision_score, roc_auc_score
table = pandas.read_csv(sys.argv[1])
for model in table.filter(regex="^m"):
    roc_auc_score(table.label, table[model]), average_precision_score(table.label, table[model])
"""


def write_study(folder, n):
    random = np.random.default_rng(n)
    gene = random.integers(n // 50, size=n)
    label = (random.random(n) < random.beta(1, 3, n // 50)[gene]).astype(int)
    table = pd.DataFrame({"id": random.permutation(n), "gene": gene, "label": label})
    table = table.assign(**{m: (label + random.normal(size=n)).round(5) for m in MODELS})
    table.to_csv(folder / "table.csv", index=False)
    spec = {
        "evalspec": 1,
        "data": {"path": "table.csv", "id": "id", "outcome": "label"},
        "axes": {"gene": {"column": "gene"}},
        "models": {model: {"column": model} for model in MODELS},
    }
    (folder / "spec.yaml").write_text(yaml.safe_dump(spec))
    return folder / "spec.yaml"


def compare(name, ours, peer, theirs):
    mine = seconds(lambda: python("-m", "evalspec", *ours), 3)
    other = seconds(lambda: python("-c", *theirs), 3)
    row(name, f"{mine:.2f}", peer, f"{other:.2f}", f"{mine / other:.1f}×")


def main(folder):
    row("command", "s", "beside", "s", "ratio")
    row(*["---"] * 5)
    for n in (1_000, 100_000, 1_000_000):
        spec = write_study(folder, n)
        run = ["run", spec, "-o", folder / "out", "--no-pdf"]
        compare(
            f"`run --no-pdf`, {n:,} rows",
            run,
            "bare estimates",
            [BARE_ESTIMATES, folder / "table.csv"],
        )
    compare(f"`validate`, {n:,} rows", ["validate", spec], "`import pandas`", ["import pandas"])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))

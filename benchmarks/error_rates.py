"""The simulations behind docs/methods.md.

python -m benchmarks.error_rates
"""

from dataclasses import replace

import numpy as np
from sklearn.metrics import average_precision_score

from benchmarks.measure import row
from evalspec.metrics.folds import percentiles_within
from evalspec.metrics.table import METRICS
from tests.statistical.simulate import BINARY, rates, world_for

RUNS = 4000
GENES = (20, 50, 200)
HARD = replace(BINARY, log_odds=-2.5, skill=2.0, size_spread=1.2)


def coverage():
    cases = [(m.label, world_for(name), name, {}) for name, m in METRICS.items()]
    for name in ("auroc", "auprc", "spearman"):
        cases.append(
            (f"{METRICS[name].label}, within 5 folds", world_for(name), name, {"folds": 5})
        )
    cases += [(f"{METRICS[name].label}, hard case", HARD, name, {}) for name in ("auroc", "auprc")]
    cases += [
        ("auROC, `test: permutation`", BINARY, "auroc", {"test": "permutation", "resamples": 255}),
        ("auROC, `bootstrap`", BINARY, "auroc", {"method": "bootstrap"}),
        ("auROC, `delong`", BINARY, "auroc", {"method": "delong"}),
    ]
    row("coverage; false alarms (%)", *(f"{genes} genes" for genes in GENES))
    row(*["---"] * (len(GENES) + 1))
    for label, world, metric, settings in cases:
        found = (rates(world, metric, genes, RUNS, **settings) for genes in GENES)
        row(label, *(f"{100 * covered:.1f}; {100 * rejected:.1f}" for covered, rejected in found))


def auprc_over_folds():
    random, fold = np.random.default_rng(0), np.arange(3000) // 600
    row(
        "positives in 5 folds of 600 rows",
        "model",
        "all rows",
        "mean of folds",
        "pooled percentiles",
    )
    row(*["---"] * 5)
    for positives in ((6, 6, 6, 6, 6), (2, 4, 6, 8, 10)):
        y = np.concatenate([np.arange(600) < count for count in positives])
        for model, skill in (("weak", 1.2), ("strong", 2.5), ("perfect", 20)):
            found = [
                (
                    average_precision_score(y, score),
                    np.mean(
                        [average_precision_score(y[fold == k], score[fold == k]) for k in range(5)]
                    ),
                    average_precision_score(y, percentiles_within(score, fold)),
                )
                for score in random.normal(size=(500, 3000)) + skill * y
            ]
            row(
                ", ".join(map(str, positives)), model, *(f"{v:.2f}" for v in np.mean(found, axis=0))
            )


if __name__ == "__main__":
    coverage()
    print()
    auprc_over_folds()

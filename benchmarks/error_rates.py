"""The simulations behind docs/methods.md.

python -m benchmarks.error_rates
"""

from dataclasses import replace

import numpy as np
from sklearn.metrics import average_precision_score

from benchmarks.measure import row
from evalspec.metrics.counts import all_ones
from evalspec.metrics.folds import percentiles_within
from evalspec.metrics.statistic import prepare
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


def auprc_by_rule(y, score, fold):
    each = [average_precision_score(y[fold == k], score[fold == k]) for k in range(5)]
    discounted = prepare([METRICS["auprc"]], y, score, 0 * fold, fold)(all_ones(1))["auprc"][0]
    ranked = average_precision_score(y, percentiles_within(score, fold))
    return average_precision_score(y, score), np.mean(each), discounted, ranked


def auprc_over_folds():
    random = np.random.default_rng(0)
    rules = "all rows", "plain mean", "discounted mean", "pooled percentiles"
    row("positives in each fold", "model", *rules)
    row(*["---"] * 6)
    for size, positives in ((60, [12] * 5), (600, [6] * 5), (600, [2, 4, 6, 8, 10])):
        y = np.concatenate([np.arange(size) < count for count in positives]).astype(float)
        fold, design = np.arange(len(y)) // size, f"{', '.join(map(str, positives))} of {size}"
        for model, skill in (("noise", 0), ("weak", 1.2), ("strong", 2.5), ("perfect", 20)):
            scores = random.normal(size=(500, len(y))) + skill * y
            means = np.mean([auprc_by_rule(y, score, fold) for score in scores], axis=0)
            row(design, model, *(f"{mean:.3f}" for mean in means))


if __name__ == "__main__":
    coverage()
    print()
    auprc_over_folds()

"""The simulations behind docs/methods.md.

python -m benchmarks.error_rates
"""

from dataclasses import replace

import numpy as np
from scipy.stats import norm
from sklearn.metrics import average_precision_score

from benchmarks.measure import row
from evalspec.metrics.folds import on_one_scale
from tests.helpers import infer
from tests.statistical.simulate import (
    BINARY,
    EVERY_METRIC,
    OTHER_FORMS,
    gap_coverage,
    rates,
    threshold_alarms,
    world_for,
)

RUNS = 2000
GENES = (20, 50, 200)
HARD = replace(BINARY, log_odds=-2.5, skill=2.0, size_spread=1.2)


def heading(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))


def coverage():
    cases = [(metric.label, metric, {}) for metric in EVERY_METRIC + OTHER_FORMS]
    by_name = {metric.name: metric for metric in EVERY_METRIC}
    for metric in map(
        by_name.get, ("auroc", "auprc", "partial_auroc@0.1", "recall@100", "spearman")
    ):
        cases.append((f"{metric.label}, within 5 folds", metric, {"folds": 5}))
    cases += [
        ("auROC, `test: permutation`", by_name["auroc"], {"test": "permutation", "resamples": 255}),
        ("auROC, `bootstrap`", by_name["auroc"], {"method": "bootstrap"}),
        ("auROC, `delong`", by_name["auroc"], {"method": "delong"}),
    ]
    heading("coverage; false alarms (%)", *(f"{genes} genes" for genes in GENES), "50 genes, hard")
    for label, metric, settings in cases:
        designs = [(world_for(metric), genes) for genes in GENES] + [(HARD, 50)] * (
            not metric.continuous
        )
        found = (rates(world, metric, genes, RUNS, **settings) for world, genes in designs)
        row(
            label,
            *(f"{100 * covered:.1f}; {100 * rejected:.1f}" for covered, rejected in found),
            *[""] * metric.continuous,
        )


def fitted_thresholds():
    heading(
        "false alarms (%)",
        "chosen on",
        *(f"{genes} genes" for genes in GENES),
        "200, choice ignored",
    )
    for label, threshold, metric in (
        ("specificity at 90% sensitivity", {"sensitivity": 0.9}, "specificity"),
        ("sensitivity at 90% specificity", {"specificity": 0.9}, "sensitivity"),
        ("sensitivity at a PPV of 60%", {"ppv": 0.6}, "sensitivity"),
        ("sensitivity at Youden's threshold", "youden", "sensitivity"),
    ):
        for halved in (True, False):
            found = [threshold_alarms(BINARY, threshold, metric, g, 1000, halved) for g in GENES]
            found.append(threshold_alarms(BINARY, threshold, metric, 200, 1000, halved, False))
            row(
                label,
                "half the genes" if halved else "cross-fits",
                *(f"{100 * rate:.1f}" for rate in found),
            )


def rare_positives():
    heading("30 positives among", "true auPRC", "coverage (%)")
    random, grid = np.random.default_rng(0), np.linspace(-6, 12, 20_001)
    for n, skill in ((10_000, 1.2), (1_000_000, 1.2), (1_000_000, 2.0)):
        true, false = 30 * norm.sf(grid - skill), (n - 30) * norm.sf(grid)
        truth = np.trapezoid(norm.pdf(grid - skill) * true / (true + false), grid)
        y = np.arange(n) < 30
        found = [infer(y, [random.normal(size=n) + skill * y], "auprc")[0] for _ in range(300)]
        row(
            f"{n:,}",
            f"{truth:.2g}",
            f"{100 * np.mean([e.low <= truth <= e.high for e in found]):.1f}",
        )


def auprc_by_rule(y, score, fold):
    each = [average_precision_score(y[fold == k], score[fold == k]) for k in range(5)]
    ranked = average_precision_score(y, on_one_scale("percentiles", y, score, fold))
    ours = infer(y, [score], "auprc", 0 * fold, fold)[0].value
    return average_precision_score(y, score), np.mean(each), ranked, ours


def auprc_over_folds():
    random = np.random.default_rng(0)
    heading(
        "positives in each fold",
        "model",
        "all rows",
        "plain mean",
        "pooled percentiles",
        "evalspec",
    )
    for size, positives in ((60, [12] * 5), (600, [6] * 5), (600, [2, 4, 6, 8, 10])):
        y = np.concatenate([np.arange(size) < count for count in positives]).astype(float)
        fold, design = np.arange(len(y)) // size, f"{', '.join(map(str, positives))} of {size}"
        for model, skill in (("noise", 0), ("weak", 1.2), ("strong", 2.5), ("perfect", 20)):
            scores = random.normal(size=(500, len(y))) + skill * y
            means = np.mean([auprc_by_rule(y, score, fold) for score in scores], axis=0)
            row(design, model, *(f"{mean:.3f}" for mean in means))


if __name__ == "__main__":
    auprc_over_folds()
    fitted_thresholds()
    rare_positives()
    heading("subgroup's share of the rows", "coverage of its gap in auROC, 50 genes (%)")
    for share in (0.1, 0.7):
        row(f"{share:.0%}", f"{100 * gap_coverage(BINARY, 'auroc', 50, RUNS, share):.1f}")
    coverage()

"""Runs every check on a split."""

from collections.abc import Iterator
from dataclasses import replace

from evalspec.checks import (
    benchmark_selection,
    duplicates,
    feature_ablation,
    feature_baseline,
    feature_dates,
    group_prior,
    label_sources,
    related_rows,
    shuffled_labels,
    single_feature,
    split_gap,
    temporal_drift,
    training_cutoff,
    training_overlap,
    within_group,
)
from evalspec.checks.audit import Audit, Found

# Each is named after its file.
EXACT = (
    duplicates, related_rows, training_overlap, training_cutoff, feature_dates, label_sources,
    benchmark_selection,
)  # fmt: skip
STATISTICAL = (
    split_gap, group_prior, within_group, single_feature, feature_baseline, feature_ablation,
    temporal_drift, shuffled_labels,
)  # fmt: skip


def run_checks(audit: Audit) -> Iterator[Found]:
    for module in (*EXACT, *STATISTICAL):
        own = replace(audit, check=module.__name__.rpartition(".")[2])
        if module in STATISTICAL and audit.dataset.tracks:
            yield from own.lacking(
                "This check examines one outcome at a time. Choose one with `outcome.column`.",
                applicable=module in (split_gap, group_prior, within_group) and bool(audit.axes),
            )
        else:
            yield from module.check(own)

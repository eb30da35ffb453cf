"""Estimates and paired comparisons for one set of test rows."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from evalspec.core.messages import Message, advise, join_notes
from evalspec.inference.estimands import Estimand, Scope
from evalspec.inference.intervals import Side
from evalspec.inference.method import Replicates
from evalspec.inference.notes import why_infinite_loss
from evalspec.inference.optimism import correct, from_cross_validation
from evalspec.inference.resamples import Batch, SharedResamples
from evalspec.inference.rows import HeldOut
from evalspec.inference.sample import Settings
from evalspec.results.records import Comparison, Estimate

Estimates = tuple[list[Estimate], list[Comparison]]


def analyse(
    held_out: HeldOut,
    estimands: Sequence[Estimand],
    settings: Settings,
    scope: Scope,
    kept: dict[Estimand, list[Replicates]] | None = None,
) -> Estimates:
    """`kept` is filled with the draws behind each result: NaN, if it has no interval.

    Two fixed scores are compared pooled, whatever else is evaluated on the same folds.
    """
    pooled = [q for q in estimands if q.reference and held_out.all_fixed(q.models)]
    if refitted := [q for q in estimands if held_out.any_resampled(q.models)]:
        # Repeated observations add to the noise that such a metric sums, so it has no optimism.
        noisy = [q for q in refitted if q.metric.noise_floor]
        results = _estimate(
            held_out, [q for q in estimands if q not in noisy], settings, scope, kept
        )
        apparent = {q: results[q] for q in refitted if q in results}
        results |= (corrected := correct(held_out, apparent, settings))
        others = [q for q in refitted if q not in corrected]
        for q, own in _estimate(held_out.out_of_sample, others, settings, scope, kept).items():
            results[q] = from_cross_validation(q, own, apparent.get(q))
    elif held_out.fold is None or not pooled:
        results = _estimate(held_out, estimands, settings, scope, kept)
    else:
        apart = set(pooled)
        results = _estimate(
            held_out, [q for q in estimands if q not in apart], settings, scope, kept
        )
        results |= _estimate(held_out.pooled, pooled, settings, scope, kept)
    asked = list(dict.fromkeys(estimands))
    return (
        [Estimate(**results[q]) for q in asked if not q.reference],
        [
            Comparison(**results[q], reference=q.reference, in_family=q.in_family)
            for q in asked
            if q.reference
        ],
    )


def standard_errors(
    held_out: HeldOut, estimands: Sequence[Estimand], settings: Settings
) -> dict[Estimand, tuple[Estimate, float | None]]:
    """Each estimate with its standard error on the scale of its link, if that is known."""
    results = _estimate(held_out, estimands, settings, Scope(), None)
    return {q: (Estimate(**result), result.get("se")) for q, result in results.items()}


def _estimate(
    held_out: HeldOut,
    estimands: Sequence[Estimand],
    settings: Settings,
    scope: Scope,
    kept: dict[Estimand, list[Replicates]] | None,
) -> dict[Estimand, dict[str, Any]]:
    results: dict[Estimand, dict[str, Any]] = {}
    batches: dict[Batch, list[Estimand]] = defaultdict(list)
    for estimand in estimands:
        metric, method = estimand.metric, _method(estimand, held_out, settings)
        refusal = _refusal(estimand, held_out, method)
        results[estimand] = vars(scope) | {
            "model": estimand.model,
            "metric": metric.name,
            "aggregation": held_out.aggregation,
            "method": method,
            "note": refusal,
        }
        if not refusal:
            rows = held_out.select(metric, *estimand.models).rows
            top = metric.top_ranked
            batches[Batch(rows, metric.prediction_type, method, metric.paired, top)].append(
                estimand
            )
    for batch, asked in batches.items():
        shared = SharedResamples(held_out, batch, asked, settings)
        for estimand in asked:
            result = shared.compare if estimand.reference else shared.estimate
            results[estimand] |= result(estimand)
            if kept is not None:
                kept[estimand] = [_draws(side) for side in shared.sides(estimand)]
    return results


def _draws(side: Side) -> Replicates:
    found = side.replicates
    return (
        replace(found, draws=np.full_like(found.draws, np.nan))
        if side.support.why_no_interval
        else found
    )


def _method(estimand: Estimand, held_out: HeldOut, settings: Settings) -> str:
    metric, outputs = estimand.metric, held_out.outputs
    if metric.noise_floor:
        return "residual_bootstrap"
    chosen = any(model in outputs and outputs[model].choice for model in estimand.models)
    if estimand.reference and metric.prediction_type == "class" and chosen:
        return "threshold_bootstrap"
    # DeLong's variance exists for the auROC of two classes alone.
    outcome = held_out.outcome
    suits_delong = metric.for_outcome(outcome.kind).has_delong_variance and not outcome.score_names
    return "jackknife" if settings.method == "delong" and not suits_delong else settings.method


def _refusal(estimand: Estimand, held_out: HeldOut, method: str) -> str | None:
    metric = estimand.metric
    for model in estimand.models:
        if model not in held_out.outputs:
            return f"{model} has no predictions for this split."
    if lacking := join_notes(
        *(held_out.outputs[m].lacks.get(metric.prediction_type) for m in estimand.models)
    ):
        return lacking
    adjusted_for = {held_out.adjusted_for.get(model) for model in estimand.models}
    if metric.takes_covariates and len(adjusted_for) > 1:
        return Message(
            "The models were not compared on this measure, because they are adjusted for different "
            "covariates.",
            advise("Give both the same `adjust`."),
        )
    if metric.can_be_infinite:
        y, seeds = (
            held_out.y[held_out.tested],
            (
                (model, held_out.output(seed).by_type[metric.prediction_type][held_out.tested])
                for model in estimand.models
                for seed in held_out.seeds_of(model)
            ),
        )
        if infinite := next(filter(None, (why_infinite_loss(m, y, x) for m, x in seeds)), None):
            return infinite
    by_fits = metric.needs_variation and _has_shared_folds(held_out)
    if by_fits and any(held_out.constant_in_folds(model) for model in estimand.models):
        return "The metric is undefined, because the prediction is constant within each fold."
    if method == "threshold_bootstrap" and metric.within:
        return "Within groups, models are compared only at thresholds that the spec fixes."
    if held_out.select(metric, *estimand.models).n:
        return None
    if metric.within:
        return f"The metric is undefined in every {metric.within} with enough scored observations."
    return (
        "The metric is undefined, because no test observation is scored by "
        f"{'both models' if estimand.reference else 'the model'}."
    )


def _has_shared_folds(held_out: HeldOut) -> bool:
    """Under leave-one-out cross-validation, every model is constant within each fold."""
    fold = held_out.fold
    return fold is not None and np.bincount(fold[held_out.tested]).max(initial=0) > 1

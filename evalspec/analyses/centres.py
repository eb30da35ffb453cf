"""Meta-analyses of performance over centres: pooled subgroups, and groups left out in turn."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import isfinite, log
from typing import Any

import numpy as np
from scipy.special import ndtri

from evalspec.analyses.subgroups import partition
from evalspec.axes.subgroups import NO_VALUE
from evalspec.core import weights
from evalspec.core.arrays import Floats
from evalspec.core.messages import join_notes
from evalspec.core.prose import count
from evalspec.inference.analysis import standard_errors
from evalspec.inference.delong import DeLong
from evalspec.inference.estimands import Estimand, Scope
from evalspec.inference.links import link_of
from evalspec.inference.meta_analysis import (
    are_sparse,
    are_too_sparse,
    poisson_working_values,
    random_effects,
    wide_prediction_interval,
)
from evalspec.inference.rows import HeldOut
from evalspec.inference.sample import FEW_DELETIONS, Sample, Settings
from evalspec.inference.support import find_support
from evalspec.metrics.metric import Metric
from evalspec.metrics.variances import variance_formula
from evalspec.plan.groupings import centres_of
from evalspec.plan.plan import TaskPlan
from evalspec.results.pooled import Centre, MetaAnalysis

_ESTIMATED = ("value", "variance", "observed", "expected")


def estimate_centres(
    task: TaskPlan, held_out: HeldOut, estimands: Sequence[Estimand], scope: Scope
) -> Iterator[Centre]:
    """Centres that are too small to be shown still count, as they do in the overall results."""
    settings = replace(task.settings, max_deletions=FEW_DELETIONS)
    # Noise inflates the ECE most in the smallest centres, which would look like heterogeneity.
    asked = [q for q in estimands if not q.reference and not q.metric.noise_floor]
    for grouping in centres_of(task, scope.split):
        groups = partition(task, grouping, held_out, settings)
        fixed = [q for q in asked if held_out.all_fixed(q.models)]
        fitted = [q for q in asked if q not in fixed]
        for name, rows in groups.rows.items():
            by, level = grouping.describe(name)
            place = vars(scope.in_subgroup(name, by, level))
            for whole, some in ((groups.whole.pooled, fixed), (groups.whole, fitted)):
                if len(rows) and some:
                    for fields in _estimates(replace(whole, tested=rows), some, settings):
                        # Observations with no value come from unknown centres.
                        unknown = dict.fromkeys(_ESTIMATED * (level == NO_VALUE))
                        yield Centre(**place, **fields | unknown)


def _estimates(
    part: HeldOut, asked: Sequence[Estimand], settings: Settings
) -> Iterator[dict[str, Any]]:
    for estimand, (found, se) in standard_errors(part, asked, settings).items():
        link, value = link_of(estimand.metric), found.value
        fields = found.model_dump(include={"model", "metric", "n", "n_positive"})
        if value is not None and link.lowest < value < link.highest:
            usual = _usual_variance(part, estimand, value, settings)
            if se is None and found.low is not None and found.high is not None:
                # An exact interval has no standard error of its own.
                se = (
                    (found.high - found.low)
                    * link.slope(value)
                    / (2 * ndtri((1 + settings.level) / 2))
                )
            variance = (se or 0.0) ** 2 if usual is None else usual * link.slope(value) ** 2
            if isfinite(variance) and variance > 0:
                fields |= {"value": link.forward(value), "variance": variance}
                fields["resampled"] = usual is None
        elif value is not None and found.low is not None and estimand.metric.is_proportion:
            fields |= _corrected_proportion(part, estimand, value)
        if value is not None and estimand.metric.is_risk_ratio:
            fields |= _events(part, estimand, value)
        yield fields


def _evaluated(part: HeldOut, estimand: Estimand) -> tuple[Sample, Floats]:
    metric, model = estimand.metric, estimand.model
    rows = part.positions(part.select(metric, model).rows)
    return part.sample(rows), part.values(model, metric.prediction_type, rows)


def _corrected_proportion(part: HeldOut, estimand: Estimand, value: float) -> dict[str, Any]:
    """Adds a half to both counts of a proportion that is 0 or 1.

    A sensitivity of 1 is common in a small centre, and to leave those out would lower the mean.
    """
    sample, score = _evaluated(part, estimand)
    n = find_support(sample, estimand.metric, score).n_effective
    hits, misses = n * value + 0.5, n * (1 - value) + 0.5
    return {"value": log(hits / misses), "variance": 1 / hits + 1 / misses, "corrected": True}


def _events(part: HeldOut, estimand: Estimand, ratio: float) -> dict[str, float]:
    sample, risk = _evaluated(part, estimand)
    # No event is no evidence, if nobody was followed to the horizon.
    if not ratio and not sample.outcome.reaches_horizon:
        return {}
    expected = len(risk) * weights.mean(risk, sample.weight)
    return {"observed": ratio * expected, "expected": expected}


def _sparse_counts(centres: Sequence[Centre]) -> Floats | None:
    """The observed and expected events of the centres that have them, if the events are few.

    They are scaled to have the variance of Poisson counts, which allows for common outcomes,
    clusters, weights and censoring.
    """
    counts = np.array([(own.observed, own.expected) for own in centres if own.expected]).T
    if not counts.size or counts.shape[1] < 2 or not counts[0].any():
        return None
    known = [(own.observed, own.variance) for own in centres if own.observed and own.variance]
    if known:
        counts *= sum(n for n, _ in known) / sum(n * n * variance for n, variance in known)
    return counts if are_sparse(counts[0]) else None


def _usual_variance(
    part: HeldOut, estimand: Estimand, value: float, settings: Settings
) -> float | None:
    """By the formula that published meta-analyses use, where there is one and it holds.

    It needs independent observations, scored by one fit. In a small centre it is steadier than a
    resampled variance.
    """
    metric, model = estimand.metric, estimand.model
    rows = part.positions(part.select(metric, model).rows)
    sample, versions = part.sample(rows), part.versions(model, rows)
    one_fit = versions.n_folds == len(versions.seeds) == 1 and not versions.halved
    independent = sample.clusters_are_rows and part.clustering.one_way
    if not (one_fit and independent) or metric.within or metric.prevalence:
        return None
    score = part.values(model, metric.prediction_type, rows)
    if sample.weight is not None or score.ndim > 1:
        return None
    if metric.for_outcome(sample.outcome.kind).has_delong_variance:
        method = DeLong(sample, settings)
        draws = method.replicate({model: score}, [metric])[model, metric].draws
        return method.spread(draws)[0] ** 2
    formula = variance_formula(metric, sample.outcome)
    return formula(sample.y, score, value) if formula else None


def meta_analyses(task: TaskPlan, centres: Sequence[Centre]) -> Iterator[MetaAnalysis]:
    alike: dict[tuple[object, ...], list[Centre]] = defaultdict(list)
    for own in centres:
        alike[own.split, own.horizon, own.subgroup_by, own.model, own.metric].append(own)
    metrics = {metric.name: metric for metric in task.metrics}
    for some in alike.values():
        yield _meta_analysis(some, metrics[some[0].metric], task.settings.level)


def _meta_analysis(centres: Sequence[Centre], metric: Metric, level: float) -> MetaAnalysis:
    counts = _sparse_counts(centres)
    used = [own for own in centres if (own.variance if counts is None else own.expected)]
    left_out, link = len(centres) - len(used), link_of(metric)
    fields = centres[0].model_dump(include={"task", "split", "model", "metric", "horizon"}) | {
        "by": centres[0].subgroup_by,
        "k": len(used),
        "n_left_out": left_out,
        "n": sum(own.n for own in used),
        "scale": metric.link,
        "poisson": counts is not None,
        "resampled": any(own.resampled for own in used),
    }
    notes = [
        f"Of {count(len(centres), 'group')}, {left_out:,} {'was' if left_out == 1 else 'were'} "
        "left out for lack of an estimate with a standard error."
    ] * bool(left_out)
    if corrected := sum(own.corrected for own in used):
        fields["n_corrected"] = corrected
        notes.append(
            f"In {count(corrected, 'group')} with a count of 0, 0.5 was added to the counts."
        )
    if len(used) < 2:
        notes.append("A meta-analysis needs estimates from at least two groups.")
        return MetaAnalysis(**fields, note=join_notes(*notes))
    events = [
        min(own.n_positive, own.n - own.n_positive) for own in centres if own.n_positive is not None
    ]
    if counts is None and events and are_too_sparse(np.array(events)):
        why = (
            f"No pooled estimate is given, because with a mean of {np.mean(events):.1f} events or "
            "non-events in a group it would be biased. Merge the groups into larger ones."
        )
        return MetaAnalysis(**fields | {"n_corrected": 0}, note=why)
    if counts is None:
        values, variances = np.array([(own.value, own.variance) for own in used]).T
    else:
        values, variances = poisson_working_values(*counts)
        notes.append("The groups had few events, so a Poisson random-effects model was used.")
    fit = random_effects(values, variances)
    intervals = {"": fit.confidence_interval(level)}
    if (usual := fit.prediction_interval(level)) is not None:
        both = np.append(usual, wide_prediction_interval(values, variances, level))
        intervals |= {"prediction_": usual, "wide_prediction_": np.array([both.min(), both.max()])}
    for prefix, limits in intervals.items():
        with np.errstate(over="ignore"):
            ends = np.clip(link.back(limits), link.lowest, link.highest)
        if np.isfinite(ends).all():
            fields |= zip((f"{prefix}low", f"{prefix}high"), map(float, ends), strict=True)
    if fit.k == 2:
        notes.append("A prediction interval needs estimates from at least three groups.")
    note = join_notes(*notes)
    return MetaAnalysis(**fields, value=link.back(fit.mean), tau2=fit.tau2, i2=fit.i2, note=note)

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
from evalspec.core.prose import count
from evalspec.inference.analysis import standard_errors
from evalspec.inference.delong import DeLong
from evalspec.inference.estimands import Estimand, Scope
from evalspec.inference.links import link_of
from evalspec.inference.meta_analysis import random_effects, wide_prediction_interval
from evalspec.inference.rows import HeldOut
from evalspec.inference.sample import FEW_DELETIONS, Sample, Settings
from evalspec.inference.support import find_support
from evalspec.metrics.metric import Metric
from evalspec.metrics.variances import variance_formula
from evalspec.plan.groupings import centres_of
from evalspec.plan.plan import TaskPlan
from evalspec.results.pooled import Centre, MetaAnalysis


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
                        unknown = {"value": None, "variance": None} if level == NO_VALUE else {}
                        yield Centre(**place, **fields | unknown)


def _estimates(
    part: HeldOut, asked: Sequence[Estimand], settings: Settings
) -> Iterator[dict[str, Any]]:
    for estimand, (found, se) in standard_errors(part, asked, settings).items():
        link, value = link_of(estimand.metric), found.value
        fields = found.model_dump(include={"model", "metric", "n"})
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
        elif value == 0 and estimand.metric.is_risk_ratio:
            fields |= _corrected_risk_ratio(part, estimand)
        yield fields


def _evaluated(part: HeldOut, estimand: Estimand) -> tuple[Sample, Floats]:
    metric, model = estimand.metric, estimand.model
    rows = part.positions(part.select(metric, model).rows)
    return part.sample(rows), part.values(model, metric.view, rows)


def _corrected_proportion(part: HeldOut, estimand: Estimand, value: float) -> dict[str, Any]:
    """Adds a half to both counts of a proportion that is 0 or 1.

    A sensitivity of 1 is common in a small centre, and to leave those out would lower the mean.
    """
    sample, score = _evaluated(part, estimand)
    n = find_support(sample, estimand.metric, score).n_effective
    hits, misses = n * value + 0.5, n * (1 - value) + 0.5
    return {"value": log(hits / misses), "variance": 1 / hits + 1 / misses, "corrected": True}


def _corrected_risk_ratio(part: HeldOut, estimand: Estimand) -> dict[str, Any]:
    """Adds a half to the observed and the expected number of events, where none was observed.

    To leave such a centre out would hide the strongest evidence that risks are overestimated.
    """
    sample, risk = _evaluated(part, estimand)
    if (follow_up := sample.outcome.follow_up) is not None:
        # No event could have been seen after censoring, so only complete follow-up is counted.
        risk = risk * (follow_up.time >= follow_up.horizon)
    expected = sample.n_effective * weights.mean(risk, sample.weight)
    return {"value": log(0.5 / (expected + 0.5)), "variance": 1 / 0.5, "corrected": True}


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
    score = part.values(model, metric.view, rows)
    if sample.weight is not None or sample.outcome.follow_up is not None or score.ndim > 1:
        return None
    if metric.has_delong_variance:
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
    used = [own for own in centres if own.variance is not None]
    left_out, link = len(centres) - len(used), link_of(metric)
    fields = centres[0].model_dump(include={"task", "split", "model", "metric", "horizon"}) | {
        "by": centres[0].subgroup_by,
        "k": len(used),
        "n_left_out": left_out,
        "n": sum(own.n for own in used),
        "scale": metric.link,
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
        return MetaAnalysis(**fields, note=" ".join(notes))
    values, variances = np.array([(own.value, own.variance) for own in used]).T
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
    note = " ".join(notes) or None
    return MetaAnalysis(**fields, value=link.back(fit.mean), tau2=fit.tau2, i2=fit.i2, note=note)

"""A metric's record in the results, which holds all that the report needs to know about it."""

from typing import Any, Literal

from evalspec.core.prose import listing
from evalspec.metrics.builtin import ADJUSTED_EFFECTS
from evalspec.metrics.metric import Metric
from evalspec.metrics.registry import built_in
from evalspec.results.summaries import MetricSummary

_CATEGORY_FREE_NRI = "Pencina, D'Agostino and Steyerberg 2011"
_ON_COMPETING_RISKS = (
    "Fine and Gray 1999", "van Geloven et al. 2022", "Wolbers et al. 2009", "Wolbers et al. 2014",
)  # fmt: skip


def summarise(metric: Metric, has_competing_risks: bool = False) -> MetricSummary:
    unused = () if has_competing_risks else _ON_COMPETING_RISKS
    source = "; ".join(work for work in metric.source.split("; ") if work not in unused)
    details, category_free = [metric.formula], metric.paired and not metric.cuts
    if "bins" in metric.options:
        details.append(f"in {metric.bins} bins of equal {metric.binning}")
    if metric.paired:
        cuts = listing(f"{cut:g}" for cut in metric.cuts)
        details.append(f"across a risk of {cuts}" if cuts else "by any amount")
    if metric.within:
        weighted = "unweighted" if metric.weights == "equal" else f"weighted by {metric.weights}"
        least = f" of {metric.min_rows} observations or more" if metric.min_rows > 1 else ""
        details.append(f"the {weighted} mean over groups{least}")
        details += (f"then the unweighted mean over each {level}" for level in metric.outer)
    if metric.population_prevalence:
        details.append(f"for a population prevalence of {metric.population_prevalence:g}")
    if metric.prevalence:
        details.append(f"with non-events weighted to a prevalence of {metric.prevalence:g}")
    return MetricSummary(
        name=metric.name,
        label=f"Category-free {metric.label}" if category_free else metric.label,
        topic=metric.topic,
        best=metric.best,
        paired=metric.paired,
        form=_form(metric),
        definition="; ".join(details),
        source=_CATEGORY_FREE_NRI if category_free else source,
        **_properties(metric, metric.name),
    )


def completed(stored: MetricSummary) -> MetricSummary:
    """Results from version 0.1.0 lack the properties, but they hold only built-in metrics."""
    metric = None if "fold_rule" in stored.model_fields_set else built_in(stored.name)
    return stored.model_copy(update=_properties(metric, stored.name)) if metric else stored


def _properties(metric: Metric, name: str) -> dict[str, Any]:
    # Another form of a metric, such as its mean over groups, is explained by its own name.
    plain = name == metric.stem
    return {
        "fold_rule": metric.fold_rule,
        "argument": metric.takes,
        "is_proportion": plain and metric.is_proportion,
        "joint": metric.joint,
        "excludes_certain_risks": metric.excludes_certain_risks,
        "chance_is_prevalence": plain and metric.small_sample_bias,
        "spans_follow_up": metric.among == "events",
        "expansion": metric.expansion * plain,
        "takes_covariates": metric.takes_covariates,
        "population_prevalence": metric.population_prevalence,
        "table_note": metric.table_note,
        "deviations": metric.deviations if plain else None,
    }


def _form(metric: Metric) -> Literal["listed", "deployed", "uncalibrated", "adjusted"]:
    if metric in ADJUSTED_EFFECTS.values():
        return "adjusted"
    return "deployed" if metric.prevalence else "uncalibrated" if metric.uncalibrated else "listed"

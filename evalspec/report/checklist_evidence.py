"""What the report itself holds of each checklist item. An item counts only if all tasks meet it."""

from collections.abc import Iterator
from typing import NamedTuple

from evalspec.report import development
from evalspec.report.centres import pooled_parts
from evalspec.report.study import StudyView
from evalspec.report.view import TaskView


class Evidence(NamedTuple):
    # The anchors of the sections that hold it.
    places: tuple[str, ...]
    # What the item asks for beyond that. It completes "The authors should add ...".
    lacking: str = ""


def evidence(study: StudyView) -> dict[str, Evidence]:
    """By the item's key."""
    by_task = [dict(_of_task(view)) for view in study.views]
    return {
        key: max((own[key] for own in by_task), key=lambda found: len(found.lacking))
        for key in (by_task[0] if by_task else ())
        if all(key in own for own in by_task)
    }


def _of_task(view: TaskView) -> Iterator[tuple[str, Evidence]]:
    table = view.task.characteristics
    # An equation is given in full, so it leaves nothing to report about a model fitted beside it.
    kinds = {view.entry(model.name).get("kind") for model in view.leads}
    fitted_here = kinds - {"equation"} == {"estimator"}
    trained = any(model.fitted for model in view.leads)
    described = any(v.name != "Outcome" and (v.levels or v.quartiles) for v in table.variables)

    lacking = "how missing predictors were handled when the predictions were made"
    lacking = "" if fitted_here else lacking
    if view.task.imputation:
        lacking = "the imputation model, its variables and its assumptions"
    yield "missing_data", Evidence(("data", "methods"), lacking)
    yield "measures", Evidence(("methods",), "why these measures were chosen")
    yield "flow", Evidence(("data",))
    if view.task.follow_up:
        lacking = "how the event was defined and assessed, and when follow-up began"
        yield "outcome", Evidence(("data", "methods"), lacking)
    if view.task.weights:
        lacking = "the sources of the data, the sampling design, and how the weights were derived"
        yield "data_sources", Evidence(("data", "methods"), lacking)
        if view.outcome.has_risks:
            lacking = "any method for class imbalance other than the sampling weights"
            yield "class_imbalance", Evidence(("data", "methods"), lacking)
    yield "evaluation_method", Evidence(("splits", "methods"))
    lacking = "the limitations of the data sources and of the study design"
    yield "limitations", Evidence(("limitations",), lacking)
    lacking = "the number of events in each training and tuning set"
    yield (
        "counts",
        Evidence(("data", "splits"), lacking * (trained and view.outcome.has_risks)),
    )
    if view.is_split:
        yield "splits", Evidence(("splits", "methods"))
    if fitted_here:
        lacking = "any transformation made before the data were analysed"
        yield "encoding", Evidence(("models", "methods"), lacking)
        yield "algorithm", Evidence(("models", "methods"), "why this type of model was chosen")
        yield "predictions", Evidence(("models", "methods"))
        yield "configuration", Evidence(("provenance",), "where the fitted models can be obtained")
    yield from _of_equations(view)
    if fitted_here and described and table.grouped_by == "role":
        yield "training_comparison", Evidence(("data",))
    if described:
        rest = " and treatments" if view.task.follow_up else ", treatments and follow-up"
        lacking = f"any key dates, demographics{rest} that the table omits"
        yield "characteristics", Evidence(("data",), lacking)
    if any(found.thresholds for found in view.confusions):
        yield "output", Evidence(("models", "methods"), "the rationale for the threshold")
    if view.recalibrations:
        yield "updating", Evidence(("calibration", "methods"))
        primary = [r for r in view.recalibrations if r.split == view.task.splits[0].name]
        finals = {final.model for final in view.final_models if final.estimation == "recalibration"}
        stated = primary and all(
            r.model in finals or (r.slope is not None and view.is_fixed(r.model)) for r in primary
        )
        lacking = "the updated model's coefficients" * (not stated)
        yield (
            "updating_results",
            Evidence(("calibration", *["development"] * bool(finals)), lacking),
        )
    if _by_cluster(view):
        yield "clusters", Evidence(("subgroups", "methods"))
        yield "heterogeneity", Evidence(("subgroups",))
    if any(view.overlap_of(f) == "relative" and f.value is not None for f in view.findings):
        yield "redundancy", Evidence(("splits", "leakage"))
    if any(found.difference is not None for found in view.comparisons):
        yield "comparison", Evidence(("comparisons",))
    split = view.task.splits[0]
    estimates = (view.find(split, m.name, own.name) for m in view.leads for own in view.listed)
    with_limits = [found is not None and found.low is not None for found in estimates]
    if any(with_limits):
        lacking = "confidence intervals for the estimates that have none" * (not all(with_limits))
        yield "performance", Evidence(("performance", "calibration", "subgroups"), lacking)


def _of_equations(view: TaskView) -> Iterator[tuple[str, Evidence]]:
    finals = {final.model: final for final in development.developed(view)}
    others = [m for m in view.leads if view.entry(m.name).get("kind") != "equation"]
    if not others:
        yield "predictions", Evidence(("development", "methods"))
        if not view.task.imputation:
            yield "missing_data", Evidence(("data", "methods"))
    elif all(model.name in finals for model in others):
        lacking = "how the sample size was determined, as by Riley's criteria"
        yield "sample_size", Evidence(("development",), lacking)
        yield "parameters", Evidence(("development",))
        own = [finals[model.name] for model in others]
        if all(f.linear_predictor and (f.link != "cox" or f.baseline_survival) for f in own):
            yield "model_availability", Evidence(("development",))
            yield "configuration", Evidence(("development", "provenance"))
    if development.bootstrap_splits(view):
        yield "fitting", Evidence(("development",))


def _by_cluster(view: TaskView) -> bool:
    """Whether performance was estimated in each of several clusters, such as hospitals.

    A stratum may be a sex or an ancestry, so it counts only if a split leaves each out in turn.
    """
    if any(own.k > 1 for pooled in pooled_parts(view) for own in pooled.found.values()):
        return True
    roles = {axis.name: axis.role for axis in view.task.axes if axis.kind == "group"}
    subgroups = view.spec.get("subgroups", ())
    by_value = {
        own.get("column") for own in subgroups if not (own.get("cuts") or own.get("quantiles"))
    }
    model, metric = view.leads[0].name, view.primary.name
    for split, part, groups in view.subgroups():
        declared = roles.get(part.name) == "dependence" and part.name in by_value
        values = (view.estimate(split, model, metric, group).value for group in groups)
        if (declared or (part.of_split and part.name in roles)) and sum(
            value is not None for value in values
        ) > 1:
            return True
    return False

"""What the report says of equations, final models and bootstrap validation."""

from collections.abc import Callable, Iterator

from evalspec.core.prose import count, listing
from evalspec.report import formats
from evalspec.report.view import TaskView
from evalspec.results.development import FinalModel
from evalspec.results.summaries import SplitSummary

MAX_MODELS = 4
_VARIANCES = {
    "model": "model-based standard errors",
    "robust": "robust (sandwich) standard errors",
    "jackknife": "jackknife standard errors",
}


def bootstrap_splits(view: TaskView) -> list[SplitSummary]:
    return [split for split in view.task.splits if split.bootstrap]


def developed(view: TaskView) -> list[FinalModel]:
    """The regressions that were fitted here, and not the recalibrations of fixed models."""
    return [final for final in view.final_models if final.n is not None]


def cross_validated(view: TaskView, shown: SplitSummary | None = None) -> str:
    """A sentence on the estimates for which cross-validation took the place of the bootstrap."""
    splits = [split for split in bootstrap_splits(view) if shown in (None, split)]
    names, which = {split.name for split in splits}, []
    for model in view.task.models:
        own = [
            e.cross_validated
            for e in view.estimates.values()
            if e.split in names and e.model == model.name and e.apparent is not None
        ]
        which += [f"{'some values of ' * (not all(own))}{view.name(model.name)}"] * any(own)
    if not which:
        return ""
    both = " Comparisons with these values use cross-validation for both models."
    return (
        f" For {listing(which)}, the corrected values are those of {len(splits[0].folds)}-fold "
        "cross-validation, because the training data were fitted so closely that the bootstrap "
        f"would remove too little optimism.{both * (len(view.task.models) > 1)}"
    )


def _fitted_models(view: TaskView, shown: SplitSummary | None) -> str:
    """Those that were bootstrapped, in an exhibit of one split or of all. Empty if none was."""
    splits = [split for split in bootstrap_splits(view) if shown in (None, split)]
    if not splits:
        return ""
    if shown or len(splits) == len(view.task.splits):
        return "fitted models"
    names = listing(f"“{split.label}”" for split in splits)
    return f"fitted models in the split{'s' * (len(splits) > 1)} {names}"


def correction_note(view: TaskView, shown: SplitSummary | None = None) -> str:
    """For the caption of a table of estimates."""
    if not (models := _fitted_models(view, shown)):
        return ""
    return f" The values of {models} are corrected for optimism" + (
        f".{instead}"
        if (instead := cross_validated(view, shown))
        else ", and their intervals also reflect the variation of the optimism between resamples."
    )


def cross_validation_note(
    view: TaskView, shown: SplitSummary | None = None, what: str = "this shows"
) -> str:
    """For the caption of what has no correction for optimism."""
    if not (models := _fitted_models(view, shown)):
        return ""
    return (
        f" For {models}, {what} predictions from {len(bootstrap_splits(view)[0].folds)}-fold "
        "cross-validation, because apparent ones would be optimistic."
    )


def standard_errors(view: TaskView, final: FinalModel) -> str:
    clustered = " that account for clustering" * bool(view.task.unit.axes)
    return _VARIANCES[str(final.variance)] + clustered


def parameters(view: TaskView, final: FinalModel) -> str:
    """Its events per parameter."""
    assert final.n is not None
    assert final.n_parameters is not None
    size = view.words.count(final.n)
    size += f" with {count(final.n_events, 'event')}" if final.n_events is not None else ""
    text = (
        f"The final model of {view.name(final.model)} has "
        f"{count(final.n_parameters, 'predictor parameter')}, and was fitted to {size}"
    )
    if final.events_per_parameter is None:
        return f"{text}."
    noun = view.words.observations if final.n_events is None else "events"
    if final.link == "logit" and 2 * (final.n_events or 0) > final.n:
        noun = "non-events"
    return f"{text} ({final.events_per_parameter:,.1f} {noun} per parameter)."


def lead_parameters(view: TaskView) -> Iterator[str]:
    leads = {model.name for model in view.leads[:MAX_MODELS]}
    yield from (parameters(view, final) for final in developed(view) if final.model in leads)


def equation_methods(view: TaskView) -> Iterator[str]:
    names = [m.name for m in view.task.models if view.entry(m.name).get("kind") == "equation"]
    if names:
        filled = any(
            word in view.entry(name)["linear_predictor"]
            for name in names
            for word in ("fill_missing", "is_missing")
        )
        missing = "No prediction was made where a predictor was missing"
        yield (
            f"The predictions of {listing(map(view.name, names))} were calculated from "
            f"{'their equations' if names[1:] else 'its equation'}, without refitting. {missing}"
            f"{', unless the equation says how to replace it' * filled}."
        )


def methods(view: TaskView, cite: Callable[..., str]) -> Iterator[str]:
    features = (f for m in view.task.models for f in view.entry(m.name).get("features", ()))
    splines = {
        f"{view.words.term(f['spline'])} ({_knots(f['knots'])})": isinstance(f["knots"], int)
        for f in features
        if isinstance(f, dict) and "spline" in f
    }
    if splines:
        yield (
            f"Restricted cubic splines {cite('Harrell 2015')} were used for {listing(splines)}."
            + " Knots at quantiles were placed anew in each training set." * any(splines.values())
        )
    if finals := developed(view):
        names = listing((view.name(final.model) for final in finals), most=MAX_MODELS)
        errors = dict.fromkeys(standard_errors(view, f) for f in finals if f.variance)
        yield f"The final coefficients of {names} were estimated from all the data" + (
            f", with confidence intervals from {listing(errors, 'or')}." if errors else "."
        )
    for split in bootstrap_splits(view)[:1]:
        yield (
            f"For internal validation by the bootstrap {cite('Harrell, Lee and Mark 1996')}, each "
            "model was fitted to all the data, and every step of its development, including any "
            f"{'' if view.task.imputation else 'imputation, '}tuning and choice of a threshold, "
            "was repeated in each resample. Optimism "
            "was the mean difference between a resample's model's performance in that resample and "
            "in the original data, and was subtracted from the apparent performance."
        )
        if view.task.imputation:
            yield "Each completed dataset was resampled, so the imputation itself was not repeated."
        yield (
            "Confidence intervals of corrected values used the standard deviation of the optimism "
            "between resamples, were never narrower than those of the apparent values, and were "
            "extended where out-of-bag predictions showed that bias remained, or where the "
            f"optimism was large relative to the performance.{cross_validated(view)}"
        )
        yield (
            "Curves, classification tables and leakage checks cannot be corrected in this way, so "
            f"they used {len(split.folds)}-fold cross-validation, as did any meta-analysis, "
            "analysis of added value or updating of an existing model."
        )
    if view.instabilities:
        yield (
            "The stability of individual predictions was assessed by comparing each resample's "
            f"model with the final one {cite('Riley and Collins 2023')}."
        )


def _knots(knots: int | list[float]) -> str:
    if isinstance(knots, int):
        return f"{knots} knots"
    return f"knots at {listing(f'{knot:g}'.replace('-', '−') for knot in knots)}"


def optimism_results(view: TaskView) -> Iterator[str]:
    split = view.task.splits[0]
    each = (view.estimate(split, model.name, view.primary.name) for model in view.leads)
    if apparent := [
        f"{formats.number(found.apparent, formats.decimals(found))} for {view.name(found.model)}"
        for found in each
        if found.apparent is not None and found.value is not None
    ][:MAX_MODELS]:
        which = "These values" if all(m.fitted for m in view.leads) else "Values of fitted models"
        yield (
            f"{which} are corrected for optimism; the apparent {view.primary.words} was "
            f"{listing(apparent)}.{cross_validated(view, split)}"
        )

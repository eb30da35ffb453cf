"""Bootstrap validation: each model is developed on all the data, and again in each resample."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from evalspec.analyses.evaluation import Analysis
from evalspec.analyses.predictions import prepare_model
from evalspec.core.arrays import Floats, Ints, members, renumber
from evalspec.inference.memorising import MAX_RESAMPLES, memorises
from evalspec.inference.outputs import Outputs, Resampled
from evalspec.inference.rows import HeldOut
from evalspec.metrics.metric import PredictionType
from evalspec.models.bootstrap_fits import Developed, develop
from evalspec.models.cross_fitting import CrossFitter
from evalspec.models.prediction_types import derive_predictions
from evalspec.models.scores import widened
from evalspec.plan.plan import TaskPlan
from evalspec.results.development import Instability
from evalspec.results.records import Estimate, rounded
from evalspec.splits.bootstrap import draw_resamples
from evalspec.splits.build import whole_table

INSTABILITY_GROUPS = 25
PERCENTILES = (2.5, 25, 50, 75, 97.5)
# More predictions than this change no percentile that a plot could show.
MAX_PREDICTIONS = 1_000_000


def on_all_data(task: TaskPlan, split: str, used: Ints) -> TaskPlan:
    """The task in which this split tests the `used` observations at once, as one fold."""
    folds = whole_table(len(task.dataset))
    unused = np.ones(len(task.dataset), np.bool_)
    unused[used] = False
    return replace(task, splits={**task.splits, split: folds.without("", unused)})


def bootstrapped(analysis: Analysis, split: str, cross_validated: HeldOut) -> HeldOut:
    """The final models' own predictions, which `analyse` corrects for optimism."""
    task, rows = analysis.task, cross_validated.tested
    total, seed = task.spec.resamples_of(split), task.settings.seed
    cluster, counts = draw_resamples(task.splits[split], total, seed, split)
    training, whole = task.training(split), on_all_data(task, split, rows)
    outputs: dict[str, Outputs] = {}
    for name, usual in cross_validated.outputs.items():
        if task.models[name].fixed:
            outputs[name] = usual
            continue
        model, tuning = task.models[name].for_many_fits(), task.learns_more(name)
        finals, refits = (
            develop(training, name, model, cluster, own, tuning, analysis.warnings)
            for own in (None, counts)
        )
        scores = [own.scores for own in finals if own.scores]
        prepared = prepare_model(whole, split, name, scores, seed)
        final, threshold = prepared.outputs, next(iter(prepared.derived.thresholds), None)
        by_type = [_by_type(whole, split, name, own) for own in refits]
        type_ = _prediction_type(final)
        drawn = ((own[type_], k) for own, k in zip(by_type, counts, strict=True) if type_ in own)
        some = [(own[rows], k[cluster[rows]]) for own, k in islice(drawn, MAX_RESAMPLES)]
        outcome = task.dataset.outcome.with_score_names(task.classes).take(rows).as_scores()
        estimator = getattr(task.spec.entries[name], "estimator", "")
        is_linear = bool(model.regression) or estimator.startswith("sklearn.linear_model.")
        too_close = bool(some) and memorises(outcome, final.by_type[type_][rows], some, is_linear)
        # The resamples allow for the choice of a threshold, and for all else that is learned.
        resampled = Resampled(cluster, counts, by_type, usual, threshold, too_close, is_linear)
        others = [replace(other, choice=None) for other in final.others]
        outputs[name] = replace(final, choice=None, others=others, resampled=resampled)
        analysis.records.instabilities += _instability(task, split, name, final, by_type, rows)
    return replace(cross_validated, outputs=outputs, fold=None)


def _prediction_type(final: Outputs) -> PredictionType:
    return "probability" if "probability" in final.by_type else "value"


def _by_type(
    task: TaskPlan, split: str, name: str, found: Developed
) -> dict[PredictionType, Floats]:
    """Only those that a metric or the plot reads, as there is a set for each resample."""
    if found.scores is None or (task.learns_more(name) and not found.scores.tuning):
        return {}
    wanted, recipe = task.types_wanted(name), task.recipe(name)
    scores = replace(
        found.scores, score=widened(found.scores.score, len(task.classes), recipe.output)
    )
    fitter = CrossFitter(
        task.dataset.outcome,
        task.clustering.of_rows,
        task.splits[split],
        scores,
        False,
        0,
        forward=True,
    )
    by_type = derive_predictions(recipe, fitter, wanted).of
    return {
        type_: own for type_, own in by_type.items() if type_ in {*wanted, "probability", "value"}
    }


def _instability(
    task: TaskPlan,
    split: str,
    name: str,
    final: Outputs,
    by_type: Sequence[Mapping[PredictionType, Floats]],
    rows: Ints,
) -> Iterator[Instability]:
    type_ = _prediction_type(final)
    original, refits = final.by_type[type_][rows], [own[type_] for own in by_type if type_ in own]
    if original.ndim == 2 or not refits or task.small_cells.is_small(rows):
        return
    weight = task.dataset.outcome.take(rows).weight
    distance = sum(np.abs(own[rows] - original) for own in refits) / len(refits)
    cuts = np.quantile(original, np.linspace(0, 1, INSTABILITY_GROUPS + 1)[1:-1])
    # Risks are skewed, so groups of equal size alone would leave most of the axis to the last.
    even = np.linspace(original.min(), original.max(), INSTABILITY_GROUPS // 2)[1:-1]
    bins = renumber(np.searchsorted(np.union1d(cuts, even), original))
    groups, x, spreads = members(task.small_cells.merged_bins(bins, rows)), [], []
    for group in groups:
        some = group[:: 1 + len(group) * len(refits) * len(groups) // MAX_PREDICTIONS]
        changes = np.array([own[rows[some]] for own in refits]) - original[some]
        x.append(float(original[group].mean()))
        spreads.append(x[-1] + np.percentile(changes, PERCENTILES))
    are_risks = type_ == "probability"
    yield Instability(
        task=task.name,
        split=split,
        model=name,
        n_resamples=len(refits),
        mean_absolute_difference=float(np.average(distance, weights=weight)),
        x=rounded(x),
        percentiles=[
            rounded(own.clip(0, 1) if are_risks else own) for own in np.transpose(spreads)
        ],
        n=[len(group) for group in groups],
        are_risks=are_risks,
    )


def add_apparent(analysis: Analysis, split: str) -> None:
    """A record of its own for each apparent value, just before the corrected one."""
    found = list[Estimate]()
    for own in analysis.records.estimates:
        if own.split == split and own.apparent is not None:
            fields = dict.fromkeys(("low", "high", "apparent", "training_variance"))
            note = "An apparent value is optimistic, so it has no confidence interval."
            update = {"aggregation": "apparent", "value": own.apparent, "cross_validated": False}
            found.append(own.model_copy(update=fields | update | {"note": note}))
        found.append(own)
    analysis.records.estimates = found
    outputs, tables = analysis.held_out[split].outputs, analysis.records.confusions
    for k, table in enumerate(tables):
        if table.split == split and (drawn := outputs[table.model].resampled):
            tables[k] = table.model_copy(update={"final_threshold": drawn.threshold})

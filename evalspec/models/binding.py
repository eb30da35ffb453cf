"""From an entry in the spec to its bound model."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from evalspec.core.arrays import Floats, Ints
from evalspec.core.errors import error
from evalspec.core.weights import Weights
from evalspec.models import baselines, external, learned
from evalspec.models.bound import BoundModel, Fit, HeldOutScores
from evalspec.models.context import Context
from evalspec.models.equation import bind_equation
from evalspec.models.group_size import bind_group_size
from evalspec.models.letters import read_letters
from evalspec.models.motifs import read_motif
from evalspec.models.pwm import STARTS, MotifLearner, best_matches
from evalspec.spec import fitted, models
from evalspec.splits.inner import InnerFolds


def bind_model(name: str, model: models.Model, context: Context) -> BoundModel:
    bound = _bind(name, model, context)
    if bound.predict_fold is None or not any(folds.follow_up for folds in context.splits.values()):
        return bound

    def predict_fold(train: Ints, test: Ints, inner: InnerFolds, seed: int) -> Fit:
        """The model is bound anew to what was known at the cutoff, so it can see nothing later."""
        dataset = context.dataset
        known = replace(dataset, outcome=dataset.outcome.censored_at(inner.follow_up))
        predict = _bind(name, model, replace(context, dataset=known)).predict_fold
        assert predict is not None
        return predict(train, test, inner, seed)

    return replace(bound, predict_fold=predict_fold, self_contained=False)


def _bind(name: str, model: models.Model, context: Context) -> BoundModel:
    match model:
        case models.ColumnModel():
            return external.bind_column(name, model, context)
        case models.PredictionsModel():
            return external.bind_predictions(name, model, context)
        case models.EquationModel():
            return bind_equation(name, model, context)
        case models.GroupSizeModel():
            return bind_group_size(model, context)
        case fitted.EstimatorModel() | fitted.PythonModel():
            return learned.bind_estimator(name, model, context)
        case fitted.KmerModel():
            return learned.bind_kmers(name, model, context)
        case fitted.ProbeModel():
            return learned.bind_probe(name, model, context)
        case fitted.PwmModel():
            return _pwm(name, model, context)
    return _from_outcomes(name, model, context)


def _from_outcomes(
    name: str,
    model: fitted.ConstantModel | fitted.GroupMeanModel | fitted.NeighbourModel,
    context: Context,
) -> BoundModel:
    dataset = context.dataset
    outcome, are_risks = dataset.outcome, dataset.outcome.has_risks

    def bound(
        description: str, predict: Callable[[Floats, Ints, Ints, Weights], Floats]
    ) -> BoundModel:
        return BoundModel(
            f"The {outcome.wording.mean} the {description}.",
            model.output or "probability",
            predict_fold=lambda train, test, inner, seed: Fit(
                predict(baselines.training_outcomes(outcome, train), train, test, outcome.weight)
            ),
            fits_per_fold=1,
            trivial=True,
        )

    if isinstance(model, fitted.ConstantModel):
        return bound("training set", baselines.constant)
    axis, otherwise = context.axes[model.by], "or of the whole training set where there are none"
    if isinstance(model, fitted.GroupMeanModel):
        description = f"training data with the same {model.by}, {otherwise}"
        mean = baselines.group_mean
        if are_risks:
            description = f"training data with the same {model.by}, shrunk towards the prevalence"
            mean = baselines.group_risk
        sides = axis.relation.sides
        return bound(description, lambda y, *rows: baselines.over_partners(mean, y, sides, *rows))
    if not (similarity := axis.similarity):
        message = (
            "`nearest_neighbour` needs a homology axis with sequences. Otherwise use `group_mean`."
        )
        raise error(message, (*context.task.key_of(name), "by"))
    description = f"most similar training sequences by {model.by}"

    def neighbour(y: Floats, train: Ints, test: Ints, weight: Weights) -> Floats:
        outcome = baselines.nearest(y, similarity, train, test, weight)
        prevalence = baselines.constant(y, train, test, weight)
        return baselines.neighbour_risk(outcome, prevalence) if are_risks else outcome

    return bound(description + ", averaged with the prevalence" * are_risks, neighbour)


def _pwm(name: str, model: fitted.PwmModel, context: Context) -> BoundModel:
    dataset, key = context.dataset, context.task.key_of(name)
    letters = context.once(name, lambda: read_letters(dataset.cells(model.column), model.strand))
    if not (file := model.path):
        return BoundModel(
            f"The best match in {model.column} ({letters.description}) to a position weight "
            "matrix learned from the training set.",
            "score",
            predict_fold=MotifLearner(letters, dataset.outcome, model.width).predict_fold,
            fits_per_fold=STARTS + 2,
            self_contained=True,
        )

    def scan() -> tuple[Floats, str]:
        weights, motif, is_rna = read_motif(
            file, model.motif, letters.alphabet, context.folder, key, dataset.provenance
        )
        # Transcripts are often written with T.
        read = letters._replace(both_strands=False) if is_rna and not model.strand else letters
        score = best_matches(read, np.arange(len(dataset)), weights, read.both_strands)[0]
        return np.where(np.diff(read.starts) >= len(weights), score, np.nan), (
            f"The best match in {model.column} ({read.description}) to the motif {motif} of "
            f"{file.path}."
        )

    score, description = context.once((name, file.path), scan)
    return BoundModel(
        description, "score", True, dict.fromkeys(context.splits, (HeldOutScores(score),))
    )

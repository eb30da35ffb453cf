"""A model with its data: scores already held out, or a way to make them fold by fold."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from evalspec.arrays import Floats, Ints, one_hot
from evalspec.axes.relation import Relation, connected_groups
from evalspec.data.dataset import Dataset
from evalspec.errors import error
from evalspec.models import means
from evalspec.models.estimators import build_estimator
from evalspec.models.features import read_features
from evalspec.models.fitting import INNER_FOLDS, MOST_DENSE_CELLS, Learner
from evalspec.models.held_out import HeldOutScores
from evalspec.models.predictions import open_predictions, read_predictions
from evalspec.models.scores import ScoreReader
from evalspec.prose import listing, quote
from evalspec.spec.models import (
    ColumnModel,
    ConstantModel,
    EstimatorModel,
    GroupMeanModel,
    PredictionsModel,
    Scores,
)
from evalspec.spec.study import Task
from evalspec.splits.folds import Folds

_PLURALS = {"score": "scores", "probability": "probabilities", "logit": "logits", "label": "labels"}
# Training rows, test rows, the groups that inner folds keep whole, and a seed.
FoldPredictor = Callable[[Ints, Ints, Ints, int], Floats]


@dataclass(frozen=True)
class BoundModel:
    description: str
    output: str
    # The same scores whatever the split, so that folds can be pooled.
    fixed: bool = False
    scores: Mapping[str, HeldOutScores] = field(default_factory=dict)
    predict_fold: FoldPredictor | None = None
    fits_per_fold: int = 0
    thread_safe: bool = True

    def covers(self, split: str) -> bool:
        return self.predict_fold is not None or split in self.scores


@dataclass(frozen=True)
class Binder:
    task: Task
    folder: Path
    dataset: Dataset
    relations: Mapping[str, Relation]
    splits: Mapping[str, Folds]
    features: Mapping[str, list[str]]
    class_columns: Mapping[str, dict[str, str]]
    reader: ScoreReader

    def bind(self, name: str) -> BoundModel:
        y, model = self.dataset.y, self.task.entries[name]
        y = one_hot(y, len(self.dataset.classes)) if self.dataset.classes else y
        output = model.output or "probability"
        match model:
            case ColumnModel():
                return self._column(name, model)
            case PredictionsModel():
                file = open_predictions(self.task, name, model, self.folder)
                scores = read_predictions(file, self.reader, self.splits)
                origin = "Held-out predictions" if self.task.splits else "Fixed scores"
                description = f"{origin} from {model.path}{_direction(model)}."
                return BoundModel(description, output, not self.task.splits, scores)
            case EstimatorModel():
                return self._estimator(name, model)
            case ConstantModel():
                return BoundModel(
                    "The mean outcome of the training rows.",
                    output,
                    predict_fold=lambda train, test, _, __: means.constant(y, train, test),
                    fits_per_fold=1,
                )
            case GroupMeanModel():
                group = connected_groups([self.relations[model.by]], len(y))
                return BoundModel(
                    f"The mean outcome of the training rows with the same {model.by}, "
                    "or of all training rows where there are none.",
                    output,
                    predict_fold=lambda train, test, _, __: means.group_mean(y, group, train, test),
                    fits_per_fold=1,
                )

    def _column(self, name: str, model: ColumnModel) -> BoundModel:
        if by_class := self.class_columns.get(name):
            cells = {key: self.dataset.cells(column) for key, column in by_class.items()}
            found = self.reader.columns(cells, model, (*self.task.key_of(name), "column"))
            origin = f"columns {listing(map(quote, by_class.values()), most=5)}"
        else:
            assert not isinstance(model.column, dict)
            found = self.reader.column(self.dataset.cells(model.column), model)
            origin = f"column {quote(model.column)}"
        scores, what = HeldOutScores(found), _PLURALS[model.output]
        origin += f"{_direction(model)}."
        if model.trained_in:
            description = f"{what.capitalize()} held out in split {model.trained_in}, from {origin}"
            return BoundModel(description, model.output, scores={model.trained_in: scores})
        everywhere = dict.fromkeys(self.splits, scores)
        return BoundModel(f"Fixed {what} from {origin}", model.output, True, everywhere)

    def _estimator(self, name: str, model: EstimatorModel) -> BoundModel:
        dataset, key = self.dataset, self.task.key_of(name)
        features = read_features([dataset.cells(column) for column in self.features[name]])
        features = replace(features, scaled=model.scale)
        dataset.ledger.warnings += features.warnings
        estimator = build_estimator(model, dataset.categorical, key)
        has_risks = hasattr(estimator, "predict_proba")
        if model.output == "probability" and not has_risks:
            message = "this estimator gives no probabilities. Remove this, or use `recalibrate`."
            raise error(message, (*key, "output"))
        if model.recalibrate in ("temperature", "prevalence") and not has_risks:
            raise error("this estimator gives no probabilities. Use platt.", (*key, "recalibrate"))
        penalty = "C" if dataset.categorical else "alpha"
        tuned = model.estimator == "linear" and penalty not in model.params
        n_classes, by_class = len(dataset.classes) or 2 * dataset.binary, bool(dataset.classes)
        learner = Learner(
            estimator, features, dataset.y, n_classes, by_class, penalty if tuned else None
        )
        if not learner.takes_sparse and features.width * len(dataset) > MOST_DENSE_CELLS:
            raise error(
                f"these features make {features.width:,} columns, and {model.estimator} may hold "
                f"{MOST_DENSE_CELLS:,} cells. Drop text columns with many values, or use `linear`.",
                (*key, "features"),
            )
        inputs = [*features.numeric_names, *(f"{c} (one-hot)" for c in features.categorical_names)]
        description = f"{' '.join(repr(estimator).split())} on {listing(inputs, most=20)}"
        if tuned:
            description += f", with its penalty chosen on {INNER_FOLDS} inner folds"
        return BoundModel(
            f"{description}.",
            model.output or ("probability" if has_risks else "score"),
            predict_fold=learner.predict_fold,
            fits_per_fold=learner.fits_per_fold,
            thread_safe=learner.thread_safe,
        )


def _direction(model: Scores) -> str:
    return ", reversed (lower means more)" if model.direction == "lower" else ""

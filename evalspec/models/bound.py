"""A model with its data: scores already held out, or a way to make them fold by fold."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from evalspec.arrays import Floats, Ints
from evalspec.axes.relation import Relation, connected_groups
from evalspec.data.dataset import Dataset
from evalspec.errors import error
from evalspec.models import means
from evalspec.models.estimators import build_estimator
from evalspec.models.features import read_features
from evalspec.models.fitting import INNER_FOLDS, MOST_DENSE_CELLS, Learner
from evalspec.models.predictions import open_predictions, read_predictions
from evalspec.models.scores import read_scores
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

# Training rows, test rows, the groups that inner folds keep whole, and a seed.
FoldPredictor = Callable[[Ints, Ints, Ints, int], Floats]


@dataclass(frozen=True)
class BoundModel:
    description: str
    # The same scores whatever the split, so that folds can be pooled.
    fixed: bool = False
    scores: Mapping[str, Floats] = field(default_factory=dict)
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

    def bind(self, name: str) -> BoundModel:
        y, model = self.dataset.y, self.task.entries[name]
        match model:
            case ColumnModel():
                return self._column(model)
            case PredictionsModel():
                file = open_predictions(self.task, name, model, self.folder)
                scores = read_predictions(file, self.dataset, self.splits)
                origin = "Held-out predictions" if self.task.splits else "Fixed scores"
                description = f"{origin} from {model.path}{_direction(model)}."
                return BoundModel(description, not self.task.splits, scores)
            case EstimatorModel():
                return self._estimator(name, model)
            case ConstantModel():
                return BoundModel(
                    "The mean outcome of the training rows.",
                    predict_fold=lambda train, test, _, __: means.constant(y, train, test),
                    fits_per_fold=1,
                )
            case GroupMeanModel():
                group = connected_groups([self.relations[model.by]], len(y))
                return BoundModel(
                    f"The mean outcome of the training rows with the same {model.by}, "
                    "or of all training rows where there are none.",
                    predict_fold=lambda train, test, _, __: means.group_mean(y, group, train, test),
                    fits_per_fold=1,
                )

    def _column(self, model: ColumnModel) -> BoundModel:
        scores = read_scores(self.dataset.cells(model.column), model)
        column = f"column {quote(model.column)}{_direction(model)}."
        if model.trained_in:
            description = f"Scores held out in split {model.trained_in}, from {column}"
            return BoundModel(description, scores={model.trained_in: scores})
        return BoundModel(f"Fixed scores from {column}", True, dict.fromkeys(self.splits, scores))

    def _estimator(self, name: str, model: EstimatorModel) -> BoundModel:
        dataset, key = self.dataset, self.task.key_of(name)
        features = read_features([dataset.cells(column) for column in self.features[name]])
        dataset.ledger.warnings += features.warnings
        estimator = build_estimator(model, dataset.binary, key)
        penalty = "C" if dataset.binary else "alpha"
        tuned = model.estimator == "linear" and penalty not in model.params
        learner = Learner(
            estimator, features, dataset.y, dataset.binary, penalty if tuned else None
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
            predict_fold=learner.predict_fold,
            fits_per_fold=learner.fits_per_fold,
            thread_safe=learner.thread_safe,
        )


def _direction(model: Scores) -> str:
    return ", reversed (lower means more)" if model.direction == "lower" else ""

"""Binds scores that were computed elsewhere."""

from dataclasses import replace

from evalspec.arrays import Floats, has_value
from evalspec.models.bound import BoundModel
from evalspec.models.context import Context
from evalspec.models.held_out import HeldOutScores, Tuning
from evalspec.models.predictions import open_predictions, read_predictions
from evalspec.prose import listing, quote
from evalspec.spec.models import ColumnModel, PredictionsModel, Scores

_PLURALS = {"score": "scores", "probability": "probabilities", "logit": "logits", "label": "labels"}


def bind_column(name: str, model: ColumnModel, context: Context) -> BoundModel:
    found, origin = _read(name, model, context)
    scores, what = [HeldOutScores(found)], _PLURALS[model.output]
    origin += f"{_direction(model)}."
    if model.trained_in:
        description = f"{what.capitalize()} held out in split {model.trained_in}, from {origin}"
        return BoundModel(description, model.output, scores={model.trained_in: scores})
    everywhere = dict.fromkeys(context.splits, scores)
    return BoundModel(f"Fixed {what} from {origin}", model.output, True, everywhere)


def _read(name: str, model: ColumnModel, context: Context) -> tuple[Floats, str]:
    dataset, reader = context.dataset, context.reader
    if by_class := context.class_columns.get(name):
        origin = f"columns {listing(map(quote, by_class.values()), most=3)}"
        if context.track is not None:
            return reader.column([dataset.cells(by_class[context.track])], model), origin
        cells = {key: dataset.cells(column) for key, column in by_class.items()}
        return reader.columns(cells, model, (*context.task.key_of(name), "column")), origin
    assert not isinstance(model.column, dict)
    columns = model.column if isinstance(model.column, list) else [model.column]
    origin = f"column{'s' * (len(columns) > 1)} {listing(map(quote, columns), most=5)}"
    origin = f"the {model.reduce} of {origin}" if model.reduce else origin
    return reader.column([dataset.cells(column) for column in columns], model), origin


def bind_predictions(name: str, model: PredictionsModel, context: Context) -> BoundModel:
    task, tracks = context.task, list(context.reader.dataset.tracks)

    def read() -> dict[str, list[HeldOutScores]]:
        file = open_predictions(task, name, model, context.folder, tracks)
        return read_predictions(file, context.reader, context.splits)

    scores = context.once(name, read)
    if context.track is not None:
        number = tracks.index(context.track)
        scores = {split: [_of_track(s, number) for s in seeds] for split, seeds in scores.items()}
    origin = "Held-out predictions" if task.splits else "Fixed scores"
    description = f"{origin} from {model.path}{_direction(model)}."
    return BoundModel(description, model.output, not task.splits, scores)


def _of_track(scores: HeldOutScores, number: int) -> HeldOutScores:
    def part(tuning: Tuning) -> Tuning:
        given = has_value(tuning.score[:, number])
        return replace(tuning, rows=tuning.rows[given], score=tuning.score[given, number])

    return HeldOutScores(
        scores.score[:, number].copy(), {k: part(t) for k, t in scores.tuning.items()}
    )


def _direction(model: Scores) -> str:
    return ", reversed (lower means more)" if model.direction == "lower" else ""

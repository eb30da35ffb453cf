"""Computes the predictions of a model that the spec gives as an equation."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

import numpy as np
from scipy.special import logit

from evalspec.core.arrays import Floats
from evalspec.core.errors import Key, error
from evalspec.core.messages import Message, advise
from evalspec.core.prose import count, listing, quote
from evalspec.data.cells import Cells, Levels, read_levels
from evalspec.data.dataset import Dataset
from evalspec.data.identifiers import canonical_name
from evalspec.data.numbers import LARGEST, parse_numbers, read_numbers
from evalspec.data.typed import value_codes
from evalspec.models.bound import BoundModel, HeldOutScores
from evalspec.models.context import Context
from evalspec.spec.equation import Node
from evalspec.spec.models import EquationModel

_OF_ONE: dict[str, Callable[[Any], Any]] = {
    "log": np.log, "ln": np.log, "log10": np.log10, "log2": np.log2, "exp": np.exp,
    "sqrt": np.sqrt, "abs": np.abs, "logit": logit, "-": np.negative, "not": lambda x: x == 0,
}  # fmt: skip
_OF_SEVERAL: dict[str, Callable[[Any, Any], Any]] = {
    "+": np.add, "*": np.multiply, "/": np.divide, "^": np.power,
    "min": np.minimum, "pmin": np.minimum, "max": np.maximum, "pmax": np.maximum,
    "==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le,
    ">": operator.gt, ">=": operator.ge,
}  # fmt: skip
_SCALES = {
    "logit": "log odds",
    "identity": "predicted value",
    "cox": "log relative hazard",
}


def bind_equation(name: str, model: EquationModel, context: Context) -> BoundModel:
    dataset, key = context.dataset, (*context.task.key_of(name), "linear_predictor")
    score = context.once((name, "equation"), lambda: _linear_predictor(name, model, dataset, key))
    follow_up = dataset.outcome.follow_up
    if follow_up is not None and (survival := model.survival_at(follow_up.horizon)):
        score = -np.expm1(np.log(survival) * np.exp(np.minimum(score, 100)))
    columns = listing(model.tree.columns, most=20) or "a constant"
    return BoundModel(
        f"A fixed equation for the {_SCALES[model.link]}, in terms of {columns}.",
        model.output,
        True,
        dict.fromkeys(context.splits, (HeldOutScores(score),)),
    )


def _linear_predictor(name: str, model: EquationModel, dataset: Dataset, key: Key) -> Floats:
    evaluator = _Evaluator(dataset, model.tree, key)
    with np.errstate(all="ignore"):
        values, missing = evaluator.evaluate(model.tree)
    values, missing = (np.broadcast_to(part, len(dataset)) for part in (values, missing))
    if (undefined := ~missing & ~(np.abs(values) < LARGEST)).any():
        place = next((dataset.cells(column).place for column in model.tree.columns), None)
        raise error(
            f"the equation of {name} has no finite value in {count(int(undefined.sum()), 'row')}, "
            "as after the logarithm of 0 or a division by 0. Correct the data or the equation, "
            "for example with log(max(x, 0.1)), or list the value under `data.missing`.",
            key,
            place and place(int(np.argmax(undefined))),
        )
    if missing.any():
        sizes = {column: int(lacks.sum()) for column, lacks in evaluator.lacking.items()}
        causes = listing(f"{column} in {n:,}" for column, n in sizes.items() if n)
        if missing.all():
            raise error(
                f"every row lacks a predictor of this equation ({causes}). Check them.", key
            )
        dataset.provenance.warnings.append(
            Message(
                f"The equation of {name} gave no prediction for {missing.sum():,} of "
                f"{len(dataset):,} observations, because of missing predictors ({causes}).",
                advise(
                    "To replace missing values, write `fill_missing(column, value)` in the "
                    "equation."
                ),
            )
        )
    return np.where(missing, np.nan, values)


# Values, and where they are missing. Elsewhere a NaN is an undefined result, which is an error.
_Values = tuple[Any, Any]


@dataclass
class _Evaluator:
    dataset: Dataset
    tree: Node
    key: Key
    # By column: the rows in which it is missing.
    lacking: dict[str, Any] = field(default_factory=dict)
    _numbers: dict[str, Floats] = field(default_factory=dict)
    _levels: dict[str, Levels | None] = field(default_factory=dict)

    def evaluate(self, node: Node) -> _Values:
        if node.kind == "number":
            return np.float64(node.value), np.False_
        if node.kind == "name":
            return self._column(node.value)
        name, first = node.value, node.operands[0]
        if first.kind == "name" and (found := self._of_levels(node, first.value)):
            return found
        if name == "+" or name == "*":
            return self._accumulated(node)
        return _apply(name, [self.evaluate(operand) for operand in node.operands])

    def _accumulated(self, node: Node) -> _Values:
        """Term by term, so that a long equation holds few arrays at a time."""
        total = self.evaluate(node.operands[0])
        for operand in node.operands[1:]:
            if (operand.kind, operand.value) == ("operation", "/"):
                total = _apply("/", [total, self.evaluate(operand.operands[0])])
            else:
                total = _apply(node.value, [total, self.evaluate(operand)])
        return total

    def _column(self, name: str) -> _Values:
        if name not in self._numbers:
            remedy = f"Compare a categorical column with a level, as in ({name} == 'yes')"
            self._numbers[name] = read_numbers(self.dataset.cells(name), remedy)
            self.lacking[name] = np.isnan(self._numbers[name])
        return self._numbers[name], np.isnan(self._numbers[name])

    def _of_levels(self, node: Node, column: str) -> _Values | None:
        """An operation that reads a column as categories, or None if it reads numbers."""
        other = node.operands[-1]
        compares = node.value in ("==", "!=") and other.kind in ("level", "number")
        if not compares and node.value != "is_missing":
            return None
        cells, levels = self.dataset.cells(column), self._read_levels(column)
        coded = other.kind == "number" and value_codes(cells.table, cells.name)
        if levels is None or coded:
            if not compares:
                return None
            values, missing = self._column(column)
            equal = values == cells.as_stored(float(other.value))
        else:
            missing = (np.array(levels.keys) == "")[levels.codes]
            if not compares:
                return 1.0 * missing, np.False_
            self.lacking[column] = missing
            equal = (np.array(levels.keys) == canonical_name(other.value))[levels.codes] & ~missing
        if not equal.any():
            self._require_level(cells, other.value)
        return 1.0 * (equal == (node.value == "==")), missing

    def _read_levels(self, column: str) -> Levels | None:
        if column not in self._levels:
            cells, own = self.dataset.cells(column), (Node("name", column),)
            compared = (node.operands[-1] for node in self.tree.walk() if node.operands[:1] == own)
            named = [other.value for other in compared if other.kind == "level"]
            is_text = named or parse_numbers(cells)[1].any()
            self._levels[column] = read_levels(cells, named) if is_text else None
        return self._levels[column]

    def _require_level(self, cells: Cells, level: str) -> None:
        """A level that only excluded rows have is no mistake."""
        levels = read_levels(replace(cells, records=None), [level])
        labels = list(filter(None, levels.labels))
        stored = replace(cells, records=None).categories()
        if level and (canonical_name(level) in levels.keys or stored.among([level]).any()):
            return
        raise error(
            f"the column {quote(cells.name)} has no level {quote(level)}. Its levels are "
            f"{listing(map(quote, labels))}. Correct the spelling, or remove the term if nobody in "
            "these data has this level.",
            self.key,
        )


def _apply(name: str, operands: list[_Values]) -> _Values:
    values, missing = zip(*operands, strict=True)
    if name == "is_missing":
        return 1.0 * missing[0], np.False_
    if name == "fill_missing":
        return np.where(missing[0], values[1], values[0]), missing[0] & missing[1]
    if name == "ifelse":
        chosen = np.where(np.isnan(values[0]), np.nan, np.where(values[0] != 0, *values[1:]))
        return chosen, missing[0] | np.where(values[0] != 0, *missing[1:])
    lacking, undefined = (
        reduce(np.logical_or, missing),
        reduce(np.logical_or, map(np.isnan, values)),
    )
    if name in ("and", "or"):
        # One known operand can settle the result, as one true condition of several does.
        settles = [((x != 0) == (name == "or")) & ~np.isnan(x) for x in values]
        settled = reduce(np.logical_or, settles)
        result, lacking = settled == (name == "or"), lacking & ~settled
        undefined = undefined & ~settled
    else:
        result = _OF_ONE[name](values[0]) if name in _OF_ONE else reduce(_OF_SEVERAL[name], values)
    return np.where(undefined | lacking, np.nan, result), lacking

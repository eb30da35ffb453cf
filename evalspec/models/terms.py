"""A regression's terms: its design matrix, with reference levels, and its equation as text."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evalspec.core.arrays import Floats, Ints
from evalspec.data.cells import natural_order
from evalspec.models.features import Features, Preparation
from evalspec.models.splines import cube_weights
from evalspec.results.development import Coefficient
from evalspec.spec.equation import as_level, as_name

INTERCEPT = Coefficient(term="Intercept", form="intercept", value=None)


def number(value: float) -> str:
    """With enough digits to give the same predictions."""
    return f"{value:.12g}"


def weighted_sum(constant: float, terms: list[tuple[float, str]]) -> str:
    signed = (f" {'-' if b < 0 else '+'} {number(abs(b))}*{term}" for b, term in terms if b)
    return number(constant) + "".join(signed)


@dataclass(frozen=True)
class Terms:
    """In the order: intercept, numbers, missingness indicators, nonlinear terms, levels."""

    features: Features
    preparation: Preparation

    @cached_property
    def matrix(self) -> Floats:
        """A row for each term, and a column for each observation."""
        features, n = self.features, len(self.features.numbers)
        rows = [np.ones(n), *features.expanded(self.preparation, np.arange(n))]
        for column, codes in enumerate(features.categories.T):
            rows += (codes == level for level in self._levels(column)[1:])
        return np.array(rows, np.float64)

    def _levels(self, column: int) -> list[int]:
        """The reference is the first in sorted order, and missing values come last."""
        labels = self.features.level_labels[column]

        def order(code: int) -> tuple[object, ...]:
            return not labels[code], natural_order(labels[code].casefold())

        return sorted(range(len(labels)), key=order)

    def level_rows(self, rows: Ints) -> Iterator[tuple[str, Ints]]:
        """Which of these observations have each named level, with the name of its column."""
        features = self.features
        for column, name in enumerate(features.categorical_names):
            codes, labels = features.categories[rows, column], features.level_labels[column]
            yield from ((name, rows[codes == k]) for k, label in enumerate(labels) if label)

    @property
    def knots(self) -> dict[str, list[float]]:
        names = self.features.numeric_names
        return {names[column]: own.tolist() for column, own in self.preparation.knots.items()}

    @property
    def imputed(self) -> dict[str, float]:
        names = self.features.numeric_names
        return {names[column]: own for column, own in self.preparation.medians.items()}

    def described(self) -> Iterator[Coefficient]:
        """Each term, without its value."""
        names, learned = self.features.numeric_names, self.preparation

        def term(label: str, column: str, form: str, **more: str) -> Coefficient:
            fields = {"term": label, "column": column, "form": form, "value": None}
            return Coefficient.model_validate(fields | more)

        yield INTERCEPT
        yield from (term(name, name, "linear") for name in names)
        yield from (term(f"{names[k]} missing", names[k], "missing") for k in learned.indicated)
        for column, knots in learned.knots.items():
            primes = range(1, len(knots) - 1)
            yield from (term(names[column] + "'" * k, names[column], "spline") for k in primes)
        for column, name in enumerate(self.features.categorical_names):
            first, *others = (self.features.level_labels[column][k] for k in self._levels(column))
            for label in others:
                if label:
                    yield term(f"{name}={label}", name, "level", level=label, reference=first)
                else:
                    yield term(f"{name} missing", name, "missing", reference=first)


def write_equation(
    constant: float,
    terms: Sequence[Coefficient],
    knots: Mapping[str, Sequence[float]],
    imputed: Mapping[str, float],
) -> str:
    """A spline is written out as truncated cubes, which need no special function."""
    by_column: dict[str, list[Coefficient]] = {}
    for term in terms:
        if term.column is not None:
            by_column.setdefault(term.column, []).append(term)
    parts: list[tuple[float, str]] = []
    for column, own in by_column.items():
        name = as_name(column)
        value = f"fill_missing({name}, {number(imputed[column])})" if column in imputed else name
        incomplete = any(term.form == "missing" for term in own)
        for term in own:
            level = f"({name} == {as_level(term.level or '')})"
            level = f"fill_missing({level[1:-1]}, 0)" if incomplete else level
            texts = {"linear": value, "missing": f"is_missing({name})", "level": level}
            parts += [(term.value or 0.0, texts[term.form])] if term.form in texts else []
        if column in knots:
            nonlinear = np.array([term.value or 0.0 for term in own if term.form == "spline"])
            cubes = nonlinear @ cube_weights(np.array(knots[column]))
            parts += (
                (multiple, f"max({value} {'+' if knot < 0 else '-'} {number(abs(knot))}, 0)^3")
                for knot, multiple in zip(knots[column], cubes.tolist(), strict=True)
            )
    return weighted_sum(constant, parts)

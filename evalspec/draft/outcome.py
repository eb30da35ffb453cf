"""Which column is the outcome, what its values mean, and how other columns agree with it."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from evalspec.core.arrays import Floats, percentiles
from evalspec.core.prose import listing, quote
from evalspec.data.cells import plain
from evalspec.data.outcome import MAX_CLASSES
from evalspec.draft import vocabulary
from evalspec.draft.columns import FEW_VALUES, Column, names
from evalspec.draft.text import block, comment, confirm, entry, quoted
from evalspec.outcomes import Binary, Continuous, Multiclass, supports

# The least evidence on which a column is taken for the outcome.
LIKELY = 2
# ClinVar has over a hundred ways to say pathogenic, benign or neither.
MAX_SPELLINGS = 500
# With fewer rows on a side, a genuine score may separate the classes by chance.
_MIN_FOR_COPY = 20


@dataclass(frozen=True)
class OutcomeColumn(ABC):
    """A column that is taken for the outcome. Each kind knows what it adds to the draft.

    An `Outcome` holds values that a spec has defined. This holds a guess at that definition.
    """

    column: Column
    # Its values under `positive`, `negative` and `exclude`.
    sides: dict[str, list[str]]

    kind: ClassVar[str]

    @cached_property
    @abstractmethod
    def y(self) -> Floats:
        """NaN for a row that is left out."""

    @abstractmethod
    def kind_lines(self) -> list[str]: ...

    def labels_match(self, values: set[str]) -> bool:
        """Whether a column with these values could hold predicted classes."""
        return values <= set(map(plain, self.column.counts))

    def may_be_risk(self, column: Column) -> bool:
        """Whether a column of probabilities could be risks of this outcome."""
        return "positive" in self.sides

    def _counts(self) -> list[str]:
        return comment(listing(f"{quote(v)} ({n:,})" for v, n in self.column.counts.items()))


class _Continuous(OutcomeColumn):
    kind = Continuous.kind

    @cached_property
    def y(self) -> Floats:
        assert self.column.numbers is not None
        return self.column.numbers

    def kind_lines(self) -> list[str]:
        return [f"kind: continuous # from {np.nanmin(self.y):.4g} to {np.nanmax(self.y):.4g}"]

    def labels_match(self, values: set[str]) -> bool:
        return False


class _Binary(OutcomeColumn):
    kind = Binary.kind

    @cached_property
    def y(self) -> Floats:
        found = self.column.cells.categories()
        sides = [found.among(self.sides[side]) for side in ("positive", "negative")]
        return np.select(sides, [1.0, 0.0], np.nan)[found.codes]

    def kind_lines(self) -> list[str]:
        is_plain = self.column.numbers is not None or _sides_by_meaning(self.column)
        question = "which values are positive?" + " This is a guess." * (not is_plain)
        return self._counts() + confirm(question)

    def labels_match(self, values: set[str]) -> bool:
        return values == {"0", "1"} or super().labels_match(values)


class _Multiclass(OutcomeColumn):
    kind = Multiclass.kind

    @cached_property
    def y(self) -> Floats:
        found = self.column.cells.categories()
        return np.where(found.among(self.column.counts)[found.codes], found.codes, np.nan)

    def kind_lines(self) -> list[str]:
        other = "`kind: continuous`, or " * (self.column.numbers is not None)
        question = f"or, in place of `kind`, {other}lists of `positive` and `negative`."
        return self._counts() + confirm(question) + entry("kind", self.kind)


def is_prediction(column: Column) -> bool:
    return column.mentions(f"{vocabulary.PREDICTION}|{vocabulary.PREDICTOR}")


def name_evidence(column: Column) -> int:
    if is_prediction(column):
        return 0
    if column.is_called(vocabulary.OUTCOME):
        return 6
    return 3 * (
        column.mentions(vocabulary.OUTCOME_WORD) and not column.mentions(vocabulary.BOOKKEEPING)
    )


def rank_outcomes(columns: Sequence[Column], is_scan: bool) -> dict[Column, float]:
    """The columns that could be the outcome, by falling evidence."""
    possible = [c for c in columns if can_be_outcome(c) and not is_prediction(c)]
    binary = [c for c in possible if c.n_values == 2 and not c.is_called(vocabulary.SUBGROUP)]

    def evidence(column: Column) -> float:
        points: float = name_evidence(column)
        if not points and column.mentions(vocabulary.BOOKKEEPING):
            return -1
        if _sides_by_meaning(column):
            points += 1 + 2 * column.looks_like(r"(?i).*(pathogenic|benign|case|control).*", 0.2)
        if column.n_values == 2 and column in binary:
            at_edge = column is columns[0] or column is columns[-1]
            points += 0.5 + (at_edge or len(binary) == 1) * (1 if points else 1.5)
        # In a mutational scan, the score is what was measured.
        return points + 4 * (is_scan and column.is_called("score"))

    found = {column: evidence(column) for column in possible}
    return {c: found[c] for c in sorted(found, key=lambda c: -found[c]) if found[c] >= 0}


def can_be_outcome(column: Column) -> bool:
    has_classes = column.n_values <= min(MAX_CLASSES, max(2, column.n_given / 2))
    return column.n_values > 1 and (
        has_classes or column.numbers is not None or bool(_sides_by_meaning(column))
    )


def describe_outcome(column: Column) -> OutcomeColumn:
    if column.numbers is not None and column.n_values > (2 if column.has_fractions else 10):
        return _Continuous(column, {})
    sides = _sides_by_meaning(column) or _sides_by_convention(column)
    return (_Binary if "positive" in sides else _Multiclass)(column, sides)


def _sides_by_convention(column: Column) -> dict[str, list[str]]:
    """Of two classes, the positive is the higher number, or else the rarer."""
    undecided = [value for value in column.counts if _is_undecided(value)]
    classes = [value for value in column.counts if value not in undecided]
    if set(classes) == {"0", "1", "2"} and column.mentions(r"pheno\w*"):
        # PLINK writes 0 for an unknown phenotype.
        classes, undecided = ["1", "2"], [*undecided, "0"]
    if len(classes) != 2:
        return {"exclude": undecided}
    if column.numbers is not None:
        classes.sort(key=lambda value: float(plain(value)))
    elif _side(classes[0]) == "positive" or _side(classes[1]) == "negative":
        classes.reverse()
    return {"positive": classes[1:], "negative": classes[:1], "exclude": undecided}


def _is_undecided(value: str) -> bool:
    return bool(re.fullmatch(vocabulary.UNDECIDED, _spoken(value)))


def _spoken(value: str) -> str:
    return re.sub(r"_|(?<=[a-z])-", " ", plain(value))


def _side(value: str) -> str:
    """Pathogenic/Likely_pathogenic has the side that all its parts have."""
    parts = re.split(r"\s*[/,&]\s*", _spoken(value))
    for side, pattern in (("positive", vocabulary.POSITIVE), ("negative", vocabulary.NEGATIVE)):
        if all(re.fullmatch(pattern, part) for part in parts):
            return side
    return "exclude"


def _sides_by_meaning(column: Column) -> dict[str, list[str]]:
    if column.n_values > (MAX_SPELLINGS if column.numbers is None else 10):
        return {}
    sides: dict[str, list[str]] = {"positive": [], "negative": [], "exclude": []}
    for value in column.counts:
        sides[_side(value)].append(value)
    unknown = [value for value in sides["exclude"] if not _is_undecided(value)]
    if column.numbers is not None and (unknown or len(set(map(plain, sides["negative"]))) > 1):
        return {}
    mostly_known = sum(column.counts[value] for value in unknown) < column.n_given / 5
    return sides if sides["positive"] and sides["negative"] and mostly_known else {}


def outcome_lines(
    outcome: OutcomeColumn, alternatives: Sequence[Column], is_guess: bool
) -> list[str]:
    column, lines = outcome.column, []
    if is_guess:
        others = f" It could also be {quoted(names(alternatives), 'or')}." if alternatives else ""
        lines += confirm(f"is this the outcome that the models predict?{others}")
    lines += entry("column", column.name)
    lines += outcome.kind_lines()
    for side, values in outcome.sides.items():
        lines += entry(side, values) if values else []
    return block("outcome", lines)


def unknown_outcome_lines(candidates: Sequence[Column]) -> list[str]:
    """They name no column, so that the draft cannot run on a guess."""
    if candidates:
        advice = (
            f"the outcome column is unclear. It may be {quoted(names(candidates), 'or')}."
            " Run `init` again with `--outcome COLUMN`, or write `{column: COLUMN, kind: KIND}`,"
            " where KIND is binary, continuous, multiclass or time_to_event."
        )
    else:
        advice = (
            "no column can be the outcome. If another table has it, add `join: [{path: FILE, key: "
            "COLUMN}]` and name its column here. If each class has its own file, write `path: "
            "{positive: FILE, negative: FILE}` and `outcome: {column: source, positive: positive}`."
        )
    return [*confirm(advice), "outcome: FILL_THIS_IN"]


def runs_against(scores: Floats, outcome: OutcomeColumn) -> bool:
    """By more than two standard errors."""
    scores, y = scores[: len(outcome.y)], outcome.y[: len(scores)]
    return bool(rank_correlation(scores, y) * np.sqrt(np.sum(~np.isnan(scores + y))) < -2)


def rank_correlation(scores: Floats, y: Floats) -> float:
    """0 where too little is known."""
    both = ~np.isnan(scores + y)
    if both.sum() < _MIN_FOR_COPY or not (np.ptp(scores[both]) and np.ptp(y[both])):
        return 0.0
    return float(np.corrcoef(percentiles(scores[both]), percentiles(y[both]))[0, 1])


def gives_away(column: Column, outcome: OutcomeColumn) -> bool:
    """Whether it is the outcome in other words, or a replicate of it."""
    if not is_prediction(column) and column.words.startswith(f"{outcome.column.words} "):
        return True
    # Some columns were read in full, and others only at the top.
    y = outcome.y[: len(column.cells)]
    cells, known = column.cells.take(np.arange(len(y))), ~np.isnan(y)
    found = cells.categories()
    given = found.among(column.counts)[found.codes]
    # As a cause of death is, it may be recorded only for those who had the event.
    if "positive" in outcome.sides and _are_apart([y[known & given], y[known & ~given]]):
        return True
    if column.n_values <= FEW_VALUES:
        known &= given
        groups = [y[known & (found.codes == code)] for code in range(len(found.values))]
        if not supports(outcome.kind, "classes"):
            return _are_apart(groups)
        wrong = sum(len(group) - _commonest(group) for group in groups)
        blind = int(known.sum()) - _commonest(y[known])
        return blind >= _MIN_FOR_COPY and wrong <= (0 if is_prediction(column) else blind / 50)
    if column.numbers is None:
        return False
    numbers = column.numbers[: len(y)]
    if not supports(outcome.kind, "classes"):
        return abs(rank_correlation(numbers, y)) > 0.999
    return _are_apart([numbers[(y == k) & ~np.isnan(numbers)] for k in np.unique(y[known])])


def _commonest(values: Floats) -> int:
    return int(np.unique(values, return_counts=True)[1].max(initial=0))


def _are_apart(groups: Sequence[Floats]) -> bool:
    spans = sorted((group.min(), group.max()) for group in groups if len(group) >= _MIN_FOR_COPY)
    return len(spans) > 1 and all(spans[k][1] < spans[k + 1][0] for k in range(len(spans) - 1))

"""Which columns hold predictions, and their entries in a spec."""

import re
from collections.abc import Sequence

from evalspec.data.cells import plain
from evalspec.draft import vocabulary as said
from evalspec.draft.agreement import runs_against
from evalspec.draft.columns import Column, names
from evalspec.draft.outcome import Outcome, is_prediction
from evalspec.draft.text import Value, confirm, entry, new_name
from evalspec.outcomes import supports

MAX_SCORES = 15
# More nameless columns of fractions than this are taken for features.
_MAX_NAMELESS = 4


def find_scores(columns: Sequence[Column], outcome: Outcome | None) -> list[Column]:
    if outcome and not supports(outcome.kind, "one_score"):
        return _calls(columns, outcome)
    numeric = [c for c in columns if c.n_values > 2 and (c.numbers is not None or c.lists_numbers)]
    numeric = [c for c in numeric if c.mentions(said.PREDICTOR) or not c.mentions(said.BOOKKEEPING)]
    if outcome and outcome.column.is_called("score"):
        # Beside a measured score, other scores are its replicates.
        numeric = [c for c in numeric if is_prediction(c) or not c.mentions(said.SCORE)]
    named = [c for c in numeric if c.mentions(f"{said.SCORE}|{said.PREDICTOR}")]
    rest = [c for c in numeric if not c.mentions(f"{said.SCORE}|{said.PREDICTOR}")]
    nameless = [c for c in rest if c.has_fractions and not c.mentions(said.DESCRIPTIVE)]
    beside_predictors = any(column.mentions(said.PREDICTOR) for column in named)
    alone = nameless == rest and len(rest) < _MAX_NAMELESS
    if not (beside_predictors or alone):
        among_few = len(rest) <= 2 * _MAX_NAMELESS
        nameless = [column for column in nameless if among_few and column.lies_within(0, 1)]
    found = named if len(nameless) > _MAX_NAMELESS else nameless + named
    # The user's own scores come first, and second forms of published ones last.
    found.sort(key=lambda column: (column.mentions(said.TURNED), is_published(column)))
    return found[:MAX_SCORES] or (_calls(columns, outcome) if outcome else [])


def _calls(columns: Sequence[Column], outcome: Outcome) -> list[Column]:
    return [c for c in columns if is_prediction(c) and _gives_labels(c, outcome)][:MAX_SCORES]


def _gives_labels(column: Column, outcome: Outcome) -> bool:
    return outcome.labels_match(set(map(plain, column.counts)))


def class_scores(columns: Sequence[Column], outcome: Outcome) -> tuple[str, list[Column]] | None:
    """A pattern such as p_*, if there is a column of numbers for each class."""
    classes = [v.lower() for v in outcome.column.counts if v not in outcome.sides["exclude"]]
    numeric = {column.name.lower(): column for column in columns if column.has_fractions}
    for name in numeric:
        prefix = name.removesuffix(classes[0])
        if prefix and all(prefix + value in numeric for value in classes):
            return f"{prefix}*", [numeric[prefix + value] for value in classes]
    return None


def is_published(column: Column) -> bool:
    return column.mentions(said.PREDICTOR)


def is_risk(column: Column, outcome: Outcome | None) -> bool:
    is_event = outcome is not None and "positive" in outcome.sides
    return is_event and column.mentions(said.RISK) and column.lies_within(0, 1)


def score_entries(
    scores: Sequence[Column], outcome: Outcome | None, covariates: Sequence[Column]
) -> dict[Column, list[str]]:
    entries, taken = {}, list[str]()
    for column in scores:
        keys: dict[str, Value] = {"column": column.name}
        note: list[str] = []
        if outcome and _gives_labels(column, outcome) and not column.has_fractions:
            keys["output"] = "label"
        else:
            keys["direction"], note = _direction(column, outcome)
            if is_risk(column, outcome):
                keys["output"] = "probability"
            if column.lists_numbers:
                keys["reduce"] = "min" if keys["direction"] == "lower" else "max"
            if covariates and column.mentions(said.POLYGENIC):
                keys["adjust"] = names(covariates)
        taken.append(new_name(re.sub(r"(?<=.)\(.*\)", "", column.name), taken))
        entries[column] = [*note, *entry(taken[-1], keys)]
    return entries


def _direction(column: Column, outcome: Outcome | None) -> tuple[str, list[str]]:
    """From the name alone. To choose it by the outcome would lift noise above chance."""
    is_harm = outcome and "positive" in outcome.sides and not outcome.column.mentions(said.HEALTHY)
    lower = is_harm and column.mentions(said.LOWER_IS_HARMFUL) and not column.mentions(said.TURNED)
    direction, other = ("lower", "higher") if lower else ("higher", "lower")
    notes = (
        ["its name suggests that low scores mean harm. Is harm the positive class?"]
        if lower
        else []
    )
    numbers = column.numbers
    if outcome and numbers is not None and runs_against(-numbers if lower else numbers, outcome):
        notes += [
            "in this direction it is inversely associated with the outcome. If its "
            f"documentation agrees, write `{other}`."
        ]
    return direction, [line for note in notes for line in confirm(note)]

"""The blocks of a spec for a table of cases. Each column takes one role at most."""

from collections.abc import Mapping, Sequence

import numpy as np

from evalspec.core.errors import Place, error
from evalspec.core.prose import quote, suggest
from evalspec.data.codes import show_code, suspected_codes
from evalspec.data.extract import Extracted
from evalspec.data.names import positions
from evalspec.data.preview import Preview
from evalspec.draft import vocabulary
from evalspec.draft.columns import FEW_VALUES, Column, in_full, names
from evalspec.draft.contents import is_split
from evalspec.draft.follow_up import find_follow_up, is_status
from evalspec.draft.models import find_models
from evalspec.draft.outcome import (
    LIKELY,
    MAX_SPELLINGS,
    OutcomeColumn,
    can_be_outcome,
    describe_outcome,
    gives_away,
    name_evidence,
    outcome_lines,
    rank_outcomes,
    unknown_outcome_lines,
)
from evalspec.draft.people import n_copies
from evalspec.draft.relations import Relations, axis_lines, find_relations, row_lines, split_lines
from evalspec.draft.text import Value, block, comment, confirm, entries, entry, quoted
from evalspec.spec.data import BOOKKEEPING_COLUMNS, STACKING_COLUMNS


def study_blocks(
    sample: Preview, columns: list[Column], wanted: str | None, file_keys: Mapping[str, Value]
) -> list[list[str]]:
    columns = _with_hidden_values(columns, sample, wanted)
    if stacking := _imputation_lines(columns, sample):
        columns = [column for column in columns if column.name not in BOOKKEEPING_COLUMNS]
    chosen = named_outcome(columns, wanted, sample.name) if wanted is not None else None
    relations = find_relations([column for column in columns if column is not chosen])
    free = [c for c in columns if c.n_values > 1 and c not in relations.used]
    free = [column for column in free if column is chosen or not _numbers_rows(column)]
    weights = [c for c in free if c.numbers is not None and c.is_called(vocabulary.SAMPLING_WEIGHT)]
    free = [column for column in free if column not in weights or column is chosen]

    is_scan = bool(relations.mutant) or any(column.mentions("hgvs") for column in columns)
    ranked = rank_outcomes(free, is_scan)
    enough = max(LIKELY, max(ranked.values(), default=0) / 2)
    likely = [chosen] if chosen else [column for column in ranked if ranked[column] >= enough]
    outcome: OutcomeColumn | None = describe_outcome(likely[0]) if likely else None
    if censored := find_follow_up(free, next(iter(likely), None), bool(chosen), relations.person):
        outcome = censored
        likely = [
            censored.column,
            *(c for c in likely if c not in (censored.column, *censored.times)),
        ]
        free = [column for column in free if column not in (*censored.times, *censored.later)]
    free = [column for column in free if column not in likely[:1]]
    copies = [column for column in free if outcome and gives_away(column, outcome)]
    free = [column for column in free if column not in copies]

    models = find_models(free, outcome, relations)
    subgroups = [c for c in free if outcome and c.is_called(vocabulary.SUBGROUP)]
    subgroups = [column for column in subgroups if column.n_values <= FEW_VALUES]
    data = [*entries(file_keys), *_reading_lines([*likely[:1], *models.used], relations)]
    data += stacking or row_lines(relations)
    if repeated := 0 if stacking else n_copies([c for c in columns if not _numbers_rows(c)]):
        data += confirm(
            f"the table has exact copies of earlier rows ({repeated:,} found), which `run` reports "
            "as leakage. Unless they are separate observations, remove them from the table."
        )
    if weights := [column for column in weights if column is not chosen]:
        data += confirm(f"does {quoted(names(weights[:1]))} hold the sampling weights?")
        data += entry("weight", weights[0].name)
    if outcome:
        data += outcome_lines(outcome, likely[1:], is_guess=not chosen)
        ends = vocabulary.FOLLOW_UP + "|stop" * is_status(outcome.column)
        times = names(column for column in free if column.mentions(ends))
        if times and "positive" in outcome.sides and not censored:
            data += confirm(
                f"{quoted(times)} may be follow-up time. A binary outcome counts censored "
                "participants as event-free, which biases the results unless all were followed "
                "for the same time. Otherwise add `kind: time_to_event`, `time` and `horizon`."
            )
    else:
        data += unknown_outcome_lines([column for column in ranked if column not in models.used])
    used = {*models.used, *subgroups}
    unused = [column for column in free if column.numbers is not None and column not in used]
    notes = [
        *_listed("Left out, as they seem to be derived from the outcome", copies),
        *_listed(
            "Left out, as they seem to arise in follow-up", censored.later if censored else []
        ),
        *_listed("Other numeric columns, not used", unused),
    ]
    return [
        block("data", data),
        axis_lines(relations, free),
        block("splits", split_lines(relations, models.are_fitted)),
        models.lines + notes,
        entry("metrics", models.metrics) if models.metrics else [],
        entry("subgroups", names(subgroups)) if subgroups else [],
    ]


def _imputation_lines(columns: Sequence[Column], sample: Preview) -> list[str]:
    for column in (column for column in columns if column.name in STACKING_COLUMNS):
        person = STACKING_COLUMNS[column.name]
        if person in names(columns) and in_full([column], sample)[0].n_values > 1:
            return [*entry("id", person), *entry("imputation", column.name)]
    return []


def _with_hidden_values(columns: list[Column], sample: Preview, wanted: str | None) -> list[Column]:
    """A sorted table shows only one class, a few genes or only training rows at its top."""
    telling = [
        column
        for column in columns
        if column.n_values <= (MAX_SPELLINGS if column.numbers is None else FEW_VALUES)
        if name_evidence(column)
        or is_split(column)
        or column.name == wanted
        or column.is_called(f"{vocabulary.GENE}|{vocabulary.PERSON}|{vocabulary.SITE}")
    ]
    hidden = (telling + [c for c in columns if c.n_values == 1 and c not in telling])[:FEW_VALUES]
    full = dict(zip(hidden, in_full(hidden, sample), strict=True))
    return [full.get(column, column) for column in columns]


def named_outcome(columns: Sequence[Column], name: str, file: str) -> Column:
    if not (found := positions(name, names(columns))):
        message = f"there is no single column {quote(name)}. {suggest(name, names(columns))}"
        raise error(message, place=Place(file))
    if not can_be_outcome(columns[found[0]]):
        message = f"{quote(name)} holds neither numbers that vary nor 2 to 100 classes that repeat."
        raise error(f"{message} Choose another --outcome.", place=Place(file))
    return columns[found[0]]


def _numbers_rows(column: Column) -> bool:
    if column.n_values < column.n_given or not column.looks_like(r"\d+"):
        return False
    # Whatever its name, a running number tells only how the table was sorted.
    steps = np.diff([] if column.numbers is None else column.numbers)
    is_running = len(steps) > FEW_VALUES and steps.min() > 0 and np.median(steps) == 1
    is_data = name_evidence(column) or column.mentions(f"{vocabulary.SCORE}|{vocabulary.FOLLOW_UP}")
    return column.is_called(vocabulary.ROW_NUMBER) or bool(is_running and not is_data)


def _numeric_codes(column: Column) -> list[str]:
    numbers = column.numbers
    return [] if numbers is None else list(map(show_code, suspected_codes(numbers)))


def _reading_lines(used: Sequence[Column], relations: Relations) -> list[str]:
    lines = []
    missing: Value = sorted({word for column in used for word in column.missing_codes})
    # A code such as 9 or 99 may be a real value in another column.
    if any(map(_numeric_codes, used)):
        codes = {column.name: [*column.missing_codes, *_numeric_codes(column)] for column in used}
        missing = {name: values for name, values in codes.items() if values}
    if missing:
        question = "are these codes for missing values? List any real value under `not_missing`."
        lines += [*confirm(question), *entry("missing", missing)]
    cut = {
        column.name: {"column": table.header[table.source].strip(), "pattern": table.pattern}
        for column in (*used, *relations.used)
        if isinstance(table := column.cells.table, Extracted)
    }
    return lines + block("extract", entries(cut))


def _listed(what: str, columns: Sequence[Column]) -> list[str]:
    return comment(f"{what}: {quoted(names(columns))}.") if columns else []

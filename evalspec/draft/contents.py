"""Kinds of column that their values give away: mutants, sequences, dates and splits."""

import numpy as np

from evalspec.axes.position import parse_mutant
from evalspec.core.errors import EvalspecError
from evalspec.data.dates import read_times
from evalspec.draft import vocabulary
from evalspec.draft.columns import FEW_VALUES, Column
from evalspec.draft.outcome import name_evidence
from evalspec.inference.support import MIN_CLUSTERS
from evalspec.splits.predefined import FOLD_PREFIX

# Antibodies and T-cell receptors are all homologous, so only near copies say anything.
RECEPTOR, RECEPTOR_IDENTITY = r"cdr\w*|tcr\w*|heavy|light|vh|vl|antibody|nanobody", 0.9
# Shorter sequences align by chance.
_MIN_FOR_HOMOLOGY = 30
_MUTANT = r"(p\.\(?\[?)?[A-Z]([a-z]{2})?\d+[A-Za-z*=_].*"
_DATE = r"\d{4}[-/.]\d\d?[-/.]\d\d?.*|\d\d?[-/. ]\w{1,3}[-/. ]\d{4}.*|[A-Z][a-z]+ \d\d?, \d{4}"
_ROLE = "(?i)train(ing)?|test(ing)?|val|valid|validation|dev"


def names_roles(column: Column) -> bool:
    return column.looks_like(_ROLE)


def is_split(column: Column) -> bool:
    is_numbered = column.mentions(vocabulary.FOLD) and column.looks_like(r"-1|\d\d?(\.0)?")
    is_folds = is_numbered or column.looks_like(rf"(?i){FOLD_PREFIX}\d+")
    return names_roles(column) or (is_folds and column.n_values <= FEW_VALUES)


def holds_mutants(column: Column) -> bool:
    # Accessions such as Q9NQZ7 and genes such as C1R are no mutants.
    parsed = (parse_mutant(value) is not None for value in column.examples)
    return column.looks_like(_MUTANT, 0.8) and sum(parsed) >= 0.95 * len(column.examples)


def holds_sequences(column: Column) -> bool:
    return column.looks_like(r"[A-Z*]{20,}|[ACGTUNacgtun]{8,}", 0.95)


def is_dna(column: Column) -> bool:
    return column.looks_like("(?i)[ACGTUN]+", 0.9)


def are_variants(sequences: Column) -> bool:
    """Whether they have one length, and at most positions one letter."""
    if len(set(map(len, sequences.counts))) > 1:
        return False
    letters = np.array([list(text) for text in sequences.examples])
    return bool((letters == letters[0]).mean() > 0.6)


def are_diverse(sequences: Column) -> bool:
    long_enough = np.median(list(map(len, sequences.examples))) >= _MIN_FOR_HOMOLOGY
    return bool(long_enough) and sequences.n_values >= MIN_CLUSTERS and not are_variants(sequences)


def holds_dates(column: Column) -> bool:
    is_year = column.mentions(vocabulary.TIME) and column.looks_like(r"(19|20)\d\d(\d{4})?")
    if column.mentions("birth|dob") or not (is_year or column.looks_like(_DATE)):
        return False
    try:
        return read_times(column.cells, None).are_dates
    except EvalspecError:
        return False


def looks_like_groups(column: Column) -> bool:
    """Many small sets of rows. To resample them costs little if they prove to be unrelated."""
    is_spread = max(column.counts.values()) < column.n_given / 5
    is_text = column.looks_like(r"[A-Za-z].*") and not name_evidence(column)
    return is_text and is_spread and FEW_VALUES < column.n_values <= column.n_given / 2


def holds_chromosomes(column: Column) -> bool:
    return column.is_called(vocabulary.CHROMOSOME) or column.looks_like(r"chr\w+")

"""What identifies a row, how rows are related, and the splits that follow from that."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from evalspec.core.prose import count
from evalspec.draft import vocabulary
from evalspec.draft.columns import FEW_VALUES, Column, called, names
from evalspec.draft.contents import (
    are_diverse,
    holds_chromosomes,
    holds_dates,
    holds_mutants,
    holds_sequences,
    is_dna,
    is_split,
    looks_like_groups,
)
from evalspec.draft.text import Value, block, comment, confirm, entry, new_name, quoted
from evalspec.inference.support import FEW_UNITS, LEAST_UNITS
from evalspec.spec.splits import DEFAULT_FOLDS


@dataclass
class Relations:
    """Filled in by `find_relations`."""

    id: list[Column] = field(default_factory=list)
    axis_lines: list[str] = field(default_factory=list)
    # The axes that a split must keep together; for want of these, others and their folds.
    dependence: list[str] = field(default_factory=list)
    strata: dict[str, Value] = field(default_factory=dict)
    has_date: bool = False
    given: Column | None = None
    # Tells apart copies of the rows, which must not be pooled.
    copy: Column | None = None
    mutant: Column | None = None
    sequence: Column | None = None
    used: list[Column] = field(default_factory=list)

    def add(self, name: str, note: list[str], **keys: Column | Value) -> None:
        self.used += [value for value in keys.values() if isinstance(value, Column)]
        written = {k: v.name if isinstance(v, Column) else v for k, v in keys.items()}
        self.axis_lines += [*note, *entry(name, written)]
        if keys.get("kind") == "chromosome":
            self.strata[name] = DEFAULT_FOLDS
        elif keys.get("role") == "stratum":
            self.strata |= {} if "kind" in keys else {name: "each"}
        elif keys.get("kind") != "time":
            self.dependence.append(name)


def find_relations(columns: Sequence[Column]) -> Relations:
    varied = [column for column in columns if column.n_values > 1]
    found = Relations(
        given=next(filter(is_split, varied), None),
        copy=called((c for c in varied if c.n_values <= FEW_VALUES), vocabulary.COPY),
        mutant=next(filter(holds_mutants, varied), None),
        sequence=next(filter(holds_sequences, varied), None),
    )
    gene = _add_groups(found, varied)
    _add_places(found, columns, gene)
    if found.sequence and are_diverse(found.sequence):
        note = confirm("sequences that align above this `identity` are related.")
        identity = 0.8 if is_dna(found.sequence) else 0.3
        found.add("homologs", note, kind="homology", column=found.sequence, identity=identity)
    if date := next(filter(holds_dates, varied), None):
        found.add("date", [], kind="time", column=date)
        found.has_date = True
    unclaimed = (c for c in varied if c not in (*found.used, found.mutant, found.sequence))
    if not found.dependence and (group := next(filter(looks_like_groups, unclaimed), None)):
        note = confirm("these values repeat. Are observations with the same value related?")
        found.add(new_name("group", found.strata), note, column=group)
    found.id = next(filter(_identify, _possible_ids(columns, gene, found.mutant)), [])
    found.used += [
        *found.id,
        *filter(None, (found.given, found.copy, found.mutant, found.sequence)),
    ]
    return found


def _add_groups(found: Relations, columns: Sequence[Column]) -> Column | None:
    """Returns the column of genes."""
    repeating = [c for c in columns if c.n_values < c.n_given and not c.has_fractions]
    chosen = {}
    for name, pattern in (
        ("gene", vocabulary.GENE),
        ("person", vocabulary.PERSON),
        ("site", vocabulary.SITE),
    ):
        fitting = [c for c in repeating if c.is_called(pattern) and not holds_chromosomes(c)]
        if not fitting:
            continue
        # The fullest column, and of those the one with the largest groups.
        fullest = max(column.n_given for column in fitting)
        full = (column for column in fitting if column.n_given >= 0.95 * fullest)
        column = chosen[name] = min(full, key=lambda c: (c.n_values < LEAST_UNITS, c.n_values))
        keys: dict[str, Value] = {}
        if sign := next((s for s in ";|" if any(s in value for value in column.counts)), None):
            keys["separator"] = sign
        groups = count(column.n_values, "group")
        if column.n_values < (FEW_UNITS if name == "site" else LEAST_UNITS):
            keys["role"] = "stratum"
            note = (
                f"only {groups}, so the confidence intervals apply to these groups and do not "
                "generalise to new ones."
            )
        else:
            note = f"confidence intervals will account for clustering in these {groups}."
        is_other = column.mentions("family|fid|cluster|group|assay|dms")
        found.add(
            new_name(column.words, found.dependence) if is_other else name,
            confirm(note),
            column=column,
            **keys,
        )
    return chosen.get("gene")


def _add_places(found: Relations, columns: Sequence[Column], gene: Column | None) -> None:
    whole = [column for column in columns if column.looks_like(r"\d+(\.0)?")]
    start, end = called(whole, vocabulary.START), called(whole, vocabulary.END)
    chromosome = next(filter(holds_chromosomes, columns), None)
    if chromosome and chromosome.n_values >= DEFAULT_FOLDS:
        found.add("chromosome", [], kind="chromosome", column=chromosome)
    if gene and gene.n_values >= LEAST_UNITS:
        return
    if residue := found.mutant or (None if chromosome else called(whole, vocabulary.RESIDUE)):
        note = comment("Substitutions at the same residue are related.")
        more: dict[str, Column | Value] = {"protein": gene} if gene else {}
        if residue.looks_like(r".*\d.*[:,;+/| ].*\d.*", 0.2):
            note = comment(
                "Multiple mutants link all observations into one cluster, so confidence intervals "
                "do not use this axis."
            )
            more["role"] = "stratum"
        found.add("residue", note, kind="position", column=residue, **more)
    elif chromosome and start:
        keys: dict[str, Column | Value] = {"start": start, **({"end": end} if end else {})}
        if end and start.numbers is not None and (start.numbers == end.numbers).any():
            keys["first_base"] = 1
        note = confirm("rows that overlap are related. Add `buffer: 10kb` if neighbours are too.")
        found.add("locus", note, kind="region", chromosome=chromosome, **keys)


def _possible_ids(
    columns: Sequence[Column], gene: Column | None, mutant: Column | None
) -> Iterator[list[Column]]:
    yield from (
        [c]
        for c in columns
        if c.is_called(f"{vocabulary.ID}|{vocabulary.PERSON}") and not c.has_fractions
    )
    alleles = [column for column in columns if column.is_called(vocabulary.ALLELE)][:2]
    chromosome, start = called(columns, vocabulary.CHROMOSOME), called(columns, vocabulary.START)
    if chromosome and start and len(alleles) == 2:
        yield [chromosome, start, *alleles]
    if mutant:
        yield [gene, mutant] if gene else [mutant]


def _identify(columns: Sequence[Column]) -> bool:
    """No row may lack an id, as it would be left out. A few may repeat one, which is checked."""
    n = min(len(column.cells) for column in columns)
    if any(column.n_given < len(column.cells) for column in columns):
        return False
    rows = zip(
        *(column.cells.take(np.arange(n)).text().to_pylist() for column in columns), strict=True
    )
    return len(set(rows)) >= (0.2 if columns[0].is_called("uploaded variation") else 0.95) * n


def row_lines(found: Relations) -> list[str]:
    ids = names(found.id)
    lines = entry("id", ids[0] if len(ids) == 1 else ids) if ids else []
    if copy := found.copy:
        lines += confirm(f"rows seem to repeat for each of {quoted(copy.counts)}, so one is kept.")
        lines += entry("where", {copy.name: next(iter(copy.counts))})
    return lines


def axis_lines(found: Relations, others: Sequence[Column]) -> list[str]:
    if found.dependence:
        return block("axes", found.axis_lines)
    repeating = [c for c in others if LEAST_UNITS <= c.n_values <= c.n_given / 2]
    groups = names(column for column in reversed(repeating) if not column.has_fractions)
    return [
        *confirm(
            "observations are taken to be independent. If some are from the same patient, site or "
            "gene, add that column under `axes`, as `NAME: {column: COLUMN}`. Otherwise the "
            "confidence intervals will be too narrow."
            + f" Values repeat in {quoted(groups)}."
            * bool(groups)
        ),
        *block("axes", found.axis_lines),
    ]


def split_lines(found: Relations, fitted: bool) -> list[str]:
    """Fixed scores need no split of their own."""
    lines = []
    if found.given:
        lines += confirm(
            "the table has its own split, so only its test set is evaluated. Add "
            "`trained_in: given` to any model that was trained on its training set."
        )
        lines += entry("given", {"given": found.given.name})
    if fitted and found.dependence:
        lines += entry(
            f"by_{found.dependence[0]}", {"by": found.dependence, "folds": DEFAULT_FOLDS}
        )
    elif fitted and found.strata:
        name, folds = next(iter(found.strata.items()))
        lines += entry(f"by_{name}", {"by": name, "folds": folds})
    elif fitted and not found.given:
        lines += confirm(
            "if observations are related, add `by: AXIS`. Otherwise cross-validation "
            "overestimates the performance of a fitted model."
        )
        lines += entry("random", {"folds": DEFAULT_FOLDS})
    if fitted and found.has_date:
        lines += comment("For temporal validation, add `later: {by: date, test: 0.2}`.")
    return lines

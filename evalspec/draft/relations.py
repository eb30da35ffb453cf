"""What identifies a row, how rows are related, and the splits that follow from that."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from evalspec.core.prose import count
from evalspec.draft import vocabulary
from evalspec.draft.columns import FEW_VALUES, Column, called, names
from evalspec.draft.contents import (
    RECEPTOR,
    RECEPTOR_IDENTITY,
    are_diverse,
    holds_chromosomes,
    holds_dates,
    holds_mutants,
    holds_sequences,
    is_dna,
    is_split,
    looks_like_groups,
    names_roles,
)
from evalspec.draft.people import repeated_identifier
from evalspec.draft.roles import holds_residues
from evalspec.draft.text import Value, block, comment, confirm, entry, new_name, quoted
from evalspec.inference.support import MIN_CLUSTERS, RELIABLE_CLUSTERS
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
    # The most varied first.
    sequences: list[Column] = field(default_factory=list)
    person: Column | None = None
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
        sequences=sorted(filter(_describes_rows, varied), key=lambda column: -column.n_values),
    )
    gene = _add_groups(found, varied)
    _add_places(found, columns, gene)
    if found.sequences:
        _add_sequences(found, found.sequences[0])
    if date := next(filter(holds_dates, varied), None):
        found.add("date", [], kind="time", column=date)
        found.has_date = True
    unclaimed = [c for c in varied if c not in (*found.used, found.mutant, *found.sequences)]
    if not (found.dependence or found.copy) and (person := repeated_identifier(unclaimed)):
        note = confirm(
            f"{count(person.n_given, 'row')} have {count(person.n_values, 'value')} of "
            f"{quoted([person.name])}. Are rows with the same value from one participant?"
        )
        found.add("person", note, column=person)
        found.person = person
    if not found.dependence and (group := next(filter(looks_like_groups, unclaimed), None)):
        note = confirm("these values repeat. Are observations with the same value related?")
        found.add(new_name("group", found.strata), note, column=group)
    found.id = next(filter(_identify, _possible_ids(columns, gene, found.mutant)), [])
    found.used += [*found.id, *found.sequences, *filter(is_split, varied)]
    found.used += filter(None, (found.copy, found.mutant))
    return found


def _describes_rows(column: Column) -> bool:
    """A few peptides, such as the epitopes of a screen, are categories."""
    return holds_sequences(column) or (column.n_values > FEW_VALUES and holds_residues(column))


def _add_sequences(found: Relations, column: Column) -> None:
    if are_diverse(column):
        is_receptor = column.mentions(RECEPTOR)
        identity = RECEPTOR_IDENTITY if is_receptor else 0.8 if is_dna(column) else 0.3
        note = confirm("sequences that align above this `identity` are related.")
        found.add("homologs", note, kind="homology", column=column, identity=identity)
    elif not found.dependence and MIN_CLUSTERS <= column.n_values < column.n_given:
        note = confirm(
            "rows with the same sequence are related. To relate similar sequences too, add "
            "`kind: homology` and an `identity`."
        )
        found.add("sequence", note, column=column)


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
        column = chosen[name] = min(full, key=lambda c: (c.n_values < MIN_CLUSTERS, c.n_values))
        keys: dict[str, Value] = {}
        if sign := next((s for s in ";|" if any(s in value for value in column.counts)), None):
            keys["separator"] = sign
        groups = count(column.n_values, "group")
        if column.n_values < (RELIABLE_CLUSTERS if name == "site" else MIN_CLUSTERS):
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
    found.person = chosen.get("person")
    return chosen.get("gene")


def _add_places(found: Relations, columns: Sequence[Column], gene: Column | None) -> None:
    whole = [column for column in columns if column.looks_like(r"\d+(\.0)?")]
    start, end = called(whole, vocabulary.START), called(whole, vocabulary.END)
    chromosome = next(filter(holds_chromosomes, columns), None)
    if chromosome and chromosome.n_values >= DEFAULT_FOLDS:
        found.add("chromosome", [], kind="chromosome", column=chromosome)
    if gene and gene.n_values >= MIN_CLUSTERS:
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
    repeating = [c for c in others if MIN_CLUSTERS <= c.n_values <= c.n_given / 2]
    measured = f"{vocabulary.DESCRIPTIVE}|{vocabulary.BOOKKEEPING}"
    groups = names(
        column
        for column in reversed(repeating)
        if not column.has_fractions and (column.mentions("id") or not column.mentions(measured))
    )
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
            if names_roles(found.given)
            else "the table has its own cross-validation folds. Add `trained_in: given` to any "
            "column of predictions that was made with them."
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

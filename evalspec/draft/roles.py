"""What each column of a released split is for, judged from its name and all of its values."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalspec.axes.partners import share_names
from evalspec.core.arrays import Ints, Mask
from evalspec.core.errors import EvalspecError
from evalspec.data.identifiers import canonical, codes_of, is_among, is_in, positions
from evalspec.data.keys import row_keys
from evalspec.data.numbers import parse_numbers
from evalspec.data.variants import has_variants
from evalspec.draft import vocabulary
from evalspec.draft.columns import FEW_VALUES, Column, called
from evalspec.draft.contents import (
    holds_chromosomes,
    holds_dates,
    holds_mutants,
    holds_sequences,
    is_split,
)
from evalspec.draft.sets import Sets

# The proportion of a set's values that are distinct in a column that identifies rows.
DISTINCT = 0.95
_KEY = r"( ?(id|ids|nbr|no|num|number|code|name|key|barcode))"
_INDIVIDUAL = (
    rf"(.* )?(patient|subj(ect)?|participant|person|individual|donor|sample|user|speaker){_KEY}?"
    rf"|(.* )?(case|lesion|slide|animal|mouse|specimen|stay|hadm|admission|encounter|pat|pt"
    rf"|household|mother|customer|record|recording|image){_KEY}|fid|iid|eid|pid|mrn|ptid|rid|id"
    r"|u?subjid|mouse|lesion|slide|household"
)
_SEQUENCE = r"seq|sequences?|peptide|epitope|antigen|cdr3\w*|tcr\w*|guide|sgrna|spacer"
_ANTIGEN = r"peptide|epitope|antigen"
_MOLECULE = r"smiles|inchi ?(key)?|selfies"
_DRUG = rf"(drug|compound|ligand|molecule|chemical){_KEY}?"
_TARGET = rf"(target|protein|receptor|kinase|cell line|gene|uniprot){_KEY}?"
_SMILES = r"(\[[^\]\s]+\]|Br|Cl|[BCNOPSFIbcnops\d()=#@+\-/\\.%:*])+"
_LIFELONG = r"sex|gender|(is )?(fe)?male|race|ethnicity|year of birth|birth ?year"
_MAX_COMPARED = 50
# In standard errors.
_BEYOND_CHANCE = 3.3
_SIDE = r" ?([ab12]|left|right)$"


@dataclass
class Roles:
    """Filled in by `find_roles`. A column has one role, except that a key may also be a group."""

    # What together names a variant or a mutant.
    variant: list[Column] = field(default_factory=list)
    mutant: Column | None = None
    identifiers: list[Column] = field(default_factory=list)
    # Numbered anew in each set, so that equal values mean nothing.
    renumbered: list[Column] = field(default_factory=list)
    sequences: list[Column] = field(default_factory=list)
    molecules: list[Column] = field(default_factory=list)
    pair: list[Column] = field(default_factory=list)
    # Whether either partner can be in either column.
    symmetric: bool = False
    gene: Column | None = None
    individuals: list[Column] = field(default_factory=list)
    site: Column | None = None
    # The chromosome, start and perhaps end.
    locus: list[Column] = field(default_factory=list)
    date: Column | None = None
    # Their many values recur, and nothing says what they are.
    recurring: list[Column] = field(default_factory=list)
    numbers: list[Column] = field(default_factory=list)
    categories: list[Column] = field(default_factory=list)
    unused: list[Column] = field(default_factory=list)


def measures(column: Column) -> bool:
    """Whether it holds numbers with fractions, which is quicker to learn than its values."""
    try:
        numbers, is_text = parse_numbers(column.cells)
    except EvalspecError:
        return False
    if is_text.any():
        return column.has_fractions
    return bool((numbers[np.isfinite(numbers)] % 1).any())


def holds_residues(column: Column) -> bool:
    """Also peptides and lower-case proteins, which could be words."""
    if holds_sequences(column) or column.looks_like(r"(?i)[a-z*]{40,}|[a-z*-]{60,}", 0.95):
        return True
    if column.mentions(_SEQUENCE):
        return column.looks_like(r"[A-Za-z*]+", 0.95) and column.looks_like(r"[A-Z*]{5,}", 0.5)
    return column.n_values > FEW_VALUES and column.looks_like(r"[AC-IK-NP-TV-Y]{7,}", 0.9)


def holds_molecules(column: Column) -> bool:
    if column.mentions(_MOLECULE):
        return column.numbers is None
    return column.looks_like(_SMILES, 0.95) and column.looks_like(r".*[Cc].*[(=].*", 0.5)


def find_roles(sets: Sets, columns: Sequence[Column]) -> Roles:
    found, left = Roles(), list(columns)

    def take(fits: Callable[[Column], object], most: int | None = None) -> list[Column]:
        taken = [column for column in left if fits(column)][:most]
        left[:] = [column for column in left if column not in taken]
        return taken

    fractions = take(measures)
    take(lambda column: not column.n_values)
    found.molecules, found.sequences = take(holds_molecules), take(holds_residues)
    _find_places(found, left)
    take(lambda column: column in (*found.locus, *found.variant))
    take(lambda column: column.n_values == 1 and column.n_given == len(column.cells))
    found.unused += take(lambda column: is_split(column) or _names_the_set(sets, column))
    found.pair, found.symmetric = _find_pair(found, left)
    take(lambda column: column in found.pair)
    found.date = next(iter(dates := take(holds_dates)), None)
    found.unused += dates[1:]
    found.mutant = next(iter(take(holds_mutants, 1)), None)
    found.variant = found.variant or take(_holds_variants, 1)

    for column in take(lambda column: _identifies(sets, column)):
        is_trusted = not _is_renumbered(sets, column)
        (found.identifiers if is_trusted else found.renumbered).append(column)
    found.unused += take(lambda column: _numbers_rows(sets, column))
    for column in take(lambda c: c.is_called(_INDIVIDUAL) and c.n_values > 2 and not sets.is_fasta):
        is_trusted = not _numbers_other_people(sets, column)
        (found.individuals if is_trusted else found.renumbered).append(column)
    genes = take(
        lambda c: (
            c.is_called(rf"{vocabulary.GENE}|(protein|gene|transcript|pdb){_KEY}") and _is_name(c)
        )
    )
    # Of the full columns, accessions before names, and then the one with the largest groups.
    full = [c for c in genes if c.n_given >= DISTINCT * max(own.n_given for own in genes)]
    found.gene = min(
        full, key=lambda c: (c.looks_like(r".* .*", 0.2), c.n_values < 5, c.n_values), default=None
    )
    found.unused += (column for column in genes if column is not found.gene)
    found.site = next(iter(take(lambda column: column.is_called(vocabulary.SITE), 1)), None)
    if sets.is_fasta:
        found.recurring = take(lambda column: column.name == "id" and column.n_values > FEW_VALUES)
        return found
    is_code = take(
        lambda c: c.n_values > FEW_VALUES and c.is_called(vocabulary.ID) and c.words != "name"
    )
    # An identifier of so few rows each names their source, whatever that is.
    found.individuals += (small := [c for c in is_code if c.n_values > c.n_given / 3])
    is_code = [column for column in is_code if column not in small]
    found.numbers = fractions + take(lambda column: column.numbers is not None)
    found.categories = take(lambda column: column.n_values <= FEW_VALUES)
    found.recurring = is_code + take(lambda column: column.n_values < DISTINCT * column.n_given)
    found.unused += left
    return found


def _is_name(column: Column) -> bool:
    """A column called protein or group may instead hold an amount or a treatment arm."""
    if column.is_called("protein"):
        return column.numbers is None
    return column.n_values > 10 or not column.mentions("group|family|cluster|assay")


def _holds_variants(column: Column) -> bool:
    return column.numbers is None and has_variants(
        canonical(pa.array(column.examples, pa.large_string()))
    )


def _find_places(found: Roles, columns: Sequence[Column]) -> None:
    whole = [column for column in columns if column.looks_like(r"\d+(\.0)?")]
    chromosome = next(
        (c for c in columns if holds_chromosomes(c) and not c.looks_like(r".*\d{4}.*", 0.5)), None
    )
    chromosome = chromosome or called(columns, vocabulary.CHROMOSOME)
    start, end = called(whole, vocabulary.START), called(whole, vocabulary.END)
    if chromosome and not start and columns[0] is chromosome and whole[:2] == list(columns[1:3]):
        # As in a BED file with no header.
        start, end = [*whole, None, None][:2]
    if chromosome and start:
        found.locus = [chromosome, start, *filter(None, [end])]
        alleles = [column for column in columns if column.is_called(vocabulary.ALLELE)][:2]
        found.variant = [chromosome, start, *alleles] if len(alleles) == 2 else []


def _find_pair(found: Roles, others: Sequence[Column]) -> tuple[list[Column], bool]:
    many = [column for column in others if column.n_values > FEW_VALUES]
    names = [c for c in many if c.numbers is None or c.mentions("id|protein|gene|drug|node")]
    for group in (found.sequences, found.molecules, names):
        for one, other in combinations(group[:30], 2):
            named_alike = re.sub(_SIDE, "", one.words) == re.sub(_SIDE, "", other.words)
            is_entity = group is not names or one.mentions("id|protein|gene|drug|node|uniprot")
            if named_alike and is_entity and share_names(one.cells, other.cells):
                return [one, other], True
    drug = next(iter(found.molecules), None) or called(names, _DRUG)
    targets = (
        c for c in others if c.is_called(_TARGET) and (c.numbers is None or c.mentions("id"))
    )
    target = next(iter(found.sequences), None) or next(targets, None)
    if drug and target and target.n_values > 1:
        return [drug, target], False
    by_variety = sorted(found.sequences, key=lambda column: -column.n_values)
    antigen = next((column for column in found.sequences if column.mentions(_ANTIGEN)), None)
    receptors = [column for column in by_variety if column.mentions(r"cdr3\w*|tcr\w*")]
    receptors.sort(key=lambda column: not column.is_called("cdr3 ?b(eta)?"))
    if antigen and receptors:
        return [receptors[0], antigen], False
    for other in by_variety[1:]:
        if (
            other.n_values > 1
            and _n_distinct([by_variety[0], other]) > 1.5 * by_variety[0].n_values
        ):
            return [by_variety[0], other], False
    return [], False


def _n_distinct(columns: Iterable[Column]) -> int:
    return int(codes_of(row_keys([column.cells for column in columns])).max()) + 1


def _values(column: Column, rows: Mask) -> pa.Array:
    text = column.cells.take(np.flatnonzero(rows)).text()
    return text.filter(~is_among(text, column.cells.missing_names))


def proportion_seen(sets: Sets, column: Column) -> float:
    """Of the test rows, those that have the value of a training row."""
    seen = is_in(*(_values(column, sets.rows[role]) for role in ("test", "train")))
    return float(seen.sum() / sets.rows["test"].sum())


def _names_the_set(sets: Sets, column: Column) -> bool:
    """Such a column would make a copy differ from its original."""
    each = (pc.count_distinct(_values(column, rows)).as_py() for rows in sets.rows.values())
    return column.n_values <= len(sets.rows) and all(n <= 1 for n in each)


def _is_distinct(sets: Sets, column: Column) -> bool:
    """Whether its values hardly repeat within a file."""
    if column.n_values < column.n_given / (len(sets.pieces) + 1):
        return False
    own = (_values(column, rows) for rows in sets.pieces)
    return sum(len(pc.unique(values)) for values in own) >= DISTINCT * column.n_given


def _identifies(sets: Sets, column: Column) -> bool:
    """Its values hardly repeat within a set, and are names or long texts."""
    is_text = column.numbers is None and column.looks_like(r".{30,}", 0.5) and not sets.is_fasta
    if is_text and column.n_values > 2 * column.n_given / 3:
        return True
    if column.has_fractions or not _is_distinct(sets, column):
        return False
    if column.is_called(f"{vocabulary.GENE}|{_INDIVIDUAL}|{vocabulary.ID}"):
        # Two people can have one name.
        return not (column.mentions("name") and column.looks_like(r".* .*", 0.5))
    if column.n_values <= FEW_VALUES or sets.is_fasta or column.looks_like(r"[-+.,\deE]+", 0.5):
        return False
    return is_text or len(sets.columns) <= 3 or column.looks_like(r"\S*[A-Za-z]\S*")


def _numbers_rows(sets: Sets, column: Column) -> bool:
    """A running number would make a copy differ from its original."""
    if column.is_called(vocabulary.ROW_NUMBER) and column.words != "x":
        return True
    if column.numbers is None or column.n_values <= FEW_VALUES or not _is_distinct(sets, column):
        return False
    return bool(np.nanmax(column.numbers) - np.nanmin(column.numbers) < 3 * column.n_values)


def _is_renumbered(sets: Sets, column: Column) -> bool:
    """Whether equal values in two sets are no sign of one record."""
    if column.mentions("patient|subject|participant|donor|person"):
        return _numbers_other_people(sets, column)
    train, test = (np.flatnonzero(sets.rows[role]) for role in ("train", "test"))
    counted = [_counts_from_one(_values(column, sets.rows[role])) for role in ("train", "test")]
    restarts = all(counted)
    at = positions(column.cells.take(test).text(), column.cells.take(train).text())
    # If one cohort is numbered from 1, the other's numbers recur in it even if it skips some.
    n_equal = np.count_nonzero(at >= 0)
    collides = any(counted) and 2 * n_equal > min(len(train), len(test)) and len(sets.columns) > 2
    if not (restarts or collides or sets.is_fasta) or (at < 0).all():
        return restarts
    pairs = test[at >= 0], train[at[at >= 0]]
    others = [c for c in sets.columns[:_MAX_COMPARED] if c is not column]
    chances = [_agreement(sets, other, *pairs) for other in others]
    return bool(np.prod(chances) > 0.05) and sum(_is_remeasured(c, *pairs) for c in others) < 2


def _is_remeasured(column: Column, rows: Ints, partners: Ints) -> bool:
    """Whether a measurement is alike in these pairs of rows, but not because both are sorted."""
    if not column.has_fractions or not _are_alike(column, rows, partners):
        return False
    return not any(_are_alike(column, rows, np.roll(partners, shift)) for shift in (1, -1))


def _numbers_other_people(sets: Sets, column: Column) -> bool:
    """Whether each set counts its people from 1, and those of one number cannot be the same.

    One person's measurements may well be unrelated, so only a lifelong trait can show that.
    """
    train, test = (_values(column, sets.rows[role]) for role in ("train", "test"))
    if not (_counts_from_one(train) and _counts_from_one(test)):
        return False
    # A random split of each person's rows also has nearly every number in both sets.
    fewer, more = sorted(len(pc.unique(own)) for own in (train, test))
    if fewer > 0.7 * more and not _is_distinct(sets, column):
        return False
    rows, others = (np.flatnonzero(sets.rows[role]) for role in ("test", "train"))
    at = positions(column.cells.take(rows).text(), column.cells.take(others).text())
    at, first = np.unique(at, return_index=True)
    pairs = rows[first[at >= 0]], others[at[at >= 0]]
    telling = [
        other
        for other in sets.columns[:_MAX_COMPARED]
        if other is not column and not _names_the_set(sets, other)
        if other.has_fractions or not _numbers_rows(sets, other)
    ]
    differ = any(other.is_called(_LIFELONG) and _differs(other, *pairs) for other in telling)
    return differ and not any(_are_alike(other, *pairs) for other in telling)


def _differs(column: Column, rows: Ints, partners: Ints) -> bool:
    """Whether it differs in a fifth of these pairs of rows, even if each set has its own codes."""
    codes, given = codes_of(column.cells.text()), np.isin(column.cells.text(), list(column.counts))
    known = given[rows] & given[partners]
    a, b = codes[rows[known]], codes[partners[known]]
    # The commonest partner of each value is taken for its other spelling.
    matched = (
        sum(np.bincount(other[own == code]).max() for code in np.unique(own))
        for own, other in ((a, b), (b, a))
    )
    return len(a) >= FEW_VALUES and bool(max(matched) < 0.8 * len(a))


def _are_alike(column: Column, rows: Ints, partners: Ints) -> bool:
    """Whether these pairs of rows are equal, or correlated, far beyond chance."""
    codes = codes_of(column.cells.text())
    a, b = (np.bincount(codes[own], minlength=codes.max() + 1) for own in (rows, partners))
    expected = float(a @ b) / len(rows)
    spread = np.sqrt(expected * (1 - expected / len(rows)))
    if np.count_nonzero(codes[rows] == codes[partners]) > expected + 1 + _BEYOND_CHANCE * spread:
        return True
    if column.numbers is None:
        return False
    known = ~np.isnan(column.numbers[rows] + column.numbers[partners])
    x, y = (
        np.unique(column.numbers[own][known], return_inverse=True)[1] for own in (rows, partners)
    )
    return bool(x.any() and y.any() and np.corrcoef(x, y)[0, 1] * len(x) ** 0.5 > _BEYOND_CHANCE)


def _agreement(sets: Sets, column: Column, rows: Ints, partners: Ints) -> float:
    """The chance that two rows agree in this column, if nearly all these pairs do. Otherwise 1."""
    codes = codes_of(column.cells.text())
    chance = float(np.square(np.bincount(codes) / len(codes)).sum())
    # In a detailed column, agreement in half of the pairs is as telling.
    if (codes[rows] == codes[partners]).mean() < (0.5 if chance < 0.05 else 0.95):
        return 1.0
    is_running = _is_distinct(sets, column) and _counts_from_one(_values(column, sets.rows["test"]))
    return 1.0 if is_running else chance


def _counts_from_one(values: pa.Array) -> bool:
    """Whether most are like seq_1, seq_2 and so on, after one prefix or several."""
    runs: dict[str, set[int]] = {}
    for value in (distinct := pc.unique(values).to_pylist()):
        if match := re.fullmatch(r"(\D*)(\d{1,9})(\D.*)?", value):
            runs.setdefault(match[1], set()).add(int(match[2]))
    counted = sum(len(run) for run in runs.values() if min(run) <= 2 and len(run) > 0.7 * max(run))
    return counted > len(distinct) / 2

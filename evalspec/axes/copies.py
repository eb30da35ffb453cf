"""Rows that are copies of one record, told apart from rows that are equal by chance.

Rows with equal values are copies if one of three things is too unlikely to be chance: that every
record is repeated, that so many detailed records recur, or that equal values always have equal
outcomes where the nearest unequal ones do not.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from evalspec.core.arrays import Floats, Ints, Mask, crossed, distinct

# A column's values in some rows. Categories have codes, and a missing value is NaN.
Column = Callable[[Ints], Floats]

SIGNIFICANCE = 1e-4
# Expected matches are multiplied by this, for dependence between columns that was not modelled.
SAFETY_FACTOR = 10
# Copies are sought among the records that expect at most so many chance matches, in turn.
RARITIES = (1e-1, 1e-2, 1e-3, 1e-5)
# Copies agree in outcome. This proportion of the disagreement that chance gives is tolerated.
MAX_DISAGREEMENT = 0.25
# Once this proportion of the repeated records are known to be copies, so are the rest.
MOSTLY = 0.8
# That this many records all recur an even number of times has a probability below 1e-6.
MIN_STACKED_RECORDS = 20
# A record that makes up more of a table than this is a default value, such as all zeros.
MAX_PROPORTION, MAX_ROWS = 0.05, 20
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_PROBED = 1_000


@dataclass(frozen=True)
class Copies:
    # One number for the rows of each copied record, and -1 for any other row.
    of_rows: Ints
    # The other rows that equal some row in every column, which chance can explain.
    n_coincident: int = 0
    # The number of times that the whole table is repeated.
    stacked: int = 1
    # The columns were models' scores, for want of predictors.
    by_scores: bool = False
    # Some copies were equal only once all rows were rounded alike.
    rounded: bool = False
    # One number for the rows that are equal in every column, if any are.
    equal: Ints | None = None

    @property
    def n_surplus(self) -> int:
        """The rows that would go if each record were kept once."""
        copied = self.of_rows[self.of_rows >= 0]
        return len(copied) - len(np.unique(copied))


def find_copies(columns: Sequence[Column], y: Floats, groupings: Sequence[Ints] = ()) -> Copies:
    """Columns that describe the groups of a grouping, such as patients, repeat by design."""
    if not _any_equal(columns, len(y)):
        return Copies(np.broadcast_to(-1, len(y)))
    values = [column(np.arange(len(y))) for column in columns]
    codes = sorted(_distinct_rankings(values), key=np.max)
    profile, outcome = _profiles_of(codes, len(y)), _ranked(y)
    record = crossed(profile, outcome)
    for group in groupings:
        if group.max() + 1 < len(y) and crossed(group, profile).max() == group.max():
            # One row stands for those of its group, which may still be a copy of another group.
            _, kept, of_rows = np.unique(
                crossed(group, outcome), return_index=True, return_inverse=True
            )
            found = find_copies([column[kept].take for column in values], y[kept])
            return _counted(found.of_rows[of_rows], profile, found.stacked)
    sizes = np.bincount(record)
    if (times := int(np.gcd.reduce(sizes))) > 1 and len(sizes) >= MIN_STACKED_RECORDS:
        return Copies(_unstacked(record, times, groupings), stacked=times)

    profiles = _Profiles.of(profile, outcome)
    copied = (_rare_and_repeated if len(codes) > 2 else _agreeing)(codes, profiles)
    if copied.sum() >= MOSTLY * profiles.repeated.sum():
        copied = profiles.repeated
    return _counted(np.where(copied[profile] & (sizes[record] > 1), record, -1), profile)


def _counted(of_rows: Ints, profile: Ints, stacked: int = 1) -> Copies:
    coincident = (np.bincount(profile)[profile] > 1) & (of_rows < 0)
    return Copies(of_rows, int(coincident.sum()), stacked, equal=profile)


def _any_equal(columns: Sequence[Column], n_rows: int) -> bool:
    """Columns are read only while rows are tied, so most tables cost one or two."""
    rows: Ints = np.arange(n_rows)
    hashes = np.zeros(n_rows, np.uint64)
    for column in columns:
        # Adding 0 makes -0 into 0.
        bits = (np.where(np.isnan(values := column(rows)), np.inf, values) + 0.0).view(np.uint64)
        hashes = (hashes ^ bits) * _MIXER
        hashes ^= hashes >> np.uint64(32)
        if len(np.unique(hashes[:_PROBED])) < 0.95 * min(len(rows), _PROBED):
            continue
        # Sorting alone is several times quicker than ranking.
        ordered = np.sort(hashes)
        if not len(repeated := ordered[1:][ordered[1:] == ordered[:-1]]):
            return False
        if len(repeated) < len(rows) / 20:
            # Their last bits rule out most other rows.
            last = np.uint64(2 ** len(rows).bit_length() - 1)
            tied = np.isin(hashes & last, repeated & last, kind="table")
            rows, hashes = rows[tied], hashes[tied]
    return True


def _ranked(values: Floats | Ints) -> Ints:
    if len(np.unique(values[:_PROBED])) > _PROBED / 2 or len(values) < 5 * _PROBED:
        return np.unique(values, return_inverse=True)[1]
    # Few distinct values are found faster by hashing than by sorting.
    encoded = pa.array(values).dictionary_encode()
    ranks: Ints = np.unique(encoded.dictionary.to_numpy(), return_inverse=True)[1]
    return ranks.take(np.asarray(encoded.indices, np.intp))


def _profiles_of(codes: Sequence[Ints], n_rows: int) -> Ints:
    """Numbers the rows' distinct vectors of codes in their sorted order."""
    profile: Ints = np.zeros(n_rows, np.intp)
    n_possible = 1
    for column in codes:
        least, width = int(column.min()), int(np.ptp(column)) + 1
        # Renumbering is the slow step, and is quickest while the numbers stay few.
        if n_possible * width > 4 * len(profile):
            profile = distinct(profile)[1]
            n_possible = int(profile.max()) + 1
        profile *= width
        profile += column
        profile -= least
        n_possible *= width
    return distinct(profile)[1]


def _distinct_rankings(columns: Sequence[Floats]) -> list[Ints]:
    """Ranks, with -1 for a missing value. A monotone function of another column adds nothing."""
    found = {}
    for values in columns:
        missing = np.isnan(values)
        ranks = _ranked(np.where(missing, np.inf, values) if missing.any() else values)
        ranks[missing] = -1
        narrow = ranks.astype(np.min_scalar_type(-ranks.max() - 2))
        reverse = narrow.max() - narrow
        reverse[missing] = -1
        found[min(hash(narrow.tobytes()), hash(reverse.tobytes()))] = ranks
    return list(found.values())


def _unstacked(record: Ints, times: int, groupings: Sequence[Ints]) -> Ints:
    """Equal rows of the original table stay apart: each is paired with its own copies."""
    for group in groupings:
        finer = crossed(record, group)
        record = record if (np.bincount(finer) % times).any() else finer
    originals = np.bincount(record) // times
    order, turn = np.argsort(record, stable=True), np.empty(len(record), np.intp)
    turn[order] = np.arange(len(record))
    numbers: Ints = (np.cumsum(originals) - originals)[record] + turn % originals[record]
    return numbers


@dataclass(frozen=True)
class _Profiles:
    """The distinct vectors of values, in sorted order."""

    # One row of each, and how many it has.
    row: Ints
    sizes: Ints
    lowest_outcome: Ints
    mixed: Mask
    # The proportion of all rows that have another outcome than its lowest.
    dissent: Floats

    @classmethod
    def of(cls, profile: Ints, outcome: Ints) -> "_Profiles":
        sizes = np.bincount(profile)
        row, lowest = np.empty(len(sizes), np.intp), np.full(len(sizes), outcome.max())
        row[profile] = np.arange(len(profile))
        np.minimum.at(lowest, profile, outcome)
        mixed = np.bincount(profile, outcome != lowest[profile]) > 0
        return cls(row, sizes, lowest, mixed, 1 - np.bincount(outcome)[lowest] / len(outcome))

    @property
    def repeated(self) -> Mask:
        return (self.sizes > 1) & (self.sizes <= max(MAX_ROWS, MAX_PROPORTION * self.sizes.sum()))


def _rare_and_repeated(codes: Sequence[Ints], profiles: _Profiles) -> Mask:
    """The rare profiles that recur, if far more of them do than chance would have."""
    from scipy.special import gammainc

    expected, repeated = _chance_matches(codes, profiles), profiles.repeated
    for rarity in RARITIES:
        rare = expected <= rarity
        found = rare & repeated
        if not (agreeing := int((found & ~profiles.mixed).sum())):
            break
        # A Poisson tail. Each match involves two rows.
        chance = gammainc(agreeing, SAFETY_FACTOR * expected[rare].sum() / 2)
        agree = profiles.mixed[found].sum() <= MAX_DISAGREEMENT * profiles.dissent[found].sum()
        if chance < SIGNIFICANCE and agree:
            return found
    return np.zeros(len(expected), np.bool_)


def _chance_matches(codes: Sequence[Ints], profiles: _Profiles) -> Floats:
    """About how many unrelated rows would equal each profile.

    The coarsest columns are taken first, until they single the profile out. About one row is then
    expected to match it, however those columns are correlated. Each further column multiplies that
    by the frequency of its value, or by its frequency given the column before if that is higher.
    The rarest value is left out, since its column may be computed from the others.
    """
    size, weights = len(profiles.row), profiles.sizes
    expected, rarest = np.ones(size), np.ones(size)
    prefix: Ints = np.zeros(size, np.intp)
    before = prefix
    for column in codes:
        values = column[profiles.row] + 1
        alone = (np.bincount(prefix) == 1)[prefix]
        if not alone.any():
            prefix, before = crossed(prefix, values), values
            continue
        pair = crossed(before, values)
        others = np.bincount(before)[before] - 1
        conditional = (np.bincount(pair)[pair] - 1) / np.maximum(others, 1)
        frequency = np.maximum(np.bincount(values, weights)[values] / weights.sum(), conditional)
        # Values are often missing together, so a missing value is no evidence.
        factor = np.where(alone & (values > 0), frequency, 1.0)
        expected, rarest = expected * factor, np.minimum(rarest, factor)
        prefix, before = prefix if alone.all() else crossed(prefix, values), values
    return expected / rarest


def _agreeing(codes: Sequence[Ints], profiles: _Profiles) -> Mask:
    """For one or two columns, such as a score, which are too few to call any profile rare."""
    from scipy.special import gammaincc

    repeated, finest = profiles.repeated, codes[-1][profiles.row]
    if finest.max() < len(finest) / 2:
        return np.zeros(len(repeated), np.bool_)
    # Neighbours show how often rows this alike differ in outcome.
    order = np.argsort(finest, stable=True)
    differs = np.diff(profiles.lowest_outcome[order]) != 0
    dissent = np.empty(len(order))
    dissent[order] = (1.0 * np.append(differs, False) + np.append(False, differs)) / 2
    found: Mask = repeated & (finest >= 0)
    observed, expected = int(profiles.mixed[found].sum()), float(dissent[found].sum())
    unlikely = expected > 0 and gammaincc(observed + 1, expected) < SIGNIFICANCE
    return found & bool(unlikely and observed <= MAX_DISAGREEMENT * expected)

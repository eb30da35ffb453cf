"""Other ways to write one variant, which cannot be resolved without the reference genome."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalspec.core.arrays import Ints, Mask
from evalspec.data.identifiers import as_mask, having, joined

# The longest repeat along which two records of one indel are sought, in bases.
MAX_SHIFT = 50
_BETWEEN = "[-_:/>\x1f]"
_INDEL = (
    rf"^(?P<c>[^-_:\x1f]+){_BETWEEN}(?P<p>\d{{1,12}}){_BETWEEN}"
    rf"(?P<r>[acgt]+|-){_BETWEEN}(?P<a>[acgt]+|-)$"
)
# An indel with no anchor base, as ANNOVAR writes it, or one whose longer allele ends in that base.
# The second can be moved to the left, so it has not been left-aligned.
_UNALIGNED = "|".join(
    [
        rf"{_BETWEEN}(-{_BETWEEN}[acgt]+|[acgt]+{_BETWEEN}-)$",
        *(rf":({b}:{b}[acgt]*{b}|{b}[acgt]*{b}:{b})$" for b in "acgt"),
    ]
)


class Variants(NamedTuple):
    """The parts of canonical identifiers, which are null for those that are not variants."""

    chromosome: pa.Array
    position: pa.Array
    ref: pa.Array
    alt: pa.Array

    @classmethod
    def of(cls, ids: pa.Array) -> "Variants":
        is_variant = pc.match_substring_regex(ids, r"^[^:]+:\d{1,12}:[acgt]+:[acgt]+$")
        # Splitting is several times quicker than capturing the groups of a pattern.
        parts = pc.split_pattern(pc.if_else(is_variant, ids, None), ":")
        return cls(*(pc.list_element(parts, k) for k in range(4)))

    @property
    def are_substitutions(self) -> Mask:
        """With its alleles swapped, an insertion is a deletion, and both may exist."""
        return as_mask(pc.equal(pc.binary_length(self.ref), pc.binary_length(self.alt)))

    def swapped(self) -> pa.Array:
        """As PLINK may have them, which orders alleles by frequency."""
        chromosome, position, ref, alt = self
        return joined([chromosome, position, alt, ref], ":")

    def moved(self, bases: int) -> pa.Array:
        position = pc.add(self.position.cast(pa.int64()), bases).cast(pa.large_string())
        return joined(self._replace(position=position), ":")


class Indels(NamedTuple):
    ids: pa.Array
    unaligned: Mask

    @classmethod
    def of(cls, ids: pa.Array) -> "Indels":
        return cls(ids, having(ids, _UNALIGNED))

    def equivalents(self, others: "Indels") -> tuple[Ints, Ints]:
        """Pairs of positions here and in `others`: those that are one indel, and that may be.

        They insert or delete the same bases of a repeat, and the later one is not left-aligned.
        Whether the repeat reaches from one to the other is known only for neighbouring bases.
        """
        pairs = []
        if self.unaligned.any() or others.unaligned.any():
            index = defaultdict(list)
            for event, start, shift, row in sorted(others._events()):
                index[event].append((start, shift, row))
            for event, start, shift, row in self._events():
                near = index.get(event, [])
                low, high = (bisect_left(near, (start + k,)) for k in (-shift, MAX_SHIFT + 1))
                pairs += [
                    (row, other_row, abs(other - start))
                    for other, other_shift, other_row in near[low:high]
                    if other - other_shift <= start
                ]
        found = np.array(pairs, np.intp).reshape(-1, 3).T
        return found[:2, found[2] <= 1], found[:2, found[2] > 1]

    def _events(self) -> Iterator[tuple[tuple[str, bool, str], int, int, int]]:
        """What a shift leaves unchanged, the first base affected, the largest shift and the row."""
        anchored = having(self.ids, "[acgt]{2}(:[acgt])?$")
        rows = np.flatnonzero(self.unaligned | anchored)
        parts = [p.to_pylist() for p in pc.extract_regex(self.ids.take(rows), _INDEL).flatten()]
        for row, chromosome, at, ref, alt in zip(rows.tolist(), *parts, strict=True):
            if chromosome is None:
                continue
            short, long = sorted((ref.strip("-"), alt.strip("-")), key=len)
            if len(short) == len(long) or not long.startswith(short):
                continue
            bases, inserted = long[len(short) :], long == alt
            # With no anchor base, an insertion is placed at the base before it.
            start = int(at) + (len(short) or inserted)
            phase = -start % len(bases)
            event = chromosome, inserted, bases[phase:] + bases[:phase]
            yield event, start, MAX_SHIFT * (short == bases[-1]), row


def has_variants(ids: pa.Array) -> bool:
    pattern = rf"\d{_BETWEEN}([acgt]+|-){_BETWEEN}([acgt]+|-)$"
    return bool(pc.match_substring_regex(ids, pattern).true_count)

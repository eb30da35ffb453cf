"""How much evidence a pair needs before it is aligned. The shorter sequence decides."""

from dataclasses import dataclass, replace

import numpy as np

from evalspec.core.arrays import Floats, Ints
from evalspec.homology.definition import (
    DNA_MATCH,
    DNA_MISMATCH,
    LARGEST_E_VALUE,
    MAX_SHORT,
    SAME_LETTER,
    Definition,
    score_for,
)
from evalspec.homology.library import Library
from evalspec.homology.scoring import substitutions
from evalspec.homology.seeds import WINDOW

# An alignment around a seed that is this unlikely earns a pair of proteins its full alignment.
TRIAL_E_VALUE = 1e-3
# What a trial of DNA must score: no less than the first is significant, and the second is enough.
DNA_TRIAL_SCORES = (24, 40)
# With less identity than this, a DNA alignment hardly gains score as it grows.
DNA_WEAKEST_IDENTITY = 0.7
# In a window, letters of two classes cost this much, and 1 more if only one is hydrophobic.
CLASS_COST = 3
# What a match in a rare class takes off the cost. Small toxins share little but cysteines.
RARE_BONUS = 6
# About what each letter of a seed gives.
EVIDENCE_PER_LETTER = 9
# With less score to spare, a pair with a gap has so few edits that it is found by their number.
ROOM_FOR_GAPS, _UNLIMITED = 20, 10_000
# How often two unrelated letters are of one class, and how often only one is hydrophobic.
CHANCES = {"protein": (0.135, 0.45), "dna": (0.25, 0.0)}


@dataclass(frozen=True)
class Tier:
    """For sequences whose `footprint` is at least `start`. With no pattern, all pairs are aligned.

    A window must beat chance by `deviations`, its extension without gaps must reach `floor`, and
    a trial must exceed `trial_score` by `margin`.
    """

    start: int
    patterns: tuple[str, ...] = ()
    deviations: float = 0
    floor: int = 0
    margin: int = 0
    # If set, a seed has only as many letters of its pattern as it needs to give this evidence.
    evidence: int = 0
    # In a window, what two letters cost for not being identical.
    inexact: int = 0
    # If set, DNA has a quicker scan, in which so many bases on either side of a window may hold so
    # many mismatches. That needs no `deviations` or `floor`.
    side: int = 0
    mismatches: int = 0
    # In that scan, targets have a seed at every so many bases. It must be odd.
    step: int = 1


_SHORT_DNA_PATTERNS = ("1101111", "111001011", "1101000111")
_SHORT_PATTERNS, _PATTERNS = ("1101", "10011", "101001"), ("11101", "110011", "1010011")
_DENSE_PATTERNS = ("1111011011", "10110111101", "110100110111")
_SPARSE_PATTERNS = ("110100110001101", "1001100010110011", "101000110010111")
_DNA_TIERS = (
    Tier(20, _SHORT_DNA_PATTERNS, 0.0, 14),
    Tier(40, _SHORT_DNA_PATTERNS, 1.7, 18),
    Tier(50, _SHORT_DNA_PATTERNS, side=18, mismatches=7),
    Tier(70, _SHORT_DNA_PATTERNS, side=19, mismatches=7),
    Tier(100, ("11011010111",), side=22, mismatches=8),
)
EXHAUSTIVE = Tier(0)
TIERS = {
    "protein": (
        Tier(0, _SHORT_PATTERNS, 2.7, 37),
        Tier(150, _PATTERNS, 3.4, 41),
        Tier(300, _PATTERNS[:2], 3.8, 45),
    ),
    "dna": (EXHAUSTIVE, *_DNA_TIERS),
}
# A search of more sequences has these tiers, which find fewer of the homologs below the threshold.
# They would miss too many of the pairs that reach a very low threshold.
LARGE, LOWEST_IDENTITY = 5000, 0.25
LARGE_TIERS = {
    "protein": (
        Tier(0, ("111011", "1101101"), 3.0, 45),
        Tier(19, _SHORT_PATTERNS[:2], 2.7, 37),
        Tier(35, _DENSE_PATTERNS, 3.1, 39, evidence=29, inexact=3),
        Tier(90, _DENSE_PATTERNS, 3.1, 43, evidence=31, inexact=3),
        Tier(150, _SPARSE_PATTERNS, 3.7, 45, 6, evidence=34, inexact=3),
        Tier(300, _SPARSE_PATTERNS[:2], 4.0, 45, 10, evidence=36, inexact=3),
        Tier(500, _SPARSE_PATTERNS[:1], 4.0, 45, 14, evidence=36, inexact=3),
    ),
    "dna": (Tier(0, _SHORT_DNA_PATTERNS, 1.7, 18), *_DNA_TIERS),
}
# Enough to find most of a sequence's close relatives.
QUICK = {"protein": LARGE_TIERS["protein"][-1], "dna": replace(_DNA_TIERS[-1], step=5)}
# Enough to find a stretch of about 50% identity, or 80% for DNA.
COARSE = {
    "protein": Tier(0, ("11010111",), 3.4, 45),
    "dna": Tier(0, ("110110101110011",), side=22, mismatches=8),
}


def footprint(definition: Definition, lengths: Ints) -> Floats:
    """The letters of each sequence that the definition rests on."""
    covered = definition.coverage if definition.alphabet == "dna" else 1.0
    return covered * lengths.astype(np.float64)


def by_tier(library: Library, definition: Definition, sequences: Ints) -> list[tuple[Tier, Ints]]:
    large = len(library) > LARGE and definition.identity >= LOWEST_IDENTITY
    tiers = (LARGE_TIERS if large else TIERS)[definition.alphabet]
    reach = footprint(definition, library.strands.lengths[sequences])
    assigned = np.searchsorted([tier.start for tier in tiers], reach, side="right") - 1
    return [(tiers[number], sequences[assigned == number]) for number in np.unique(assigned)]


def spare_score(library: Library, strands: Ints) -> Ints:
    """How much less than a perfect match each strand may score, and still be significant.

    It is unlimited if that leaves room for gaps, past which a window matches nothing.
    """
    codes, starts, lengths = library.strands.take(strands)
    spare, short = np.full(len(strands), _UNLIMITED), lengths <= MAX_SHORT
    if library.alphabet == "protein" and short.any():
        ends = lengths[short]
        own = codes[starts[short, None] + np.minimum(np.arange(ends.max()), ends[:, None])]
        perfect = substitutions("protein").max(axis=1).clip(0)[own].sum(axis=1)
        spare[short] = np.floor(perfect - score_for(LARGEST_E_VALUE, ends, ends))
    return np.where(spare < ROOM_FOR_GAPS, spare, _UNLIMITED)


def allowed_cost(definition: Definition, tier: Tier, pattern: str) -> Ints:
    """The most that a window may cost, by the number of blanks in the query's window."""
    alike, opposed = CHANCES[definition.alphabet]
    same = SAME_LETTER[definition.alphabet]
    costs = np.append(0, tier.inexact + np.array([0, CLASS_COST, CLASS_COST + 1]))
    chances = np.array([same, alike - same, 1 - alike - opposed, opposed])
    mean = costs @ chances
    unseeded = WINDOW - (tier.evidence // EVIDENCE_PER_LETTER or pattern.count("1"))
    blanks = np.minimum(np.arange(WINDOW + 1), unseeded)
    others = unseeded - blanks
    spread = np.sqrt(others * ((costs - mean) ** 2 @ chances))
    beats_chance = np.maximum(others * mean - tier.deviations * spread, 0)
    allowed: Ints = (CLASS_COST + tier.inexact) * blanks + beats_chance.astype(np.int64)
    return allowed


def trial_score(definition: Definition, shorter: Ints, longer: Ints) -> Floats:
    if definition.alphabet == "protein":
        return score_for(TRIAL_E_VALUE, shorter, longer)
    identity = max(definition.identity, DNA_WEAKEST_IDENTITY)
    per_base = identity * DNA_MATCH + (1 - identity) * DNA_MISMATCH
    # Gaps cost more than mismatches, so leave room for them.
    return np.clip(0.6 * per_base * footprint(definition, shorter), *DNA_TRIAL_SCORES)

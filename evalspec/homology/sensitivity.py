"""How much evidence a pair needs before it is aligned. The shorter sequence decides."""

from dataclasses import dataclass

import numpy as np

from evalspec.core.arrays import Floats, Ints
from evalspec.homology.definition import DNA_MATCH, DNA_MISMATCH, Definition, score_for
from evalspec.homology.seeds import WINDOW

# An alignment around a seed that is this unlikely earns a pair of proteins its full alignment.
TRIAL_E_VALUE = 1e-3
# A trial that scores this much is enough for DNA of any length.
DNA_TRIAL_SCORE = 40
# With less identity than this, a DNA alignment hardly gains score as it grows.
DNA_WEAKEST_IDENTITY = 0.7
# In a window, letters of two classes cost this much, and 1 more if only one is hydrophobic.
CLASS_COST = 3
# What a match in a rare class takes off the cost. Small toxins share little but cysteines.
RARE_BONUS = 6
# How often two unrelated letters are of one class, and how often only one is hydrophobic.
CHANCES = {"protein": (0.135, 0.45), "dna": (0.25, 0.0)}


@dataclass(frozen=True)
class Tier:
    """For sequences whose `footprint` is at least `start`. With no pattern, all pairs are aligned.

    A window must beat chance by `deviations`, and its extension without gaps must reach `floor`.
    """

    start: int
    patterns: tuple[str, ...] = ()
    deviations: float = 0
    floor: int = 0


_SHORT_DNA_PATTERNS = ("1101111", "111001011", "1101000111")
EXHAUSTIVE = Tier(0)
TIERS = {
    "protein": (
        Tier(0, ("1101", "10011", "101001"), 2.7, 37),
        Tier(150, ("11101", "110011", "1010011"), 3.4, 41),
        Tier(300, ("11101", "110011"), 3.8, 45),
    ),
    "dna": (
        EXHAUSTIVE,
        Tier(20, _SHORT_DNA_PATTERNS, 0.0, 14),
        Tier(40, _SHORT_DNA_PATTERNS, 1.7, 18),
        Tier(100, ("11011010111",), 3.6, 26),
    ),
}


def footprint(definition: Definition, lengths: Ints) -> Floats:
    """The letters of each sequence that the definition rests on."""
    covered = definition.coverage if definition.alphabet == "dna" else 1.0
    return covered * lengths.astype(np.float64)


def assign_tiers(definition: Definition, lengths: Ints) -> Ints:
    starts = [tier.start for tier in TIERS[definition.alphabet]]
    return np.searchsorted(starts, footprint(definition, lengths), side="right") - 1


def allowed_cost(definition: Definition, tier: Tier, pattern: str) -> Ints:
    """The most that a window may cost, by the number of blanks in the query's window."""
    alike, opposed = CHANCES[definition.alphabet]
    costs = np.array([0, CLASS_COST, CLASS_COST + 1])
    chances = np.array([alike, 1 - alike - opposed, opposed])
    mean = costs @ chances
    unseeded = WINDOW - pattern.count("1")
    blanks = np.minimum(np.arange(WINDOW + 1), unseeded)
    others = unseeded - blanks
    spread = np.sqrt(others * ((costs - mean) ** 2 @ chances))
    beats_chance = np.maximum(others * mean - tier.deviations * spread, 0)
    allowed: Ints = CLASS_COST * blanks + beats_chance.astype(np.int64)
    return allowed


def trial_score(definition: Definition, shorter: Ints, longer: Ints) -> Floats:
    if definition.alphabet == "protein":
        return score_for(TRIAL_E_VALUE, shorter, longer)
    identity = max(definition.identity, DNA_WEAKEST_IDENTITY)
    per_base = identity * DNA_MATCH + (1 - identity) * DNA_MISMATCH
    # Gaps cost more than mismatches, so leave room for them.
    return np.minimum(0.6 * per_base * footprint(definition, shorter), DNA_TRIAL_SCORE)

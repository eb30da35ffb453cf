"""How much evidence a pair needs before it is aligned. The shorter sequence decides."""

from dataclasses import dataclass

import numpy as np

from evalspec.arrays import Floats, Ints
from evalspec.axes.homology.definition import DNA_MATCH, DNA_MISMATCH, Definition, score_for
from evalspec.axes.homology.seeds import WINDOW

# An alignment around a seed that is this unlikely earns a pair of proteins its full alignment.
TRIAL_E_VALUE = 1e-3
# A trial that scores this much is enough for DNA of any length.
DNA_TRIAL_SCORE = 40
# With less identity than this, a DNA alignment hardly gains score as it grows.
DNA_WEAKEST_IDENTITY = 0.7
# How often two unrelated letters are of one class.
CHANCE = {"protein": 0.135, "dna": 0.25}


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
        Tier(0, ("1101", "10011", "101001"), 2.5, 37),
        Tier(150, ("11101", "110011", "1010011"), 3.0, 43),
        Tier(300, ("11101", "110011"), 3.4, 47),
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
    share = definition.coverage if definition.alphabet == "dna" else 1.0
    return share * lengths.astype(np.float64)


def assign_tiers(definition: Definition, lengths: Ints) -> Ints:
    starts = [tier.start for tier in TIERS[definition.alphabet]]
    return np.searchsorted(starts, footprint(definition, lengths), side="right") - 1


def allowed_differences(definition: Definition, tier: Tier, pattern: str) -> Ints:
    """How many places of a window may differ, by the number of blanks in the query's window."""
    chance, weight = CHANCE[definition.alphabet], pattern.count("1")
    others = np.maximum(WINDOW - np.arange(WINDOW + 1) - weight, 0)
    spread = np.sqrt(others * chance * (1 - chance))
    needed = weight + np.minimum(np.ceil(others * chance + tier.deviations * spread), others)
    allowed: Ints = (WINDOW - needed).astype(np.uint64)
    return allowed


def trial_score(definition: Definition, shorter: Ints, longer: Ints) -> Floats:
    if definition.alphabet == "protein":
        return score_for(TRIAL_E_VALUE, shorter, longer)
    identity = max(definition.identity, DNA_WEAKEST_IDENTITY)
    per_base = identity * DNA_MATCH + (1 - identity) * DNA_MISMATCH
    # Gaps cost more than mismatches, so leave room for them.
    return np.minimum(0.6 * per_base * footprint(definition, shorter), DNA_TRIAL_SCORE)

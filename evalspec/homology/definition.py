"""What it means for two sequences to be related."""

from dataclasses import dataclass
from functools import cache
from math import comb
from typing import Literal, get_args

import numpy as np

from evalspec.core.arrays import Floats, Ints
from evalspec.core.errors import error
from evalspec.core.prose import quote, suggest

Alphabet = Literal["protein", "dna"]

# Karlin and Altschul's constants for BLOSUM62 with these gap costs.
KAPPA, LAMBDA = 0.041, 0.267
LARGEST_E_VALUE = 1e-7
# The same constants for DNA's scores. Few matches between short sequences could reach 1e-7.
DNA_KAPPA, DNA_LAMBDA = 0.41, 0.625
# A sequence of up to this many letters is also compared by edit distance.
MAX_SHORT, SHORT_IDENTITY = 30, 0.8
# The most that a match of DNA, or of a short sequence, may be expected between two random ones.
MAX_CHANCE = 1e-6
# How often two unrelated letters are the same.
SAME_LETTER = {"protein": 0.06, "dna": 0.25}
DNA_MATCH, DNA_MISMATCH = 2, -3
# A gap costs the first number, plus the second for each letter in it.
GAP_COSTS = {"protein": (11, 1), "dna": (5, 2)}


@dataclass(frozen=True)
class Definition:
    """`identity` and `coverage` are proportions.

    Only DNA uses `coverage`: a protein's identity already counts its whole length.
    """

    alphabet: Alphabet
    identity: float
    coverage: float = 0.5
    # For a match by edit distance. Unrelated peptides of one kind often have 50% identity.
    short_identity: float = SHORT_IDENTITY

    def __post_init__(self) -> None:
        if self.alphabet not in get_args(Alphabet):
            remedy = suggest(self.alphabet, get_args(Alphabet))
            raise error(f"there is no alphabet {quote(self.alphabet)}. {remedy}")
        for name, value in (("identity", self.identity), ("coverage", self.coverage)):
            if not 0 < value <= 1:
                raise error(
                    f"{name} must be above 0 and at most 1, not {value:g}. Write 30% as 0.3."
                )

    def allowed_edits(self, shorter: Ints, longer: Ints) -> Ints:
        """The most edits by which a short sequence may differ from a stretch of a longer one."""
        asked = np.floor(shorter * (1 - max(self.identity, self.short_identity)) + 1e-9)
        places = (np.abs(longer - shorter) + 1) * (2 if self.alphabet == "dna" else 1)
        unlikely = _chances(self.alphabet)[shorter] * places[:, None] <= MAX_CHANCE
        allowed: Ints = np.minimum(asked.astype(np.intp), unlikely.sum(axis=1) - 1)
        return allowed

    def describe(self) -> str:
        opening, extension = GAP_COSTS[self.alphabet]
        gaps = f"gap opening {opening}, extension {extension}"
        identity = f"{100 * self.identity:g}%"
        short = (
            f"A sequence of up to {MAX_SHORT} letters was also related to any that contained it "
            f"with at least {100 * max(self.identity, self.short_identity):g}% identity by edit "
            "distance, if the chance of such a match between random sequences was at most one in "
            f"{1 / MAX_CHANCE:,.0f}."
        )
        if self.alphabet == "protein":
            return (
                f"Two proteins were considered related if their best local alignment (BLOSUM62; "
                f"{gaps}) had identical residues for at least {identity} of the shorter protein, "
                f"and an E-value of at most {LARGEST_E_VALUE:.7f}. {short} Identical proteins were "
                "always related."
            )
        return (
            "Two DNA sequences were considered related if their best local alignment on either "
            f"strand (match +{DNA_MATCH}, mismatch −{-DNA_MISMATCH}, {gaps}) had at least "
            f"{identity} identity, covered at least {100 * self.coverage:g}% of the shorter "
            f"sequence, and had an E-value of at most {MAX_CHANCE:.6f}. {short} Sequences that are "
            "identical on either strand were always related."
        )


@cache
def _chances(alphabet: Alphabet) -> Floats:
    """By length and edits: about how often random letters match at one place, or else infinity.

    The edits can be anywhere, and the factor 2 for each allows for insertions and deletions.
    """
    same, sizes = SAME_LETTER[alphabet], range(MAX_SHORT + 1)
    return np.array(
        [[comb(n, k) * 2**k * same ** (n - k) if k < n else np.inf for k in sizes] for n in sizes]
    )


def dna_score_for(shorter: Ints, longer: Ints) -> Floats:
    """The score that random DNA of these lengths seldom reaches, on either strand."""
    score: Floats = np.log(2 * DNA_KAPPA * shorter * longer / MAX_CHANCE) / DNA_LAMBDA
    return score


def score_for(e_value: float, shorter: Ints, longer: Ints) -> Floats:
    """The score at which proteins of these lengths reach an E-value."""
    score: Floats = np.log(KAPPA * shorter * longer / e_value) / LAMBDA
    return score

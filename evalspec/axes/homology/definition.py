"""What it means for two sequences to be related."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from evalspec.arrays import Floats, Ints
from evalspec.errors import error
from evalspec.prose import quote, suggest

Alphabet = Literal["protein", "dna"]

# Karlin and Altschul's constants for BLOSUM62 with these gap costs.
KAPPA, LAMBDA = 0.041, 0.267
LARGEST_E_VALUE = 1e-7
DNA_MATCH, DNA_MISMATCH = 2, -3
# A gap costs the first number, plus the second for each letter in it.
GAP_COSTS = {"protein": (11, 1), "dna": (5, 2)}


@dataclass(frozen=True)
class Definition:
    """`identity` and `coverage` are shares.

    Only DNA uses `coverage`: a protein's identity already counts its whole length.
    """

    alphabet: Alphabet
    identity: float
    coverage: float = 0.5

    def __post_init__(self) -> None:
        if self.alphabet not in get_args(Alphabet):
            remedy = suggest(self.alphabet, get_args(Alphabet))
            raise error(f"there is no alphabet {quote(self.alphabet)}. {remedy}")
        for name, share in (("identity", self.identity), ("coverage", self.coverage)):
            if not 0 < share <= 1:
                raise error(
                    f"{name} must be above 0 and at most 1, not {share:g}. Write 30% as 0.3."
                )

    def describe(self) -> str:
        opening, extension = GAP_COSTS[self.alphabet]
        gaps = f"a gap costs {opening}, plus {extension} for each"
        identity = f"{100 * self.identity:g}%"
        if self.alphabet == "protein":
            return (
                f"Two proteins are related when their best local alignment (BLOSUM62; {gaps} "
                f"residue in it) has identical residues for at least {identity} of the shorter "
                f"protein, and an E-value of at most {LARGEST_E_VALUE:.7f}. Identical proteins "
                "are always related."
            )
        return (
            "Two DNA sequences are related when their best local alignment on either strand "
            f"(+{DNA_MATCH} for a match, −{-DNA_MISMATCH} for a mismatch; {gaps} base in it) has "
            f"identical bases in at least {identity} of its columns, and spans at least "
            f"{100 * self.coverage:g}% of the shorter sequence. Sequences that are identical on "
            "either strand are always related."
        )


def score_for(e_value: float, shorter: Ints, longer: Ints) -> Floats:
    """The score at which proteins of these lengths reach an E-value."""
    score: Floats = np.log(KAPPA * shorter * longer / e_value) / LAMBDA
    return score

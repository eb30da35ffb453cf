"""Users' sequences to checked, upper-case letters."""

import re
from collections.abc import Sequence
from string import ascii_letters

from evalspec.core.errors import EvalspecError, Problem
from evalspec.core.prose import quote
from evalspec.homology.definition import Alphabet

# Above this, a DNA alignment's four totals no longer fit in one 64-bit integer.
LONGEST = 40_000
DEFINITE = {"protein": "ARNDCQEGHILKMFPSTWYV", "dna": "ACGT"}
AMBIGUOUS = {"protein": "BZXJOU", "dna": "NRYKMBVDHSW"}
# The proportion of A, C, G, T, U and N that makes a set DNA, and that which does so where every
# other letter is an ambiguity code. In proteins it is about 0.25.
NUCLEOTIDES, NUCLEOTIDES_AMONG_CODES = 0.9, 0.6

_COMPLEMENT = bytes.maketrans(b"ACGTRYKMBVDH", b"TGCAYRMKVBHD")
_NOT_A_LETTER = re.compile("[^A-Za-z]")
_NOT_A_BASE = re.compile(f"[^U{DEFINITE['dna']}{AMBIGUOUS['dna']}]")
_GAP_REMEDY = "Remove the alignment gaps from the sequences."
_REMEDIES = {
    "-": _GAP_REMEDY,
    ".": _GAP_REMEDY,
    "*": "A stop codon is allowed only at the end. Truncate the sequence there, or write X.",
}


class BadSequence(EvalspecError):
    """`index` counts from 0. `complaint` follows a name for the sequence."""

    def __init__(self, index: int, complaint: str, remedy: str) -> None:
        super().__init__([Problem(f"sequence {index + 1:,} {complaint}. {remedy}")])
        self.index, self.complaint, self.remedy = index, complaint, remedy


def normalise(
    sequences: Sequence[str], alphabet: Alphabet | None = None
) -> tuple[list[str], Alphabet]:
    """The sequences as they are compared, and their alphabet, guessed unless it is given."""
    # Most sets need no cleaning, which is much quicker to see in all their letters at once.
    fits = all(sequences) and max(map(len, sequences), default=0) <= LONGEST
    if fits and _holds_only(sequences, ascii_letters):
        texts = list(map(str.upper, sequences))
    else:
        texts = [_letters(index, sequence) for index, sequence in enumerate(sequences)]
    alphabet = alphabet or _guess_alphabet(texts)
    if alphabet == "protein" or _holds_only(texts, DEFINITE["dna"] + AMBIGUOUS["dna"]):
        return texts, alphabet
    for index, text in enumerate(texts):
        if found := _NOT_A_BASE.search(text):
            remedy = "Write N for an unknown base, or set `alphabet` to protein."
            raise BadSequence(index, f"{_has(found)}, which is not a base", remedy)
    return [text.replace("U", "T") for text in texts], alphabet


def reverse_complements(texts: list[str]) -> list[str]:
    letters = " ".join(texts).encode().translate(_COMPLEMENT)
    return letters[::-1].decode().split(" ")[::-1] if texts else []


def _holds_only(texts: Sequence[str], letters: str) -> bool:
    return not "".join(texts).encode("ascii", "replace").translate(None, letters.encode())


def _letters(index: int, sequence: str) -> str:
    text = "".join(sequence.split()).removesuffix("*")
    if not text:
        raise BadSequence(index, "is empty", "Supply the sequence, or exclude the row.")
    if len(text) > LONGEST:
        complaint = f"has {len(text):,} letters, and the limit is {LONGEST:,}"
        raise BadSequence(index, complaint, "Supply only the region that the models use.")
    if found := _NOT_A_LETTER.search(text):
        remedy = _REMEDIES.get(found[0], "Write the sequence in one-letter codes only.")
        raise BadSequence(index, _has(found), remedy)
    return text.upper()


def _has(found: re.Match[str]) -> str:
    return f"has {quote(found[0])} at position {found.start() + 1:,}"


def _guess_alphabet(texts: list[str]) -> Alphabet:
    letters = "".join(texts)
    if _is_nucleic(letters) or (
        not _NOT_A_BASE.search(letters) and _is_nucleic(letters, NUCLEOTIDES_AMONG_CODES)
    ):
        return "dna"
    # DNA is also valid protein, so a mixture would otherwise be scored without a word.
    for index, text in enumerate(texts):
        if len(text) >= 50 and _is_nucleic(text) and not _NOT_A_BASE.search(text):
            remedy = "Put DNA and proteins in separate columns, or set `alphabet`."
            raise BadSequence(index, "looks like DNA, but the set as a whole does not", remedy)
    return "protein"


def _is_nucleic(text: str, least: float = NUCLEOTIDES) -> bool:
    return len(text) - len(text.encode().translate(None, b"ACGTUN")) >= least * len(text)

import subprocess
import sys

import pytest

from evalspec import EvalspecError
from evalspec.homology.definition import Definition
from evalspec.homology.letters import LONGEST, BadSequence, normalise, reverse_complements


@pytest.mark.parametrize(
    ("given", "alphabet", "expected"),
    [
        ([" mk v\r\nLU*\n", "XBZJO"], None, (["MKVLU", "XBZJO"], "protein")),
        (["acgu acgu", "ACGTNNRACGT"], None, (["ACGTACGT", "ACGTNNRACGT"], "dna")),
        (["ACGU"], "protein", (["ACGU"], "protein")),
        (["RYKM"], "dna", (["RYKM"], "dna")),
    ],
)
def test_sequences_are_tidied_and_their_alphabet_guessed(given, alphabet, expected):
    assert normalise(given, alphabet) == expected


@pytest.mark.parametrize(
    ("bad", "alphabet", "complaint", "remedy"),
    [
        (" *", None, "is empty", "exclude the row"),
        ("MK*V", None, 'has "*" at position 3', "stop"),
        ("MK-V", None, 'has "-" at position 3', "gaps"),
        ("MK1", None, 'has "1" at position 3', "one-letter"),
        ("MKß", None, 'has "ß" at position 3', "one-letter"),
        ("ACGE", "dna", 'has "E" at position 4, which is not a base', "protein"),
        ("ACGT" * 15, None, "looks like DNA, but the set as a whole does not", "set `alphabet`"),
        ("M" * (LONGEST + 1), None, "has 40,001 letters, and the limit is 40,000", "region"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_bad_sequence_is_named_with_a_remedy(bad, alphabet, complaint, remedy):
    with pytest.raises(BadSequence) as caught:
        normalise(["MKVHD" * 20, bad], alphabet)
    assert (caught.value.index, caught.value.complaint) == (1, complaint)
    assert remedy in caught.value.remedy


def test_ambiguous_bases_have_complements():
    assert reverse_complements(["AACGTRKBDSWN"]) == ["NWSHVMYACGTT"]


@pytest.mark.parametrize(
    "values", [("rna", 0.8, 0.5), ("dna", 80, 0.5), ("dna", 0.8, 0), ("dna", float("nan"), 0.5)]
)
def test_a_meaningless_definition_is_refused(values):
    with pytest.raises(EvalspecError):
        Definition(*values)


def test_a_definition_describes_only_what_it_uses():
    protein, dna = (Definition(name, 0.29, 0.55).describe() for name in ("protein", "dna"))
    assert "29% of the shorter protein" in protein
    assert "55%" not in protein
    assert "29% identity" in dna
    assert "55% of the shorter" in dna


def test_checking_sequences_does_not_wait_for_numba():
    code = "import sys, evalspec.homology.letters; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0

"""A column of sequences as one array of small numbers."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalspec.core.arrays import Ints
from evalspec.data.cells import NO_VALUE, Cells
from evalspec.data.identifiers import having

BASES, RESIDUES = "ACGT", "ACDEFGHIKLMNPQRSTVWY"
NUCLEOTIDE_SHARE = 0.9


class Letters(NamedTuple):
    # Each letter's place in the alphabet. Any other letter has the alphabet's length.
    codes: Ints
    # Row i holds codes[starts[i] : starts[i + 1]].
    starts: Ints
    alphabet: str
    # DNA, RNA or protein.
    kind: str
    both_strands: bool

    @property
    def is_nucleic(self) -> bool:
        return self.alphabet == BASES

    @property
    def description(self) -> str:
        strands = ", both strands" if self.both_strands else ", forward strand" * self.is_nucleic
        return self.kind + strands


def read_letters(cells: Cells, strand: str | None = None) -> Letters:
    """Unless `strand` says otherwise, DNA is double-stranded and RNA is not."""
    text = cells.text()
    short = pc.less_equal(pc.binary_length(text), max(map(len, cells.missing_values)))
    if pc.any(short).as_py():
        markers = pa.array(
            [marker.lower() for marker in (*NO_VALUE, *cells.missing_values)], pa.large_string()
        )
        text = pc.if_else(pc.is_in(pc.utf8_lower(text), markers), "", text)
    starts = np.frombuffer(text.buffers()[1], np.int64)[text.offset : text.offset + len(text) + 1]
    raw = np.frombuffer(text.buffers()[2] or b"", np.uint8)[starts[0] : starts[-1]]
    held = np.bincount(raw[:: 1 + len(raw) // 1_000_000], minlength=256)
    # Padding and stops belong to neither alphabet.
    held[list(b"*-.")] = 0
    nucleic = sum(held[ord(letter)] for letter in "ACGTUNacgtun") >= NUCLEOTIDE_SHARE * held.sum()
    alphabet = BASES if nucleic else RESIDUES
    table = bytearray([255] * 256)
    for letter in "ABCDEFGHIJKLMNOPQRSTUVWXYZ*-.":
        number = alphabet.find("T" if nucleic and letter == "U" else letter) % (len(alphabet) + 1)
        table[ord(letter)] = table[ord(letter.lower())] = number
    codes = np.frombuffer(raw.tobytes().translate(table), np.uint8)
    if codes.max(initial=0) == 255:
        bad = having(text, r"[^A-Za-z*.-]")
        raise cells.refuse(bad, "is not a sequence", "Name a column of one-letter codes.")
    is_rna = held[list(b"Uu")].sum() > held[list(b"Tt")].sum()
    kind = "protein" if not nucleic else "RNA" if is_rna else "DNA"
    both_strands = bool(nucleic) and (strand == "both" if strand else kind == "DNA")
    return Letters(codes, starts - starts[0], alphabet, kind, both_strands)

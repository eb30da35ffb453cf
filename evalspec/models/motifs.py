"""Motifs in JASPAR's and MEME's text formats."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from evalspec.core.arrays import Floats
from evalspec.core.errors import Key, Place, error
from evalspec.core.prose import quote, suggest
from evalspec.data.lines import read_lines, record_of
from evalspec.data.provenance import DataProvenance
from evalspec.spec.files import File

# Added to each frequency, so that one odd letter cannot rule a site out.
FLOOR = 0.0025
_RNA = re.compile(r"ALPHABET\s*=\s*ACGU\b|ALPHABET\b.*RNA-LIKE|\s*U\s*[\[:|\s]\s*\d")
_LETTER = re.compile(r"([A-Za-z])\s*[\[:|]?")


class Motif(NamedTuple):
    # Log odds against an even background, with a row for each position.
    weights: Floats
    name: str
    is_rna: bool


def read_motif(
    file: File,
    wanted: str | None,
    alphabet: str,
    folder: Path,
    key: Key,
    provenance: DataProvenance,
) -> Motif:
    motifs: dict[str, list[tuple[str, list[float]]]] = {}
    name, is_meme, reading, is_rna = "", False, True, False
    for _, line in read_lines(folder, file, (*key, "path")):
        is_rna |= len(alphabet) == 4 and bool(_RNA.match(line))
        if line.startswith((">", "MOTIF", "MEME version")):
            is_meme |= not line.startswith(">")
            name, reading = (
                " ".join(line.removeprefix("MOTIF").lstrip(">").split()[:2]),
                not is_meme,
            )
        elif reading and len(line) < 2000 and (row := _row(line.strip())):
            motifs.setdefault(name, []).append(row)
        elif is_meme:
            reading = line.startswith("letter-probability matrix")
    found = [
        n
        for n in motifs
        if not wanted or wanted.casefold() in (n.casefold(), *n.casefold().split())
    ]
    if not motifs:
        raise error(
            "this file holds no motif. Use JASPAR's or MEME's text format.", place=Place(file.path)
        )
    if len(found) != 1:
        fault = (
            f"no single motif {quote(wanted)}" if wanted else f"{len(motifs):,} motifs: name one"
        )
        raise error(f"{file.path} has {fault}. {suggest(wanted or '', motifs)}", (*key, "motif"))
    size, letters = len(alphabet), [letter for letter, _ in motifs[found[0]]]
    rows = [numbers for _, numbers in motifs[found[0]]]
    if any(letters):
        complete = sorted(letters) == sorted(alphabet)
        rows = [rows[letters.index(letter)] for letter in alphabet] if complete else []
    counts = np.array(rows) if len(set(map(len, rows))) == 1 else np.empty((0, 0))
    counts = counts if is_meme else counts.T
    if counts.shape[1:] != (size,) or not counts.sum(axis=1).all():
        message = f"the motif {quote(found[0])} is not a matrix over the letters {alphabet}."
        raise error(f"{message} Check it.", place=Place(file.path))
    provenance.inputs.append(record_of(folder, file, len(counts), "motif"))
    frequencies = counts / counts.sum(axis=1, keepdims=True) + FLOOR
    return Motif(np.log(size * frequencies / (1 + size * FLOOR)), found[0], is_rna)


def _row(line: str) -> tuple[str, list[float]] | None:
    """Its letter, if it has one, and its counts."""
    match = _LETTER.match(line)
    try:
        numbers = list(map(float, line[match.end() if match else 0 :].removesuffix("]").split()))
    except ValueError:
        return None
    letter = match[1].upper().replace("U", "T") if match else ""
    return (letter, numbers) if numbers and all(0 <= n < np.inf for n in numbers) else None

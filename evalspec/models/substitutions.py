"""What a mutant does to the properties of its residues. Nothing is learned from the outcomes."""

import re

import numpy as np

from evalspec.arrays import Floats
from evalspec.axes.homology.letters import DEFINITE
from evalspec.axes.homology.scoring import substitutions
from evalspec.axes.position import Change, parse_mutant
from evalspec.data.cells import Cells
from evalspec.models.sequence_features import read_mutants
from evalspec.prose import quote

# Hydropathy (Kyte and Doolittle 1982), volume in Å³ (Zamyatnin 1972), and charge at pH 7.
_PROPERTIES = {
    "a": (1.8, 88.6, 0), "r": (-4.5, 173.4, 1), "n": (-3.5, 114.1, 0), "d": (-3.5, 111.1, -1),
    "c": (2.5, 108.5, 0), "q": (-3.5, 143.8, 0), "e": (-3.5, 138.4, -1), "g": (-0.4, 60.1, 0),
    "h": (-3.2, 153.2, 0), "i": (4.5, 166.7, 0), "l": (3.8, 166.7, 0), "k": (-3.9, 168.6, 1),
    "m": (1.9, 162.9, 0), "f": (2.8, 189.9, 0), "p": (-1.6, 112.7, 0), "s": (-0.8, 89.0, 0),
    "t": (-0.7, 116.1, 0), "w": (-0.9, 227.8, 0), "y": (-1.3, 193.6, 0), "v": (4.2, 140.0, 0),
}  # fmt: skip
_CHANGES = [f"{name} change" for name in ("hydropathy", "volume", "charge")]
_COUNTS = ["substitutions", "stops and frameshifts", "other changes"]
NAMES = ["BLOSUM62 score", *_CHANGES, *(f"absolute {name}" for name in _CHANGES), *_COUNTS]
_OLD = re.compile(r"([a-z*]+)(-?\d+)")


def substitution_features(cells: Cells, said: list[str]) -> dict[str, Floats]:
    """Each is a sum over the row's changes: 0 for the wild type, and missing for a gap."""
    found = cells.categories()
    swaps = list(map(_swaps, found.values, read_mutants(cells)))
    vague = np.array(
        [any(not new or (new in _PROPERTIES and not old) for old, new in some) for some in swaps]
    )
    if vague.any():
        remedy = "Name the old residue and the new one, like A1P."
        raise cells.refuse(vague[found.codes], "lacks a residue", remedy)
    effects = {swap: _effect(*swap) for swap in {swap for some in swaps for swap in some}}
    letters = {letter for swap in effects if set(swap) <= _PROPERTIES.keys() for letter in swap}
    if letters and letters <= set("acgt"):
        said.append(
            f"Column {quote(cells.name)} holds only A, C, G and T, which are read as amino acids. "
            "For `substitution`, name a column of changes to the protein."
        )
    nothing = np.zeros(len(NAMES))
    sums = np.array([sum((effects[swap] for swap in some), nothing) for some in swaps])
    sums[found.among(cells.gaps)] = np.nan
    return {f"{name} ({cells.name})": sums[found.codes, k] for k, name in enumerate(NAMES)}


def _swaps(text: str, changes: frozenset[Change]) -> list[tuple[str, str]]:
    """The old residue and the new. The old is what the reverse mutant puts in."""
    reverse = (parse_mutant(at + old) or () for old, at in _OLD.findall(text.casefold()))
    old = {change.first: change.new for some in reverse for change in some}
    return [(old.get(change.first, ""), change.new) for change in sorted(changes)]


def _effect(old: str, new: str) -> Floats:
    effect = np.zeros(len(NAMES))
    if old in _PROPERTIES and new in _PROPERTIES:
        row, column = (DEFINITE["protein"].index(letter.upper()) for letter in (old, new))
        change = np.subtract(_PROPERTIES[new], _PROPERTIES[old])
        effect[:] = substitutions("protein")[row, column], *change, *np.abs(change), 1, 0, 0
    else:
        truncates = new in ("*", "stop") or "fs" in new
        effect[-2:] = truncates, not truncates
    return effect

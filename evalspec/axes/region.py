"""The region axis: rows are related when their intervals overlap, or lie within a buffer."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from evalspec.axes.axis import BoundAxis
from evalspec.axes.chromosome import chromosome_relation, plink_codes
from evalspec.axes.relation import Relation
from evalspec.core.arrays import Ints, Mask
from evalspec.core.errors import Key, error
from evalspec.core.prose import listing, quote
from evalspec.data.cells import Cells
from evalspec.data.dataset import Dataset
from evalspec.data.identifiers import chromosome_name
from evalspec.data.lines import read_bed
from evalspec.data.numbers import read_numbers
from evalspec.spec.axes import MAX_POSITION, RegionAxis
from evalspec.spec.files import File

# Chromosomes are laid end to end on one line, each with this much room.
ROOM = 4 * MAX_POSITION
LINES_AT_ONCE = 500_000


def overlapping(start: Ints, end: Ints, other_start: Ints, other_end: Ints) -> Mask:
    """Which intervals overlap another. Ends are excluded, and the others are sorted by start."""
    furthest = np.append(np.iinfo(np.int64).min, np.maximum.accumulate(other_end))
    found: Mask = furthest[np.searchsorted(other_start, end)] > start
    return found


@dataclass(frozen=True, kw_only=True)
class Intervals(Relation):
    """Its keys are chains of overlaps, whose ends need not touch. `rows` are sorted by start."""

    start: Ints
    # With the buffer added.
    end: Ints

    def touching(self, others: Mask) -> Mask:
        chosen, found = others[self.rows], np.zeros(self.n_rows, np.bool_)
        found[self.rows] = overlapping(self.start, self.end, self.start[chosen], self.end[chosen])
        return found


def region_axis(axis: RegionAxis, dataset: Dataset, folder: Path, key: Key) -> BoundAxis:
    similar, warnings = dataset.sources.data.similar_names, dataset.provenance.warnings
    chromosomes = chromosome_relation(dataset.cells(axis.chromosome), similar, warnings)
    first, last = _bases(axis, dataset)
    chromosome = _lines(chromosomes)[chromosomes.key_of_rows()]
    rows = np.flatnonzero((chromosome >= 0) & (first >= 0))
    rows = rows[np.argsort(chromosome[rows] * ROOM + first[rows], kind="stable")]
    offset = chromosome[rows].astype(np.int64) * ROOM
    start, end = offset + first[rows], offset + last[rows]

    def places(positions: Ints) -> list[str]:
        return [f"{chromosomes.names[p // ROOM]}:{p % ROOM:,}" for p in positions.tolist()]

    padded = end + axis.buffer
    begins = start >= np.append(0, np.maximum.accumulate(padded)[:-1])[: len(start)]
    relation = Intervals(
        len(dataset), rows, np.cumsum(begins) - 1, places(start[begins]), start=start, end=padded
    )

    # A row holds the windows of its first base and of its last.
    left, right = (offset + (base - offset) // axis.size * axis.size for base in (start, end - 1))
    windows, window = np.unique(np.append(left, right[right > left]), return_inverse=True)
    tiles = Relation(len(dataset), np.append(rows, rows[right > left]), window, places(windows))

    def overlapping_in(file: File, at: Key) -> Mask:
        found = np.zeros(len(dataset), np.bool_)
        for batch in _bed_batches(file, chromosomes, dataset, folder, at):
            found[rows] |= overlapping(start, end, *batch)
        return found

    dropped = {}
    if axis.mask:
        dropped[f"overlapping {axis.mask.path}"] = overlapping_in(axis.mask, (*key, "mask"))
    meaning = "their intervals overlap" + f", or lie within {axis.buffer:,} bases" * bool(
        axis.buffer
    )
    return BoundAxis(
        meaning,
        relation,
        tiles=tiles,
        tile_lines=windows // ROOM,
        always_tiled=True,
        dropped=dropped,
        related_in=overlapping_in,
    )


def _lines(chromosomes: Relation) -> Ints:
    """Each chromosome's place on the line, which 23 shares with X. The last entry is -1."""
    lines = np.append(np.arange(len(chromosomes.names)), -1)
    lines[chromosomes.links[0]] = chromosomes.links[1]
    return lines


def _bases(axis: RegionAxis, dataset: Dataset) -> tuple[Ints, Ints]:
    """Counted from 0, with the end excluded. The start is -1 for a row with no place."""
    start = _coordinates(dataset.cells(axis.start))
    end = _coordinates(dataset.cells(axis.end)) if axis.end else start
    if axis.end and (backwards := (end < start) & (end >= 0)).any():
        remedy = "Put the lower coordinate in `start`, on either strand."
        raise dataset.cells(axis.end).refuse(backwards, "is before the row's start", remedy)
    if axis.end and (endless := (end < 0) & (start >= 0)).any():
        remedy = "Give the end, or leave the start empty too."
        raise dataset.cells(axis.end).refuse(
            endless, "is missing, although the row has a start", remedy
        )
    first_base = int(not axis.end) if axis.first_base is None else axis.first_base
    start = np.where(start < 0, -1, np.maximum(start - first_base, 0))
    return start, np.maximum(end, start + 1)


def _coordinates(cells: Cells) -> Ints:
    numbers = read_numbers(cells)
    if (bad := (numbers < 0) | (numbers > MAX_POSITION) | (numbers % 1 > 0)).any():
        raise cells.refuse(
            bad, "is not a genomic position", "Give a whole number of bases from 0 up."
        )
    return np.nan_to_num(numbers, nan=-1).astype(np.int64)


def _bed_batches(
    file: File, chromosomes: Relation, dataset: Dataset, folder: Path, key: Key
) -> Iterator[tuple[Ints, Ints]]:
    """Starts and ends on the data's chromosomes, sorted within each batch."""
    known = dict(zip(map(chromosome_name, chromosomes.names), _lines(chromosomes), strict=False))
    similar = dataset.sources.data.similar_names
    numbers: dict[str, int] = {}
    lines = read_bed(folder, file, key, dataset.provenance)
    while batch := list(islice(lines, LINES_AT_ONCE)):
        names, starts, ends = zip(*batch, strict=True)
        for code, name in plink_codes([*known, *map(chromosome_name, set(names))], similar).items():
            line = known.get(name, known.get(code, -1))
            known |= {code: line, name: line}
        numbers |= {name: known.get(chromosome_name(name), -1) for name in dict.fromkeys(names)}
        offset = np.array([numbers[name] for name in names], np.int64) * ROOM
        start, end = (offset + starts)[offset >= 0], (offset + ends)[offset >= 0]
        order = np.argsort(start)
        yield start[order], end[order]
    if max(numbers.values(), default=-1) < 0:
        ours = listing(map(quote, chromosomes.names), most=3)
        raise error(
            f"{file.path} has no interval on the data's chromosomes, {ours}. Check it.", key
        )
    unmasked = [
        name
        for k, name in enumerate(chromosomes.names)
        if _lines(chromosomes)[k] not in numbers.values()
    ]
    if unmasked and (unknown := [name for name, k in numbers.items() if k < 0]):
        dataset.provenance.warnings.append(
            f"{file.path} has no interval on chromosome {listing(unmasked, most=3)}, and the data "
            f"have no chromosome {listing(unknown, 'or', most=3)}. If those are the same, spell "
            "them alike."
        )

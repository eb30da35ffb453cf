"""The region axis: rows are related when their intervals overlap, or lie within a buffer."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from evalspec.arrays import Ints, Mask
from evalspec.axes.axis import BoundAxis
from evalspec.axes.chromosome import chromosome_name, plink_codes
from evalspec.axes.group import group_relation
from evalspec.axes.relation import Relation
from evalspec.data.cells import Cells
from evalspec.data.dataset import Dataset
from evalspec.data.lines import read_lines, record_of
from evalspec.data.numbers import read_numbers
from evalspec.errors import Key, Place, error
from evalspec.prose import listing, quote
from evalspec.spec.axes import LONGEST_SEQUENCE, RegionAxis
from evalspec.spec.files import File

# Chromosomes are laid end to end on one line, each with this much room.
ROOM = 4 * LONGEST_SEQUENCE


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
    chromosomes, said = group_relation(dataset.cells(axis.chromosome), spell=chromosome_name)
    dataset.ledger.warnings += said + plink_codes(chromosomes.names)
    first, last = _bases(axis, dataset)
    chromosome = chromosomes.key_of_rows()
    rows = np.flatnonzero((chromosome >= 0) & (first >= 0))
    rows = rows[np.argsort(chromosome[rows] * ROOM + first[rows], kind="stable")]
    offset = chromosome[rows].astype(np.int64) * ROOM
    start, end = offset + first[rows], offset + last[rows]

    def places(positions: Ints) -> list[str]:
        return [f"{chromosomes.names[p // ROOM]}:{p % ROOM:,}" for p in positions.tolist()]

    reach = end + axis.buffer
    begins = start >= np.append(0, np.maximum.accumulate(reach)[:-1])[: len(start)]
    relation = Intervals(
        len(dataset), rows, np.cumsum(begins) - 1, places(start[begins]), start=start, end=reach
    )

    # A row holds the windows of its first base and of its last.
    left, right = (offset + (base - offset) // axis.size * axis.size for base in (start, end - 1))
    windows, window = np.unique(np.append(left, right[right > left]), return_inverse=True)
    tiles = Relation(len(dataset), np.append(rows, rows[right > left]), window, places(windows))

    dropped = {}
    if axis.mask:
        masked = dropped[f"overlapping {axis.mask.path}"] = np.zeros(len(dataset), np.bool_)
        masked[rows] = overlapping(
            start, end, *_read_bed(axis.mask, chromosomes, dataset, folder, (*key, "mask"))
        )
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
    )


def _bases(axis: RegionAxis, dataset: Dataset) -> tuple[Ints, Ints]:
    """Counted from 0, with the end excluded. The start is -1 for a row with no place."""
    start = _coordinates(dataset.cells(axis.start))
    end = _coordinates(dataset.cells(axis.end)) if axis.end else start
    if axis.end and (backwards := (end < start) & (end >= 0)).any():
        remedy = "Put the lower coordinate in `start`, on either strand."
        raise dataset.cells(axis.end).refuse(backwards, "is before the row's start", remedy)
    if axis.end and (endless := (end < 0) & (start >= 0)).any():
        remedy = "Give its end, or empty its start too."
        raise dataset.cells(axis.end).refuse(
            endless, "is no end, though the row has a start", remedy
        )
    first_base = int(not axis.end) if axis.first_base is None else axis.first_base
    start = np.where(start < 0, -1, np.maximum(start - first_base, 0))
    return start, np.maximum(end, start + 1)


def _coordinates(cells: Cells) -> Ints:
    numbers = read_numbers(cells)
    if (bad := (numbers < 0) | (numbers > LONGEST_SEQUENCE) | (numbers % 1 > 0)).any():
        raise cells.refuse(bad, "is no position", "Give a whole number of bases from 0 up.")
    return np.nan_to_num(numbers, nan=-1).astype(np.int64)


def _read_bed(
    file: File, chromosomes: Relation, dataset: Dataset, folder: Path, key: Key
) -> tuple[Ints, Ints]:
    known = {chromosome_name(name): number for number, name in enumerate(chromosomes.names)}
    numbers: dict[str, int] = {}
    starts, ends, n_lines = [], [], 0
    for number, line in read_lines(folder, file, key):
        cells = re.split(r"[\s,;]+", line, maxsplit=3)
        if len(cells) < 3 or not all(cell.isdecimal() and len(cell) < 12 for cell in cells[1:3]):
            if line.startswith(("#", "track", "browser")) or number == 1:
                continue
            message = "this is no BED line. Give a chromosome, a start and an end."
            raise error(message, place=Place(file.path, number))
        n_lines += 1
        if cells[0] not in numbers:
            numbers[cells[0]] = known.get(chromosome_name(cells[0]), -1)
        if (chromosome := numbers[cells[0]]) >= 0:
            starts.append(chromosome * ROOM + int(cells[1]))
            ends.append(chromosome * ROOM + max(int(cells[2]), int(cells[1]) + 1))
    if not starts:
        ours = listing(map(quote, chromosomes.names), most=3)
        raise error(
            f"{file.path} has no interval on the data's chromosomes, {ours}. Check it.", key
        )
    unmasked = [name for k, name in enumerate(chromosomes.names) if k not in numbers.values()]
    if unmasked and (unknown := [name for name, k in numbers.items() if k < 0]):
        dataset.ledger.warnings.append(
            f"{file.path} has nothing on {listing(unmasked, most=3)}, and the data have no "
            f"{listing(unknown, 'or', most=3)}. If those are the same, spell them alike."
        )
    dataset.ledger.inputs.append(record_of(folder, file, n_lines, "BED"))
    order = np.argsort(starts)
    return np.array(starts)[order], np.array(ends)[order]

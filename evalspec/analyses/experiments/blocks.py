"""Known shifts between runs, such as those of machines and of shared seeds."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from evalspec.core.arrays import Floats, Ints, members, one_hot, renumber
from evalspec.core.errors import error
from evalspec.core.prose import listing
from evalspec.data.runs import RunTable
from evalspec.spec.experiments import InBlocks

MAX_RUNS, MAX_BLOCKS = 20_000, 1000


def blocks_of(spec: InBlocks, runs: RunTable, setting: Ints) -> dict[str, Ints]:
    blocks = {column: runs.levels(column).codes for column in spec.blocks}
    if spec.seed and _is_shared(seeds := runs.levels(spec.seed).codes, setting):
        blocks[spec.seed] = seeds
    if len(setting) > MAX_RUNS or sum(b.max() + 1 for b in blocks.values()) > MAX_BLOCKS:
        message = f"this has over {MAX_RUNS:,} runs or {MAX_BLOCKS:,} blocks. Average some first."
        raise error(message, runs.key)
    return blocks


def _is_shared(seeds: Ints, setting: Ints) -> bool:
    """Seeds are blocks where settings share them, and plain repeats where each has its own."""
    pairs = np.unique(np.column_stack([renumber(seeds), setting]), axis=0)
    return bool(seeds.max() > 0 and np.median(np.bincount(pairs[:, 0])) > 1)


def indicators(*columns: Ints) -> Floats:
    return np.hstack([one_hot(codes, int(codes.max()) + 1) for codes in columns])


def without_shifts(runs: RunTable, blocks: Mapping[str, Ints], setting: Ints) -> RunTable:
    """Only differences within a setting measure a shift, as in a fit with a term for each."""
    design = indicators(*blocks.values())
    design -= design.mean(axis=0)
    within = design.copy()
    for rows in members(setting):
        within[rows] -= design[rows].mean(axis=0)
    # Rounding leaves traces where a setting has one block, which are no differences.
    within[np.abs(within) < 1e-9] = 0
    shifts, _, rank, _ = np.linalg.lstsq(within, runs.response, rcond=1e-9)
    if rank < np.linalg.matrix_rank(design, tol=1e-6):
        raise error(
            f"these runs confound the effects of {listing(blocks)} with the settings. Run some "
            "settings in several blocks, so that all blocks are linked.",
            (*runs.key, "blocks"),
        )
    return replace(runs, results=dict.fromkeys(runs.results, runs.response - design @ shifts))

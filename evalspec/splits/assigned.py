"""Cross-validation and random hold-out sets. Each group appears in exactly one test fold."""

from dataclasses import replace

import numpy as np

from evalspec.axes.axis import BoundAxis
from evalspec.axes.relation import Relation, connected_groups
from evalspec.core.arrays import Ints, Mask, members
from evalspec.core.prose import listing
from evalspec.core.seeds import derive_seed
from evalspec.splits.feasibility import check_assignment, check_pair_folds
from evalspec.splits.folds import DROPPED, TEST, TRAIN, Folds
from evalspec.splits.pairs import Pairs
from evalspec.splits.request import Request


def assigned_folds(request: Request) -> Folds:
    split, usable, n = request.split, request.usable, len(request.dataset)
    n_folds = split.folds if isinstance(split.folds, int) else 0
    proportions = (
        [split.test, 1 - split.test] if isinstance(split.test, float) else [1 / n_folds] * n_folds
    )
    groups = request.connected()
    chained = np.bincount(groups[usable], minlength=1).max() > min(proportions) * usable.sum()
    tiled = {
        name: axis
        for name, axis in request.apart.items()
        if axis.tiles
        and (axis.always_tiled or split.ordered or (chained and not axis.tiles.is_partition))
    }
    crossing = np.zeros(n, np.bool_)
    if tiled:
        others = [axis.relation for name, axis in request.apart.items() if name not in tiled]
        tiles = [axis.tiles for axis in tiled.values() if axis.tiles]
        anchors = [Relation.of_codes(some.key_of_rows(), some.names) for some in tiles]
        groups = connected_groups([*anchors, *others], n)
        part = (
            _in_order(request, tiled[split.by[0]], n_folds)
            if split.ordered
            else _assign_tiles(request, tiles, groups, proportions)
        )
        crossing = crossing_rows(part, list(tiled.values()), len(proportions))
    else:
        part = request.assign(usable, groups, proportions)
    check_assignment(request, np.where(crossing, -1, part), groups, proportions)

    # Rows that no split uses are dropped later, each under its own reason.
    part = np.maximum(part, 0)
    folds = (
        Folds.testing(part, n_folds) if n_folds else Folds.holding_out(np.where(part, TRAIN, TEST))
    )
    folds = folds.without(f"spanning two folds by {listing(tiled)}", crossing & usable)
    return replace(folds, groups=groups, description=_describe(request, list(tiled), folds))


def pair_folds(request: Request, pairs: Pairs) -> Folds:
    split, rows, outcome = request.split, np.flatnonzero(request.usable), request.dataset.outcome
    seed = derive_seed(request.seed, "split", request.name)
    if isinstance(split.test, float):
        own = pairs.hold_out(rows, outcome, split.test, seed, request.strata)[None]
    else:
        own = pairs.cross_validate(rows, outcome, int(split.folds or 0), seed, request.strata)
    # Rows that no split uses are dropped later, each under its own reason.
    roles = np.full((len(own), len(request.dataset)), TRAIN, np.int8)
    roles[:, rows] = own
    folds = Folds.of_roles(list(roles))
    check_pair_folds(request, folds)
    reason = (
        "with only one partner held out"
        if pairs.all_new
        else "from the training set of one fold, which holds out one of their partners"
    )
    folds = folds.counted(reason, (roles == DROPPED).any(axis=0))
    description = (
        f"{_shape(request, folds)} by {listing(request.apart)}, in which "
        f"{pairs.which_are_new} of each test pair {'were' if pairs.all_new else 'was'} absent "
        "from the training set"
    )
    return replace(folds, description=description)


def _assign_tiles(
    request: Request, tiles: list[Relation], groups: Ints, proportions: list[float]
) -> Ints:
    """Balanced on the rows that lie in one tile, since most others will be dropped."""
    whole = request.usable.copy()
    for some in tiles:
        whole &= np.bincount(some.rows, minlength=some.n_rows) <= 1
    random = np.random.default_rng(derive_seed(request.seed, "split", request.name, "tiles"))
    part_of_group = random.choice(len(proportions), groups.max() + 1, p=proportions)
    part_of_group[groups[whole]] = request.assign(whole, groups, proportions)[whole]
    return np.where(request.usable, part_of_group[groups], -1)


def _in_order(request: Request, axis: BoundAxis, n_folds: int) -> Ints:
    """By each tile's rank on its own protein or chromosome. Other rows are assigned in turn."""
    assert axis.tiles is not None
    assert axis.tile_lines is not None
    part_of_tile = np.empty(len(axis.tile_lines), np.intp)
    for tiles in members(axis.tile_lines):
        # Each line goes on where the last one stopped, so that no fold takes all the remainders.
        in_turn = tiles % n_folds
        part_of_tile[tiles] = in_turn if request.split.scheme == "modulo" else np.sort(in_turn)
    first = axis.tiles.key_of_rows()
    part = np.cumsum(first < 0) % n_folds
    part[first >= 0] = part_of_tile[first[first >= 0]]
    # A tile that no row starts on still has its place.
    straddling = axis.tiles.rows[part_of_tile[axis.tiles.keys] != part[axis.tiles.rows]]
    part[straddling] = n_folds
    return np.where(request.usable, part, -1)


def crossing_rows(part: Ints, axes: list[BoundAxis], n_parts: int) -> Mask:
    """Rows with tiles in two parts, and then rows that are still related to another part."""
    crossing: Mask = part == n_parts
    for tiles in (axis.tiles for axis in axes if axis.tiles):
        first, part_of_tile = tiles.key_of_rows(), np.full(len(tiles.names), -1)
        anchored = (first >= 0) & (part >= 0) & ~crossing
        part_of_tile[first[anchored]] = part[anchored]
        held = part_of_tile[tiles.keys]
        crossing[tiles.rows[(held >= 0) & (held != part[tiles.rows])]] = True
    kept = np.where(crossing, -1, part)
    for axis in axes:
        for number in range(n_parts):
            crossing |= (kept >= 0) & (kept != number) & axis.relation.touching(kept == number)
    return crossing


def _shape(request: Request, folds: Folds) -> str:
    if isinstance(request.split.folds, int):
        return f"{request.split.folds}-fold cross-validation"
    tested = folds.tested.sum() / np.count_nonzero((folds.roles(0) != DROPPED) & request.usable)
    return f"a {tested:.0%} hold-out test set"


def _describe(request: Request, tiled: list[str], folds: Folds) -> str:
    split, shape = request.split, _shape(request, folds)
    held_out = isinstance(split.test, float)
    balanced = listing(["outcome", *split.stratify])
    if not split.by:
        return f"{shape}, {'drawn at random and ' * held_out}stratified by {balanced}"
    if split.scheme == "contiguous":
        return f"{shape} with contiguous blocks of {split.by[0]} as folds"
    if split.scheme == "modulo":
        return f"{shape} with consecutive values of {split.by[0]} assigned to the folds in rotation"
    windows = any(request.axes[name].always_tiled for name in tiled)
    pieces = ("windows of " if windows else "residues of ") if tiled else ""
    axes = listing(name for name in split.by if name in request.apart)
    return f"{shape} grouped by {pieces}{axes}, balanced for size and {balanced}"

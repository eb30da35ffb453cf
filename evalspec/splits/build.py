"""From a split's spec to its folds: choose the sides, then part related rows."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from evalspec.axes.axis import BoundAxis
from evalspec.core.arrays import Ints, Mask
from evalspec.core.errors import error
from evalspec.core.prose import listing
from evalspec.core.seeds import derive_seed
from evalspec.splits.assigned import assigned_folds, crossing_rows, pair_folds
from evalspec.splits.bridging import without_bridges
from evalspec.splits.feasibility import SIZE_TOLERANCE, check_sides
from evalspec.splits.folds import DROPPED, TEST, TRAIN, VALIDATION, Folds
from evalspec.splits.forward import forward_folds, with_cutoffs
from evalspec.splits.predefined import by_conditions, by_value, each_group, given_folds
from evalspec.splits.request import Request


def whole_table(n_rows: int) -> Folds:
    return Folds.holding_out(np.full(n_rows, TEST))


def without_unusable(folds: Folds, axes: Mapping[str, BoundAxis]) -> Folds:
    for axis in axes.values():
        for reason, rows in axis.dropped.items():
            folds = folds.without(reason, rows)
    return folds


def build_folds(request: Request) -> Folds:
    split = request.split
    folds = without_unusable(_sides(request), request.axes)
    trains = bool(len(folds.rows(0, TRAIN)))
    if folds.groups is None and request.apart and not request.pairs:
        folds = _separated(request, folds)
        if unnamed := [
            name for name in request.apart if not (split.by_value and name == split.by[0])
        ]:
            side, other = ("training", "test") if split.drop == "train" else ("test", "training")
            purged = f"{side} data related to the {other} set by {listing(unnamed)}"
            folds = replace(folds, description=f"{folds.description}, after removing {purged}")
    needed = [TEST, TRAIN] if trains or not split.given or split.validation else [TEST]
    check_sides(request, folds, needed)
    if isinstance(split.validation, float) and (split.given or not request.clock):
        folds = _with_validation(request, folds, split.validation)
    if split.validation is not None:
        check_sides(request, folds, [TRAIN, VALIDATION])
    return folds


def _sides(request: Request) -> Folds:
    split = request.split
    if split.given:
        return with_cutoffs(request, given_folds(request.dataset.cells(split.given)))
    if request.clock:
        return forward_folds(request, request.clock)
    if split.folds == "each":
        return each_group(request)
    if request.pairs:
        return pair_folds(request, request.pairs)
    if split.assigned:
        request, bridging = without_bridges(request)
        folds = assigned_folds(request)
        for reason, rows in bridging.items():
            folds = folds.without(reason, rows)
        return folds
    return by_value(request) if split.by_value else by_conditions(request)


def _separated(request: Request, folds: Folds) -> Folds:
    """Of two sides with related rows the later loses them, or with `drop: train` the earlier."""
    order = (
        (TEST, VALIDATION, TRAIN) if request.split.drop == "train" else (TRAIN, VALIDATION, TEST)
    )

    def part(roles: Ints, fold: int) -> Ints:
        kept: Mask = roles == order[0]
        for role in order[1:]:
            for axis in request.apart.values() if (roles == role).any() else ():
                roles[(roles == role) & axis.relation.touching(kept)] = DROPPED
            kept |= roles == role
        return roles

    return folds.revised(part, f"related to the other side by {listing(request.apart)}")


def _with_validation(request: Request, folds: Folds, proportion: float) -> Folds:
    """Whole groups of each fold's training rows."""
    groups = request.connected() if folds.groups is None else folds.groups

    def carve(roles: Ints, fold: int) -> Ints:
        train, key = roles == TRAIN, (*request.key, "validation")
        wanted = proportion * int(np.count_nonzero(roles != DROPPED)) / int(np.count_nonzero(train))
        if wanted >= 1 or (roles == VALIDATION).any():
            fault = (
                "more than the split's training rows"
                if wanted >= 1
                else "in addition to the split's own validation rows"
            )
            raise error(f"this would be {fault}. Lower or remove it.", key)
        if request.pairs:
            seed = derive_seed(request.seed, "split", request.name, "validation", fold)
            rows, outcome = np.flatnonzero(train), request.dataset.outcome
            inner = request.pairs.hold_out(rows, outcome, wanted, seed)
            roles[rows] = np.where(inner == TEST, VALIDATION, inner)
            return roles
        held = request.assign(train, groups, [wanted, 1 - wanted], "validation", fold) == 0
        if abs(held[train].mean() - wanted) > SIZE_TOLERANCE * min(wanted, 1 - wanted):
            raise error(
                f"the training groups are too few or too uneven for this proportion: the "
                f"closest is {held[roles != DROPPED].mean():.1%}. Choose another, or remove it.",
                key,
            )
        crossing = crossing_rows(np.where(train, 1 - held, -1), tiled, 2)
        return np.select([crossing, held], [DROPPED, VALIDATION], roles)

    tiled = [axis for axis in request.apart.values() if axis.tiles and folds.groups is not None]
    return folds.revised(carve, "spanning the training and validation sets")

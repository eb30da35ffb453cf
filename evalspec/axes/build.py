"""From an axis in the spec to its relation."""

from pathlib import Path

import numpy as np

from evalspec.axes.axis import BoundAxis
from evalspec.axes.chromosome import chromosome_axis
from evalspec.axes.group import MANY_GAPS, group_relation
from evalspec.axes.kinship import kinship_axis
from evalspec.axes.position import position_axis
from evalspec.axes.region import region_axis
from evalspec.axes.relation import Relation
from evalspec.data.cells import plain
from evalspec.data.dataset import Dataset
from evalspec.data.dates import read_times, show_moment
from evalspec.errors import Key, error
from evalspec.spec import axes
from evalspec.threads import Effort


def bind_axis(
    axis: axes.Axis, dataset: Dataset, folder: Path, key: Key, effort: Effort
) -> BoundAxis:
    bound = _by_kind(axis, dataset, folder, key, effort)
    lacking = int(np.count_nonzero(~bound.relation.has_key))
    if lacking == len(dataset):
        raise error("no row has a value on this axis. Check its columns.", key)
    if lacking > MANY_GAPS * len(dataset) and axis.kind in ("region", "position", "homology"):
        dataset.ledger.warnings.append(
            f"On axis {key[-1]}, {lacking:,} of {len(dataset):,} rows have no value, and are taken "
            "to be related to no other."
        )
    return bound


def _by_kind(
    axis: axes.Axis, dataset: Dataset, folder: Path, key: Key, effort: Effort
) -> BoundAxis:
    match axis:
        case axes.GroupAxis():
            relation, said = group_relation(dataset.cells(axis.column), axis.separator)
            dataset.ledger.warnings += said
            return BoundAxis("they share a value", relation, plain)
        case axes.ChromosomeAxis():
            return chromosome_axis(dataset.cells(axis.column), dataset.ledger.warnings)
        case axes.RegionAxis():
            return region_axis(axis, dataset, folder, key)
        case axes.HomologyAxis():
            from evalspec.axes.homology.axis import homology_axis  # slow to import

            return homology_axis(axis, dataset, folder, key, effort)
        case axes.KinshipAxis():
            return kinship_axis(axis, dataset, folder, key)
        case axes.PositionAxis():
            proteins = dataset.cells(axis.protein) if axis.protein else None
            return position_axis(dataset.cells(axis.column), proteins)
        case axes.TimeAxis():
            return _time_axis(axis, dataset, key)


def _time_axis(axis: axes.TimeAxis, dataset: Dataset, key: Key) -> BoundAxis:
    times = read_times(dataset.cells(axis.column), axis.date_format)
    dated = ~np.isnan(times.values)
    if not dated.any():
        raise error("no row has a date here. Check the column.", (*key, "column"))
    ends = (show_moment(end(times.values[dated]), times.are_dates) for end in (np.min, np.max))
    # An order relates no rows. The one key only shows which of them have a date.
    relation = Relation.of_codes(dated - 1, ["dated"])
    return BoundAxis(f"(an order, from {' to '.join(ends)})", relation, times=times)

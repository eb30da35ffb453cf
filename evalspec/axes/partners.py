"""Axes over several columns that hold one set of names, such as the two proteins of a pair."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalspec.axes.axis import BoundAxis
from evalspec.axes.relation import Relation, components
from evalspec.core.arrays import Ints, Mask
from evalspec.core.errors import Key, Place
from evalspec.core.messages import Message, advise
from evalspec.core.prose import listing
from evalspec.data.cells import Cells
from evalspec.data.dataset import Dataset
from evalspec.data.identifiers import as_mask, canonical, having, is_among, loose, positions
from evalspec.spec.axes import Axis, GroupAxis, HomologyAxis
from evalspec.spec.files import File

MIN_SHARED_NAMES = 3
MANY_PARTNERS = 20
_SIDE = re.compile(r"[ _.-]?(a|b|1|2|i|j|x|y|left|right)(?![a-z\d])|^(bait|prey|source|target)")


def merge_shared_names(axes: Mapping[str, Axis], dataset: Dataset) -> dict[str, Axis]:
    """Gives the axes whose columns share names all of those columns."""
    if dataset.sources.data.similar_names == "different":
        return dict(axes)
    single = {
        name: axis
        for name, axis in axes.items()
        if isinstance(axis, GroupAxis | HomologyAxis)
        and axis.role != "stratum"
        and len(axis.column_list) == 1
    }
    names = list(single)
    shared = [
        (i, j)
        for (i, one), (j, other) in combinations(enumerate(single.values()), 2)
        if one.kind == other.kind
        and share_names(*(dataset.cells(axis.column_list[0]) for axis in (one, other)))
    ]
    if not shared:
        return dict(axes)
    merged, sets = dict(axes), components(len(names), *np.array(shared).T)
    for number in np.flatnonzero(np.bincount(sets) > 1):
        members = [names[i] for i in np.flatnonzero(sets == number)]
        columns = list(dict.fromkeys(single[name].column_list[0] for name in members))
        merged |= {name: single[name].model_copy(update={"column": columns}) for name in members}
        dataset.provenance.warnings.append(
            Message(
                f"The axes {listing(members)} have names in common, so a name was treated as the "
                "same in either column.",
                advise(
                    f"Declare one axis with `column: [{', '.join(map(str, columns))}]`, or set "
                    "`data.similar_names: different` if the names coincide by chance."
                ),
            )
        )
    return merged


def share_names(one: Cells, other: Cells) -> bool:
    """Not by being in one row, as when a family is named after one of its members."""
    texts = one.text(), other.text()
    distinct = [pc.unique(text) for text in texts]
    first, second = (loose(canonical(names)) for names in distinct)
    in_second = positions(first, second)
    shared = (in_second >= 0) & ~is_among(distinct[0], (*one.missing_names, "other", "unknown"))
    if shared.sum() < MIN_SHARED_NAMES:
        return False
    of_first, of_second = map(positions, texts, distinct)
    ours, theirs = in_second[of_first], positions(second, second)[of_second]
    shared[of_first[ours == theirs]] = False
    named_alike = len({_SIDE.sub("", cells.name.lower()) for cells in (one, other)}) == 1
    if not named_alike and not _are_partners(of_first, ours, theirs):
        shared &= ~_is_running_number(first, max(len(first), len(second)))
        if _expected_by_chance(first, second) > 0.1 * shared.sum():
            shared &= ~as_mask(pc.utf8_is_decimal(first))
    return bool(shared.sum() >= MIN_SHARED_NAMES)


def _are_partners(first: Ints, in_second: Ints, second: Ints) -> bool:
    """Nobody is paired with themselves, whereas site 1 usually has a batch 1.

    `in_second` is each row's first name as a code of the second column, or -1.
    """
    if (in_second == second).any():
        return False
    sizes = [np.count_nonzero(np.bincount(codes)) for codes in (first, second)]
    shared = np.bincount(in_second[in_second >= 0], minlength=second.max() + 1)
    n_shared, n_pairs = (
        np.count_nonzero(shared),
        len(np.unique(first.astype(np.int64) * len(shared) + second)),
    )
    # One column may be nested in the other, as wards are in hospitals.
    if n_pairs == max(sizes) and 2 * min(sizes) <= max(sizes):
        return False
    expected = shared @ np.bincount(second) / len(second)
    # Where seven rows should have equal numbers, none has them by chance once in a thousand tables.
    if expected >= 7:
        return bool(n_shared >= 0.5 * max(sizes))
    return bool(n_shared >= max(MANY_PARTNERS, 0.8 * max(sizes)))


def _is_running_number(names: pa.Array, n: int) -> Mask:
    """Sites and batches are both called 1, 2, 3 or A, B, C."""
    return having(names, rf"^([a-z]|\d{{1,{len(str(n))}}})$")


def _expected_by_chance(first: pa.Array, second: pa.Array) -> float:
    """How many numbers two columns would share if each drew its own from their common range."""
    one, other = (
        names.filter(pc.match_substring_regex(names, r"^\d{1,15}$")).cast(pa.int64()).to_numpy()
        for names in (first, second)
    )
    if not len(one) or not len(other):
        return 0.0
    # Each number's chance is the density of the other column around it.
    other = np.sort(other)
    at = np.searchsorted(other, one)
    low, high = np.maximum(at - 3, 0), np.minimum(at + 2, len(other) - 1)
    density = (high - low + 1) / (other[high] - other[low] + 1)
    return float(density[(one >= other[0]) & (one <= other[-1])].sum())


def over_columns(
    axis: HomologyAxis, dataset: Dataset, bind: Callable[[HomologyAxis, Dataset], BoundAxis]
) -> BoundAxis:
    """Binds the axis to its columns stacked into one, and gives each row the keys of its parts."""
    columns, n = [dataset.cells(column) for column in axis.column_list], len(dataset)
    stacked = _Stacked(
        columns[0].table,
        columns[0].column,
        pa.concat_arrays([cells.text() for cells in columns]),
        parts=columns,
    )
    sources = replace(dataset.sources, data=dataset.sources.data.model_copy(update={"id": []}))
    long = replace(
        dataset,
        sources=sources,
        all_cells={sources.require(axis.column_list[0]): stacked},
        rows=np.arange(len(stacked)),
    )
    bound = bind(axis.model_copy(update={"column": axis.column_list[0]}), long)
    # With ready-made clusters, whatever either they or the search relate is kept together.
    whole = bound.dependence
    partners = whole.key_of_rows().reshape(len(columns), n)
    rows, keys = np.divmod(
        np.unique(whole.rows % n * len(whole.names) + whole.keys), len(whole.names)
    )
    search = bound.related_in

    def related_in(file: File, key: Key) -> Mask:
        assert search
        return np.asarray(search(file, key).reshape(len(columns), n).any(axis=0))

    definition = f" ({bound.similarity.definition.rstrip('.')})" if bound.similarity else ""
    return BoundAxis(
        f"a sequence of one is homologous to a sequence of the other{definition}",
        Relation(
            n, rows, keys, whole.names, whole.links, partners=partners, unlisted=whole.unlisted
        ),
        note=bound.note,
        homology=bound.similarity is None,
        related_in=related_in if search else None,
    )


@dataclass(frozen=True, kw_only=True)
class _Stacked(Cells):
    """The cells of several columns, each at its own place."""

    parts: list[Cells]

    @property
    def name(self) -> str:
        return " or ".join(part.name for part in self.parts)

    def place(self, row: int) -> Place:
        record = row if self.records is None else int(self.records[row])
        part, own = divmod(record, len(self.parts[0]))
        return self.parts[part].place(own)

"""The chromosome axis."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from evalspec.axes.axis import BoundAxis
from evalspec.axes.group import named_groups
from evalspec.axes.relation import Relation
from evalspec.core.messages import Message
from evalspec.core.prose import listing
from evalspec.data.cells import Cells
from evalspec.data.identifiers import NUMBERED_CHROMOSOMES, as_text, chromosome_name
from evalspec.data.keys import IF_DIFFERENT
from evalspec.spec.data import SimilarNames


def plink_codes(names: list[str], similar: SimilarNames) -> dict[str, str]:
    """The numbers that may stand for X, Y or MT. A genome with a chromosome 27 is not human."""
    if similar == "different" or "27" in names:
        return {}
    return {n: name for n, name in NUMBERED_CHROMOSOMES.items() if {n, name} <= set(names)}


def chromosome_relation(cells: Cells, similar: SimilarNames, warnings: list[str]) -> Relation:
    relation = named_groups([cells], "different", warnings, spell=_spelled)
    names = list(map(chromosome_name, relation.names))
    if not (codes := plink_codes(names, similar)):
        return relation
    if similar is None:
        read = listing(f"{number} as {name.upper()}" for number, name in codes.items())
        warnings.append(
            Message(
                "Chromosomes are named both by number and by letter, so PLINK's codes were read: "
                f"{read}.",
                IF_DIFFERENT,
            )
        )
    links = [[names.index(number), names.index(name)] for number, name in codes.items()]
    return replace(relation, links=np.array(links).T)


def chromosome_axis(cells: Cells, similar: SimilarNames, warnings: list[str]) -> BoundAxis:
    relation = chromosome_relation(cells, similar, warnings)
    return BoundAxis("they are on the same chromosome", relation, chromosome_name)


def _spelled(names: pa.Array) -> pa.Array:
    return as_text(map(chromosome_name, names.to_pylist()))

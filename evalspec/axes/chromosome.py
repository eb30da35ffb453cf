"""The chromosome axis."""

import re

from evalspec.axes.axis import BoundAxis
from evalspec.axes.group import group_relation
from evalspec.data.cells import Cells, plain

_HUMAN_ACCESSIONS = {"23": "x", "24": "y", "12920": "mt"}


def chromosome_name(text: str) -> str:
    """chr1, 1 and NC_000001.11 are one chromosome, as are M and MT."""
    name = re.sub(r"^chr(om(osome)?)?[ _]?", "", plain(text))
    if accession := re.fullmatch(r"nc_0+([1-9]|1\d|2[0-4]|12920)(\.\d+)?", name):
        return _HUMAN_ACCESSIONS.get(accession[1], accession[1])
    return "mt" if name == "m" else name


def chromosome_axis(cells: Cells, warnings: list[str]) -> BoundAxis:
    relation, said = group_relation(cells, spell=chromosome_name)
    warnings += said
    return BoundAxis("they are on one chromosome", relation, chromosome_name)

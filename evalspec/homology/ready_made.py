"""Clusters and pairs from other tools: MMseqs2's TSV, CD-HIT's .clstr, and lists of pairs."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from evalspec.core.arrays import Ints
from evalspec.core.errors import Key, Place, error
from evalspec.core.prose import count, quote
from evalspec.data.identifiers import as_text, folded, match, short_names
from evalspec.data.layout import first_cells
from evalspec.data.lines import read_lines, record_of
from evalspec.data.provenance import DataProvenance
from evalspec.spec.files import File

_CD_HIT_MEMBER = re.compile(r"\d+\s+\d+(?:aa|nt), >(\S+?)(?: .*)?\.\.\..*")
# CD-HIT cuts names to this many letters, unless it is told otherwise.
SHORTEST_CUT = 8
_UNREADABLE = (
    "cannot read this line. Give two names on each line, or CD-HIT's .clstr file. If the names "
    "start further down, set `header` to the last line above them."
)
# A line's number, a cluster or first name, a second name, and whether that may be cut off.
_Entry = tuple[int, str, str, bool]


class Names:
    """Finds the data's names as other tools write them."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self._short: dict[str, list[int]] = {}
        for index, name in enumerate(names):
            for short in dict.fromkeys(short_names(name)):
                self._short.setdefault(short, []).append(index)

    def find(self, entries: Sequence[_Entry]) -> dict[str, list[int]]:
        """A name that was cut off or shortened stands for every name that it fits."""
        written = list({name for _, hub, member, _ in entries for name in (hub, member)})
        matched = match(as_text(written), as_text(self.names)).possible.tolist()
        found = {
            name: [index]
            if index >= 0
            else next(filter(None, map(self._short.get, short_names(name))), [])
            for name, index in zip(written, matched, strict=True)
        }
        # CD-HIT cuts every long name at one length, so a shorter name is whole.
        cut = {member for _, _, member, may_be_cut in entries if may_be_cut}
        if (length := max(map(len, cut), default=0)) >= SHORTEST_CUT:
            starts: dict[str, list[int]] = {}
            for index, full in enumerate(self.names):
                starts.setdefault(full[:length], []).append(index)
                if folded(full[:length]) != full[:length]:
                    starts.setdefault(folded(full[:length]), []).append(index)
            for name in (name for name in cut if len(name) == length):
                found[name] = starts.get(name) or starts.get(folded(name)) or found[name]
        return found


def read_links(
    file: File, names: Names, complete: bool, folder: Path, key: Key, provenance: DataProvenance
) -> Ints | None:
    """Links between the data's names, or None if the file has none of them.

    With `complete`, as for clusters, every name of the data must be in the file.
    """
    hubs: dict[str, list[int]] = {}
    links, seen, unknown = [], np.zeros(len(names.names), np.bool_), []
    n_lines = 0
    entries = list(_entries(file, folder, key))
    known_as = names.find(entries)
    if complete and _names_come_first(entries, known_as):
        entries = [(number, name, hub, False) for number, hub, name, _ in entries]
    for number, hub, name, may_be_cut in entries:
        found, n_lines = known_as[name], n_lines + 1
        own = [] if may_be_cut else known_as[hub]
        seen[found if complete else found + own] = True
        unknown += [
            (number, text) for text, known in ((name, found), (hub, own or complete)) if not known
        ]
        # A cluster holds together even if its representative is not in the data.
        anchors = hubs.setdefault(hub, own or found[:1]) if complete and found else own
        links += [(anchors[0], other) for other in (*anchors[1:], *found) if anchors]
    if not seen.any() and n_lines:
        return None
    # A first line of unknown words is a header.
    if unknown := [(number, name) for number, name in unknown if number > 1 or n_lines == 1]:
        provenance.warnings.append(
            f"{file.path} has {count(len({name for _, name in unknown}), 'name')} that no "
            f"evaluated row has. The first is on line {unknown[0][0]:,}."
        )
    if complete and not seen.all():
        raise error(
            f"{file.path} lacks {count(int((~seen).sum()), 'sequence')} of the data, such as "
            f"{quote(names.names[int(np.argmin(seen))])}. Cluster all sequences under these names.",
            key,
        )
    provenance.inputs.append(record_of(folder, file, n_lines, "clusters" if complete else "pairs"))
    return np.array(links, np.intp).reshape(-1, 2).T


def _names_come_first(entries: list[_Entry], known_as: dict[str, list[int]]) -> bool:
    """Not MMseqs2's order, but each name before the label or representative of its cluster."""
    first = {index for hub in {entry[1] for entry in entries} for index in known_as[hub]}
    second = {index for _, _, name, _ in entries for index in known_as[name]}
    return len(first) > len(second)


def _entries(file: File, folder: Path, key: Key) -> Iterator[_Entry]:
    cluster, title, begun = None, None, False
    for number, line in read_lines(folder, file, key):
        if line.startswith(">Cluster"):
            cluster = line
        elif cluster and (member := _CD_HIT_MEMBER.fullmatch(line)):
            yield number, cluster, member[1], True
        elif not line.startswith("#"):
            first, second = [*first_cells(line, file.separator, 2), ""][:2]
            if first and second and not cluster:
                begun = True
                yield number, first, second, False
            elif begun or cluster or title:
                raise error(_UNREADABLE, place=Place(file.path, number))
            else:
                title = number
    if title and not begun and not cluster:
        raise error(_UNREADABLE, place=Place(file.path, title))

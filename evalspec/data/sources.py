"""A task's tables, opened as far as their headers."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, cast

from evalspec.core.errors import EvalspecError, Key, Problem, Problems, error
from evalspec.core.prose import listing, quote, suggest
from evalspec.data import clinvar
from evalspec.data.cells import Cells
from evalspec.data.extract import Extracted, check_pattern
from evalspec.data.frame import Frame
from evalspec.data.layout import looks_like_data
from evalspec.data.names import Header, find_column, positions
from evalspec.data.provenance import DataProvenance
from evalspec.data.selection import Selected
from evalspec.data.stacked import Stacked
from evalspec.data.tables import (
    FileTable,
    Table,
    matching_files,
    open_file,
    open_table,
    verify_checksum,
)
from evalspec.results.records import Input
from evalspec.spec.data import Data
from evalspec.spec.files import ColumnName

if TYPE_CHECKING:
    import pandas as pd

# A table's number (0 is the main one), and a column's position in it.
Address = tuple[int, int]
_SHARED_BY_STACKED = (
    "format",
    "columns",
    "sheet",
    "header",
    "separator",
    "encoding",
    "member",
    "transcript",
)
_VCF_VARIANT = ["CHROM", "POS", "REF", "ALT"]


@dataclass(frozen=True)
class Sources:
    data: Data
    tables: list[Table]
    _headers: dict[int, Header] = field(default_factory=dict, repr=False, compare=False)

    @property
    def header(self) -> list[str]:
        return [name for number in range(len(self.tables)) for name in self._names(number)]

    @property
    def n_stacked(self) -> int:
        """How many files were stacked to make the main table. 0 for a plain table."""
        table = _layers(self.tables[0])[-1]
        return len(table.parts) if isinstance(table, Stacked) else 0

    def _names(self, number: int) -> list[str]:
        return list(self.renamed(number)) or [name.strip() for name in self.tables[number].header]

    def renamed(self, number: int) -> dict[str, int]:
        """The columns that a join picks, by the study's names for them."""
        key = ("data", "join", number - 1, "columns")
        names = self.data.join[number - 1].renamed if number else {}
        table = self.tables[number]
        return {ours: require_column(name, table, (*key, ours)) for ours, name in names.items()}

    def find(self, column: ColumnName, key: Key = (), before: int | None = None) -> Address | None:
        """A joined table's key column repeats an earlier table's, so it does not count."""
        found: list[Address] = []
        # Of a join that picks columns, the others count only where nothing else has the name.
        others: list[Address] = []
        for number, table in enumerate(self.tables[:before]):
            picked = self.renamed(number)
            if (at := find_column(column, list(picked), table.name, key)) is not None:
                found.append((number, list(picked.values())[at]))
                continue
            # A header only ever grows, by extracted columns.
            if len(self._headers.get(number, ())) != len(table.header):
                self._headers[number] = Header(table.header)
            position = find_column(column, self._headers.get(number, ()), table.name, key)
            if position is not None and position not in self.join_key(number):
                (others if picked else found).append((number, position))
        found = found or others
        if len(found) > 1:
            files = listing(self.tables[number].name for number, _ in found)
            remedy = (
                "Give it another name with `columns` on the join, such as {new_name: old_name}."
            )
            raise error(f"{files} each have a column {quote(column)}. {remedy}", key)
        return found[0] if found else None

    def require(self, column: ColumnName, key: Key = (), before: int | None = None) -> Address:
        if address := self.find(column, key, before):
            return address
        tables = self.tables[:before]
        header = [name for number in range(len(tables)) for name in self._names(number)]
        raise error(
            f"there is no column {quote(column)} in {listing((t.name for t in tables), 'or')}. "
            + suggest(str(column), header)
            + _header_advice(tables[0]),
            key,
        )

    def is_pattern(self, name: str, key: Key) -> bool:
        """A column may be called `IC50 [nM]`."""
        return bool(set(name) & set("*?[")) and not self.find(name, key)

    def join_key(self, number: int) -> list[int]:
        if number == 0:
            return []
        table, join = self.tables[number], self.data.join[number - 1]
        key = ("data", "join", number - 1, join.matched_by)
        return [require_column(name, table, key) for name in join.file_key]

    def study_key(self, number: int) -> list[Address]:
        """The columns of the earlier tables that a join matches."""
        join = self.data.join[number - 1]
        key = ("data", "join", number - 1, join.matched_by)
        names = join.key_names or self._variant_for(join.file_key, key)
        return [self.require(name, key, number) for name in names]

    def _variant_for(self, file_key: list[str], key: Key) -> list[str]:
        """A variant may be in one column on one side and in four on the other."""
        header, by_protein = self.tables[0].header, len(file_key) == 2
        usual = [_VCF_VARIANT, clinvar.SUMMARY_VARIANT, clinvar.EXPORT_VARIANT, file_key]
        held = [names for names in usual if all(positions(name, header) for name in names)]
        for names in [self.data.variant or [], *held]:
            if names and (len(names) == 2) == by_protein:
                return names
        example = "[protein, substitution]" if by_protein else "[chrom, pos, ref, alt]"
        raise error(
            f"it is not known which columns of {self.tables[0].name} hold the "
            f"{'protein and the substitution' if by_protein else 'variant'}. Name them under "
            f"`data.variant`, such as {example}, or write {{study's name: file's name}} here.",
            key,
        )


def require_column(name: str, table: Table, key: Key) -> int:
    position = find_column(name, table.header, table.name, key)
    if position is None:
        remedy = suggest(name, map(str.strip, table.header)) + _header_advice(table)
        raise error(f"there is no column {quote(name)} in {table.name}. {remedy}", key)
    return position


def _header_advice(table: Table) -> str:
    if isinstance(table, Frame) or not table.header:
        return ""
    if looks_like_data(table.header):
        return " If the file has no header, name its columns under `columns`."
    if not table.header[0].strip():
        return " Its first column has no name: list all names under `columns`, with `header: 1`."
    return ""


def open_sources(
    data: Data, folder: Path, names: Collection[str], frame: "pd.DataFrame | None"
) -> Sources:
    tables: list[Table] = []
    problems, names = Problems(), [*names, *(extract.column for extract in data.extract.values())]
    names += [*(data.variant or ()), *(name for join in data.join for name in join.key_names)]
    with problems.gather():
        tables.append(_open_main(data, folder, names) if frame is None else Frame(frame, data))
    for index, join in enumerate(data.join):
        with problems.gather():
            # The earlier tables may be other sheets of the same workbook.
            lacking = [name for name in names if not any(positions(name, t.header) for t in tables)]
            at = ("data", "join", index)
            named = {
                join.matched_by: join.file_key,
                "columns": list(join.renamed.values()),
                "where": list(join.where or ()),
            }
            expected = [*chain(*named.values()), *(() if join.renamed else lacking)]
            table = open_table(folder, join.path, join, expected, at)
            for part, columns in named.items():
                for name in columns:
                    require_column(name, table, (*at, part))
            tables.append(table)
    problems.raise_any()
    sources = Sources(data, tables)
    _add_extracted(sources)
    _add_derived(sources, names)
    for index, name in enumerate(data.variant or ()):
        sources.require(name, ("data", "variant", index))
    for number, join in enumerate(data.join, start=1):
        if join.variant:
            sources.study_key(number)
    return sources


def _open_main(data: Data, folder: Path, names: Collection[str]) -> Table:
    if isinstance(data.path, str):
        return open_table(folder, data.path, data, names, ("data",))
    if data.path is None:
        raise error('"path" is missing. Add it: the file of the table.', ("data", "path"))
    parts, problems = [], Problems()
    shared = {key: getattr(data, key) for key in _SHARED_BY_STACKED}
    sources, is_named = [], isinstance(data.path, dict)
    for at, source, file in data.stacked:
        keys = file.model_copy(update={k: getattr(file, k) or value for k, value in shared.items()})
        with problems.gather():
            key = ("data", "path", *at)
            for path in matching_files(folder, file.path, keys, key):
                parts.append(open_file(folder, path, keys, names, key))
                sources.append(source if is_named else path)
    problems.raise_any()
    return Stacked(parts, sources, data)


def _add_extracted(sources: Sources) -> None:
    for name, extract in sources.data.extract.items():
        key = ("data", "extract", name)
        check_pattern(extract.pattern, (*key, "pattern"))
        if name in sources.header:
            message = "the table has this column already. Choose a new name."
            raise EvalspecError([Problem(message, key, on_name=True)])
        number, position = sources.require(extract.column, (*key, "column"))
        sources.tables[number] = Extracted(sources.tables[number], name, position, extract.pattern)


def _add_derived(sources: Sources, names: Collection[str]) -> None:
    """Only those that the spec names, so that no pattern of features takes them in."""
    for name, (derived, source) in clinvar.DERIVED.items():
        for number, table in enumerate(sources.tables if name in names else ()):
            position = clinvar.column_like(source, table.header)
            if position is not None and not sources.find(name):
                sources.tables[number] = derived(table, name, position, "")


def _layers(table: Table) -> list[Table]:
    layers = [table]
    while isinstance(layers[-1], Extracted):
        layers.append(layers[-1].table)
    return layers


def files_of(table: Table) -> list[FileTable]:
    base = _layers(table)[-1]
    return cast(list[FileTable], base.parts if isinstance(base, Stacked) else [base])


def read_table(
    table: Table, columns: Iterable[int], key: Key, provenance: DataProvenance
) -> dict[int, Cells]:
    """The cells of some columns. The provenance gets the record of what was read."""
    layers, files = _layers(table), files_of(table)
    base = layers[-1]
    # A pinned file that differs is refused before its content can raise a misleading error.
    digests = [file.checksum() if file.keys.sha256 else None for file in files]
    for file, digest in zip(files, digests, strict=True):
        verify_checksum(file.name, digest, file.keys, key)
    wanted = sorted(set(columns))
    arrays = table.read(wanted)
    sizes = base.sizes if isinstance(base, Stacked) else [len(arrays[0])]
    for file, digest, size in zip(files, digests, sizes, strict=True):
        if isinstance(file, Selected):
            provenance.inputs.append(file.record)
            continue
        sha256 = digest or file.checksum()
        member = f"member {quote(file.keys.member)}, " if file.keys.member else ""
        provenance.inputs.append(
            Input(path=file.name, sha256=sha256, n_rows=size, read_as=member + file.describe())
        )
    for layer in layers:
        provenance.warnings += layer.warnings if isinstance(layer, Stacked | Extracted) else []
    return {p: Cells(table, p, array) for p, array in zip(wanted, arrays, strict=True)}

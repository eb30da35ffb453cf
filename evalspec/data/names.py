"""Finds the columns that a spec names in a table's header."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache

from evalspec.core.errors import Key, error
from evalspec.core.prose import listing, quote
from evalspec.spec.files import ColumnName, RepeatedColumn
from evalspec.spec.files import loose as loose


class Header(tuple[str, ...]):
    """A header that keeps its index, so that a look-up among thousands of names is quick."""

    @cached_property
    def places(self) -> tuple[dict[str, list[int]], dict[str, list[int]]]:
        exact: dict[str, list[int]] = {}
        alike: dict[str, list[int]] = {}
        for index, cell in enumerate(self):
            exact.setdefault(cell.strip(), []).append(index)
            alike.setdefault(loose(cell), []).append(index)
        return exact, alike


_recent_header = lru_cache(maxsize=8)(Header)


def positions(name: str, header: Sequence[str]) -> list[int]:
    """An exact match wins, so columns that differ only in case stay apart."""
    exact, alike = (header if isinstance(header, Header) else _recent_header(tuple(header))).places
    return exact.get(name.strip()) or alike.get(loose(name), [])


def find_column(column: ColumnName, header: Sequence[str], file: str, key: Key) -> int | None:
    if isinstance(column, RepeatedColumn):
        anchor = find_column(column.after, header, file, key)
        if anchor is None:
            return None
        return next((index for index in positions(column.name, header) if index > anchor), None)
    found = positions(column, header)
    if len(found) > 1:
        example = f"{{name: {quote(column)}, after: {quote(header[found[1] - 1].strip())}}}"
        raise error(
            f"{file} has {len(found)} columns named {quote(column)} (numbers "
            f"{listing(str(index + 1) for index in found)}). Rename them, or pick one with "
            f"`column: {example}`.",
            key,
        )
    return found[0] if found else None


def by_wildcard(pattern: str, header: Sequence[str]) -> dict[str, str]:
    """The columns that fit a pattern with one *, by what stands in its place."""
    before, _, after = pattern.partition("*")
    fitting = re.compile(f"{re.escape(before)}(.+){re.escape(after)}", re.IGNORECASE)
    return {m[1]: m[0] for cell in header if (m := fitting.fullmatch(cell.strip()))}


def matching(pattern: str, header: Sequence[str]) -> list[str]:
    return [cell.strip() for cell in header if cell and fnmatchcase(loose(cell), loose(pattern))]

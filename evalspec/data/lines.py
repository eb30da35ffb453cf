"""Text files with no header, such as BED, read line by line."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from evalspec.data.streams import checksum, open_bytes
from evalspec.data.tables import existing_file, verify_checksum
from evalspec.errors import Key, error
from evalspec.results.records import Input
from evalspec.spec.files import File


@contextmanager
def open_text(folder: Path, file: File, key: Key) -> Iterator[IO[str]]:
    path = existing_file(folder, file.path, key)
    if file.sha256:
        verify_checksum(file.path, checksum(path), file, key)
    with open_bytes(path, file.path, file.member) as stream:
        try:
            yield io.TextIOWrapper(stream, file.encoding or "utf-8-sig", errors="replace")
        except UnicodeError:
            message = f"{file.path} is not in this encoding. Correct it, or remove it."
            raise error(message, (*key, "encoding")) from None


def read_lines(folder: Path, file: File, key: Key) -> Iterator[tuple[int, str]]:
    """Each line that is not blank, with its number."""
    with open_text(folder, file, key) as text:
        for number, line in enumerate(text, start=1):
            if line := line.strip():
                yield number, line


def record_of(folder: Path, file: File, n_rows: int, read_as: str) -> Input:
    return Input(
        path=file.path, sha256=checksum(folder / file.path), n_rows=n_rows, read_as=read_as
    )

"""Files as bytes."""

import bz2
import gzip
import hashlib
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from evalspec.errors import Place, error
from evalspec.prose import quote, suggest

_OPENERS: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".bgz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}


@contextmanager
def open_bytes(path: Path, name: str, member: str | None = None) -> Iterator[IO[bytes]]:
    """Decompressed, if the ending of the file or of its member says so."""
    try:
        with ExitStack() as stack:
            stream: IO[bytes] = stack.enter_context(path.open("rb"))
            ending = path.suffix.lower()
            if ending == ".zip":
                archive = stack.enter_context(zipfile.ZipFile(stream))
                chosen = _member(archive.namelist(), member, name)
                stream, ending = (
                    stack.enter_context(archive.open(chosen)),
                    Path(chosen).suffix.lower(),
                )
            yield stack.enter_context(_OPENERS[ending](stream)) if ending in _OPENERS else stream
    except (
        OSError,
        EOFError,
        lzma.LZMAError,
        zlib.error,
        zipfile.BadZipFile,
        RuntimeError,
    ) as cause:
        message = f"cannot read the file ({cause}). Check that it is whole and rightly named."
        raise error(message, place=Place(name)) from None


def inner_ending(name: str) -> str:
    """That of the file once it is decompressed."""
    path = Path(name.lower())
    return path.with_suffix("").suffix if path.suffix in (*_OPENERS, ".zip") else path.suffix


def _member(entries: list[str], wanted: str | None, name: str) -> str:
    """By its full name, or else by the end of it."""
    files = [e for e in entries if not e.endswith("/") and not Path(e).name.startswith(".")]
    found = [e for e in files if e == wanted] or [
        e for e in files if not wanted or e.endswith(f"/{wanted}")
    ]
    if len(found) != 1:
        fault = (
            f"no single member {quote(wanted)}" if wanted else f"{len(files)} files: set `member`"
        )
        raise error(
            f"this archive holds {fault}. {suggest(wanted or '', files)}", place=Place(name)
        )
    return found[0]


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

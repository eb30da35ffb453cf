"""NumPy's npz as a table. An array of two dimensions gives a column for each of its own."""

import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from evalspec.data.streams import checksum
from evalspec.data.typed import plain_column
from evalspec.errors import EvalspecError, Place, error
from evalspec.prose import listing, quote
from evalspec.spec.files import FileKeys

COLUMN_NAMES = "columns"


@contextmanager
def open_npz(path: Path, name: str) -> Iterator[Any]:
    """Nothing is unpickled, since that could run code."""
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            yield archive
    except EvalspecError:
        raise
    except (OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error) as cause:
        message = f"cannot read this as npz ({quote(cause)}). Save arrays of numbers or str in it."
        raise error(message, place=Place(name)) from None


def shapes(archive: Any) -> dict[str, tuple[int, ...]]:
    """From the arrays' headers alone."""
    found = {}
    for name in archive.files:
        with archive.zip.open(f"{name}.npy") as stream:
            first = np.lib.format.read_magic(stream) == (1, 0)
            read = (
                np.lib.format.read_array_header_1_0
                if first
                else np.lib.format.read_array_header_2_0
            )
            found[name] = read(stream)[0]
    return found


class Npz:
    decimal_commas = False

    def __init__(self, path: Path, name: str, keys: FileKeys) -> None:
        self.path, self.name, self.keys = path, name, keys
        with open_npz(path, name) as archive:
            sizes = {key: shape for key, shape in shapes(archive).items() if len(shape) in (1, 2)}
            labels = (
                archive[COLUMN_NAMES].astype(str).tolist() if sizes.pop(COLUMN_NAMES, None) else []
            )
        if len({shape[0] for shape in sizes.values()}) != 1:
            held = listing(f"{key} {shape[0]:,}" for key, shape in sizes.items()) or "no array"
            message = f"every array needs one entry for each row, and this has {held}."
            raise error(
                f"{message} Put the names of columns in `{COLUMN_NAMES}`.", place=Place(name)
            )
        self.addresses: list[tuple[str, int | None]] = []
        self.header: list[str] = []
        for key, shape in sizes.items():
            parts = labels if shape[1:] == (len(labels),) else range(shape[-1])
            self.addresses += [(key, k) for k in range(shape[1])] if shape[1:] else [(key, None)]
            self.header += [f"{key}_{part}" for part in parts] if shape[1:] else [key]

    def describe(self) -> str:
        return "npz"

    def checksum(self) -> str:
        return checksum(self.path)

    def read(self, columns: Sequence[int]) -> list[pa.Array]:
        wanted = [self.addresses[column] for column in columns]
        with open_npz(self.path, self.name) as archive:
            arrays = {key: np.ascontiguousarray(archive[key].T) for key in dict(wanted)}
        cells = (arrays[key] if k is None else arrays[key][k] for key, k in wanted)
        return [
            plain_column(pa.array(c), self.header[i], self.name)
            for c, i in zip(cells, columns, strict=True)
        ]

    def place(self, record: int, column: int) -> Place:
        return Place(f"{self.name}, row {record + 1}")

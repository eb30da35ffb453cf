"""Feather files, and the other Arrow IPC files and streams."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import pyarrow as pa

from evalspec.data.reader import Reader
from evalspec.data.streams import check_array_size, seekable
from evalspec.data.typed import decoded_size, plain_column


class Feather(Reader):
    title = "Feather"

    def read_header(self) -> list[str]:
        with self._batches([]) as (schema, _):
            return list(schema.names)

    def read(self, columns: Sequence[int]) -> list[pa.Array]:
        names, batches, size = [self.header[column] for column in columns], [], 0
        with self._batches(sorted(columns)) as (schema, stored):
            for batch in stored:
                size += sum(map(decoded_size, batch.columns))
                check_array_size(size, self.path, self.name)
                batches.append(batch)
            table = pa.Table.from_batches(batches, schema)
            table.validate(full=True)
            return [plain_column(table[name], name, self.name) for name in names]

    @contextmanager
    def _batches(self, columns: list[int]) -> Iterator[tuple[pa.Schema, Iterator[Any]]]:
        source = seekable(self.path, self.name, self.keys.member)
        with self.reading(pa.ArrowException), pa.input_stream(source) as file:
            options = pa.ipc.IpcReadOptions(included_fields=columns)
            magic = file.read(6)
            file.seek(0)
            if magic == b"ARROW1":
                reader = pa.ipc.open_file(file, options=options)
                yield reader.schema, map(reader.get_batch, range(reader.num_record_batches))
            elif magic.startswith(b"FEA1"):
                from pyarrow.feather import read_table

                table = read_table(file, columns or None)
                yield table.schema, table.to_batches()
            else:
                reader = pa.ipc.open_stream(file, options=options)
                yield reader.schema, reader

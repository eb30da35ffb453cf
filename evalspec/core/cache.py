"""Keeps the arrays that long work made, under a digest of all that went into it."""

import hashlib
import io
import os
import pickle
import re
import tempfile
from contextlib import suppress
from pathlib import Path
from threading import Lock
from types import SimpleNamespace

import numpy as np
import platformdirs

from evalspec.core import software
from evalspec.core.threads import Arrays

VARIABLE = "EVALSPEC_CACHE_DIR"
MAX_BYTES = 2**31
# Each entry counts as at least this large, which bounds their number too.
MIN_BYTES = 2**15
_ENTRY = re.compile(r"[0-9a-f]{64}\.entry.*")
_CHECK = hashlib.sha256().digest_size


class Cache:
    """No fault of the cache stops a run: what cannot be read is computed, and the rest not kept."""

    def __init__(self) -> None:
        folder = os.environ.get(VARIABLE) or platformdirs.user_cache_dir("evalspec")
        self.folder = Path(folder, "entries").absolute()
        self._room, self._lock = 0, Lock()

    def key(self, *inputs: object) -> str:
        """Pickling spells out every value in an object. It is only hashed, and never loaded."""
        digest = hashlib.sha256()
        pickler = pickle.Pickler(SimpleNamespace(write=digest.update), protocol=5)
        # Equal values must be spelled alike, whether or not they are one object.
        pickler.fast = True
        pickler.dump((software.exact_versions(), inputs))
        return digest.hexdigest()

    def load(self, key: str) -> Arrays | None:
        path = self.folder / f"{key}.entry"
        try:
            content = path.read_bytes()
        except OSError:
            return None
        if content[:_CHECK] != _checksum(key, content[_CHECK:]):
            return None
        with suppress(OSError):
            os.utime(path)
        with np.load(io.BytesIO(content[_CHECK:]), allow_pickle=False) as archive:
            return dict(archive)

    def save(self, key: str, arrays: Arrays) -> None:
        buffer = io.BytesIO()
        np.savez(buffer, **arrays)
        content, path = buffer.getvalue(), self.folder / f"{key}.entry"
        with suppress(OSError):
            # Entries hold predictions for single rows, so they are their owner's alone.
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            if not self._make_room(max(len(content) + _CHECK, MIN_BYTES)):
                return
            handle, draft = tempfile.mkstemp(prefix=path.name, dir=self.folder)
            try:
                with os.fdopen(handle, "wb") as file:
                    file.writelines((_checksum(key, content), content))
                Path(draft).replace(path)
            finally:
                Path(draft).unlink(missing_ok=True)

    def _make_room(self, size: int) -> bool:
        spare = MAX_BYTES // 4
        if size > spare:
            return False
        with self._lock:
            if size > self._room:
                self._trim(MAX_BYTES - spare)
                self._room = spare
            self._room -= size
        return True

    def _trim(self, room: int) -> None:
        """Removes the entries that have gone unused for longest."""
        entries = []
        for path in self.folder.iterdir():
            with suppress(FileNotFoundError):
                if _ENTRY.fullmatch(path.name):
                    entries.append((path.stat(), path))
        for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
            if (room := room - max(status.st_size, MIN_BYTES)) < 0:
                path.unlink(missing_ok=True)


def _checksum(key: str, content: bytes) -> bytes:
    return hashlib.sha256(key.encode() + content).digest()

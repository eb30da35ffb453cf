"""Puts a whole set of new files in place, so that no interruption mixes it with the old set.

The set is made in a hidden subfolder, the old files are set aside in it, and the new set counts
from the moment that it is renamed READY. Whoever holds the folder next finishes a move that was cut
short, or restores the old files if the new set was not ready.
A manifest lists what evalspec wrote, and no other file is replaced or removed.
"""

import errno
import json
import os
import shutil
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from evalspec.results.store import FILE

MANIFEST = ".evalspec-files.json"
STAGING, READY, LOCK = ".evalspec-staging", ".evalspec-ready", ".evalspec-lock"
PREVIOUS = ".previous"


def is_inside(folder: Path, name: str) -> bool:
    """Names come from manifests and stored results too, which anyone may have edited."""
    plain = name.isprintable() and "\\" not in name and not PureWindowsPath(name).drive
    if not plain or any(part[:1] in ("", ".") for part in name.split("/")):
        return False
    return Path(os.path.realpath((folder / name).parent)).is_relative_to(folder.resolve())


def read_manifest(folder: Path) -> set[str]:
    with suppress(ValueError, TypeError, RecursionError):
        if (folder / MANIFEST).is_file():
            names = map(str, json.loads((folder / MANIFEST).read_bytes()))
            return {name for name in names if is_inside(folder, name)}
    return set()


def write_manifest(folder: Path, names: set[str]) -> None:
    """By way of a new file, so that a link in its place is not followed."""
    (folder / MANIFEST).unlink(missing_ok=True)
    (folder / MANIFEST).write_text(json.dumps(sorted(names), indent=1), encoding="utf-8")


def commit(folder: Path, names: set[str]) -> None:
    """`names` are the staged files, and the earlier ones that stay.

    Whatever can fail is tried before the new set counts, while the old one can still be restored.
    """
    staging = folder / STAGING
    write_manifest(staging, names)
    staged = {name for name in names if _is_file(staging / name)}
    for parent in {(folder / name).parent for name in staged}:
        parent.mkdir(parents=True, exist_ok=True)
        if not os.access(parent, os.W_OK | os.X_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    outgoing = staged | (read_manifest(folder) - names)
    _move(sorted(outgoing, key=lambda name: name != FILE), folder, staging / PREVIOUS)
    staging.rename(folder / READY)
    settle(folder)


def settle(folder: Path) -> None:
    """Safe to repeat. results.json comes last, so that it only stands with all its files."""
    ready, previous = folder / READY, folder / STAGING / PREVIOUS
    if (ready / MANIFEST).is_file() and not ready.is_symlink():
        _move_in(read_manifest(ready), ready, folder)
        (ready / MANIFEST).replace(folder / MANIFEST)
    elif previous.is_dir() and previous.resolve() == previous:
        _move_in(read_manifest(folder), previous, folder)
    for leftover in (ready, folder / STAGING):
        shutil.rmtree(leftover, ignore_errors=True)


def _move_in(names: set[str], source: Path, folder: Path) -> None:
    inside = (name for name in names if is_inside(source, name) and is_inside(folder, name))
    _move(sorted(inside, key=lambda name: name == FILE), source, folder)


def _move(names: list[str], source: Path, target: Path) -> None:
    for name in names:
        if _is_file(source / name):
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            (source / name).replace(target / name)


def _is_file(path: Path) -> bool:
    return os.path.lexists(path) and path.is_file()

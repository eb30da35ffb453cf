"""Writes into an output folder without harming what is there.

Files are made in a scratch folder and moved into place only when all are whole. A manifest lists
what evalspec wrote, so that only those files are ever replaced or removed.
"""

import filecmp
import json
import os
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from evalspec.errors import Place, error
from evalspec.prose import listing
from evalspec.results.store import FILE, stored_records

MANIFEST = ".evalspec-files.json"

# A file's name within the folder, to the path at which to write it.
Stage = Callable[[str], Path]


def check_destination(folder: Path) -> None:
    """Fail before the work is done, where that can be foreseen."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        message = "this is no folder that can be written to. Choose another with -o."
        raise error(message, place=Place(str(nearest)))
    _refuse_strangers(folder, [FILE, "report.html"], _manifest(folder))


@contextmanager
def publish(
    folder: Path, outdates: tuple[str, ...], inputs: Collection[Path] = ()
) -> Iterator[Stage]:
    """Earlier files whose names start with one of `outdates` go, unless they are written anew.

    `inputs`, the files that were read, are neither removed nor replaced.
    """
    names: list[str] = []
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".evalspec-", dir=folder) as scratch:

            def stage(name: str) -> Path:
                names.append(name)
                return Path(scratch, str(len(names) - 1))

            yield stage
            _move_into_place(Path(scratch), folder, names, outdates, inputs)
    except OSError as cause:
        message = f"cannot write here ({cause.strerror}). Free space, or choose another folder."
        raise error(message, place=Place(str(cause.filename or folder))) from None


def _move_into_place(
    scratch: Path,
    folder: Path,
    names: list[str],
    outdates: tuple[str, ...],
    inputs: Collection[Path],
) -> None:
    earlier = _manifest(folder)
    _refuse_strangers(folder, names, earlier)
    read = {name for name in earlier if (folder / name).resolve() in inputs}
    for number, name in enumerate(names):
        # Folds written alone must not contradict the results that stand beside them.
        in_use = name in read or (FILE in earlier and not outdates and name in earlier)
        if in_use and _differs(scratch / str(number), folder / name):
            message = "this file is an input, or part of other results. Choose another folder."
            raise error(message, place=Place(str(folder / name)))
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
    stale = {name for name in earlier - set(names) - read if name.startswith(outdates)}
    _write_manifest(scratch, folder, earlier | set(names))
    for name in stale:
        if _is_inside(folder, name):
            (folder / name).unlink(missing_ok=True)
    for number, name in enumerate(names):
        (scratch / str(number)).replace(folder / name)
    _write_manifest(scratch, folder, (earlier - stale) | set(names))


def _refuse_strangers(folder: Path, names: list[str], earlier: set[str]) -> None:
    if outside := [name for name in names if not _is_inside(folder, name)]:
        message = f"{outside[0]} would be written through a link. Choose another folder with -o."
        raise error(message, place=Place(str(folder)))
    taken = [name for name in names if name not in earlier and os.path.lexists(folder / name)]
    # A copy of a results folder may have lost its hidden manifest.
    if taken and (earlier or stored_records(folder) is None):
        raise error(
            f"evalspec did not write {listing(taken, most=3)} here, and will not replace that. "
            "Move it, or choose another folder with -o.",
            place=Place(str(folder)),
        )


def _differs(new: Path, old: Path) -> bool:
    return old.exists() and not filecmp.cmp(new, old, shallow=False)


def _is_inside(folder: Path, name: str) -> bool:
    return (folder / name).parent.resolve().is_relative_to(folder.resolve())


def _manifest(folder: Path) -> set[str]:
    with suppress(OSError, ValueError, TypeError):
        return {str(name) for name in json.loads((folder / MANIFEST).read_bytes())}
    return set()


def _write_manifest(scratch: Path, folder: Path, names: set[str]) -> None:
    (scratch / MANIFEST).write_text(json.dumps(sorted(names), indent=1), encoding="utf-8")
    (scratch / MANIFEST).replace(folder / MANIFEST)

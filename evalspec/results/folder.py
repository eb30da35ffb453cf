"""Reads and writes an output folder, one command at a time, without harming what is there."""

import filecmp
import os
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import IO

from evalspec.core.errors import Place, error
from evalspec.core.prose import listing, quote
from evalspec.results.moving import (
    LOCK,
    STAGING,
    commit,
    is_inside,
    read_manifest,
    settle,
    write_manifest,
)
from evalspec.results.records import Records
from evalspec.results.store import FILE, load_records, stored_records

# A file's name within the folder, to the path at which to write it.
Stage = Callable[[str], Path]

_held: ContextVar[tuple[Path, ...]] = ContextVar("held", default=())


@contextmanager
def hold(folder: Path, create: bool = False) -> Iterator[None]:
    """Waits for other commands to leave the folder, and repairs what an interrupted one left."""
    real = Path(os.path.realpath(folder))
    with ExitStack() as stack:
        if real not in _held.get():
            with _writing_to(folder):
                if create:
                    real.mkdir(parents=True, exist_ok=True)
                stack.enter_context(_locked(real / LOCK))
                settle(real)
            stack.callback(_held.reset, _held.set((*_held.get(), real)))
        yield


def read_results(folder: Path) -> Records:
    with hold(folder):
        return load_records(folder)


def check_destination(folder: Path) -> None:
    """Fail before the work is done, where that can be foreseen."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        message = "this is not a folder that can be written to. Choose another with -o."
        raise error(message, place=Place(str(nearest)))
    with hold(folder):
        _refuse_foreign_files(folder, [FILE, "report.html"], _own_files(folder, []))


@contextmanager
def publish(
    folder: Path,
    outdates: tuple[str, ...] = (),
    inputs: Collection[Path] = (),
    folds_alone: bool = False,
) -> Iterator[Stage]:
    """Earlier files whose names start with one of `outdates` go, unless they are written anew.

    `inputs`, the files that were read, are neither removed nor replaced. `folds_alone` come with
    no results, so they must not contradict any that stand in the folder.
    """
    with hold(folder, create=True), _writing_to(folder):
        real, names = folder.resolve(), list[str]()
        staging = real / STAGING

        def stage(name: str) -> Path:
            _refuse_outside(folder, name)
            names.append(name)
            (staging / name).parent.mkdir(parents=True, exist_ok=True)
            return staging / name

        try:
            staging.mkdir()
            yield stage
            earlier = _own_files(folder, names)
            _refuse_foreign_files(folder, names, earlier)
            read = {name for name in earlier if Path(os.path.realpath(real / name)) in inputs}
            in_use = earlier if folds_alone and FILE in earlier else read
            for name in sorted(in_use.intersection(names)):
                _refuse_change(staging / name, folder / name)
            if earlier != read_manifest(folder):
                write_manifest(real, earlier)
            commit(real, {*names, *read, *(n for n in earlier if not n.startswith(outdates))})
        finally:
            settle(real)


@contextmanager
def _writing_to(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as cause:
        message = (
            f"cannot write here ({cause.strerror}). Check the free space and the permissions of "
            "this folder and its subfolders, or choose another folder."
        )
        raise error(message, place=Place(str(folder))) from None


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """The system frees the lock of a killed command."""
    from filelock import FileLock  # slow to import

    with ExitStack() as stack:
        # A folder that is absent or read-only needs no lock.
        if os.access(path.parent, os.W_OK) and path.parent.is_dir():
            # Some network file systems have no locks.
            with suppress(OSError):
                stack.enter_context(FileLock(path))
                # filelock takes the lock again if its file was removed while it waited.
                stack.callback(_remove, path)
        yield


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


def _refuse_outside(folder: Path, name: str) -> None:
    if not is_inside(folder, name):
        message = f"{quote(name)} leads out of this folder, by its name or through a link."
        raise error(f"{message} Choose another folder with -o.", place=Place(str(folder)))


def _own_files(folder: Path, names: list[str]) -> set[str]:
    """In a copy of a results folder that lost its hidden manifest, they are known by name."""
    if (listed := read_manifest(folder)) or stored_records(folder) is None:
        return listed
    known = (*names, FILE, "report.html", "report.pdf")
    return {name for name in known if os.path.lexists(folder / name)}


def _refuse_foreign_files(folder: Path, names: list[str], earlier: set[str]) -> None:
    taken = [name for name in names if name not in earlier and os.path.lexists(folder / name)]
    if taken := taken or [name for name in names if (folder / name).is_dir()]:
        raise error(
            f"evalspec did not write {listing(taken, most=3)} here, and replaces only its own "
            "files. Move what is there, or choose another folder with -o.",
            place=Place(str(folder)),
        )


def _refuse_change(new: Path, old: Path) -> None:
    if old.exists() and not filecmp.cmp(new, old, shallow=False):
        message = "this file is an input, or part of other results. Choose another folder."
        raise error(message, place=Place(str(old)))


@contextmanager
def new_file(path: Path) -> Iterator[IO[str]]:
    """One that exists may hold someone's work, and is left alone."""
    try:
        with path.open("x", encoding="utf-8", newline="") as file:
            yield file
    except OSError as cause:
        message = f"cannot write a new file here ({cause.strerror}). Choose another with -o."
        raise error(message, place=Place(str(path))) from None

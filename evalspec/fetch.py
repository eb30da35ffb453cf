"""The only code that opens a connection."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pooch

from evalspec.data.streams import checksum
from evalspec.errors import EvalspecError, error
from evalspec.prose import quote
from evalspec.spec.document import Document
from evalspec.spec.downloads import Download, downloads


def fetch(document: Document) -> Iterator[str]:
    """Says what became of each file."""
    document.raise_any()
    folder, done = document.source.folder.resolve(), set()
    for file in downloads(document):
        if (file.path, file.sha256) not in done:
            done.add((file.path, file.sha256))
            with document.locating(file.task):
                yield _fetch(file, folder)
    if not done:
        yield "The spec has no file with a `url`."


def _fetch(file: Download, folder: Path) -> str:
    try:
        target = (folder / file.path).resolve()
        if target.is_file() and checksum(target) == file.sha256:
            return f"{file.path} is already here."
        # Hidden files and code are what other programs would act on.
        parts = target.relative_to(folder).parts if target.is_relative_to(folder) else ("..",)
        if any(part.startswith(".") for part in parts) or target.suffix.lower() in (".py", ".pth"):
            message = "a download must be data, in the spec's folder and not hidden. Change this."
            raise error(message, (*file.key, "path"))
        if target.exists():
            message = f"{quote(file.path)} exists, with another checksum. Move it away first."
            raise error(message, (*file.key, "path"))
        target.parent.mkdir(parents=True, exist_ok=True)
        pooch.get_logger().setLevel("WARNING")
        with tempfile.TemporaryDirectory(prefix=".evalspec-", dir=target.parent) as scratch:
            got = pooch.retrieve(file.url, f"sha256:{file.sha256}", "download", scratch)
            # pooch's file is private, and a copy has the usual permissions.
            copy = shutil.copyfile(got, Path(scratch, "copy"))
            # Unlike a rename, this cannot replace a file.
            os.link(copy, target)
    except EvalspecError:
        raise
    except (OSError, ValueError) as cause:
        reason = "its checksum differs" if str(cause).startswith("SHA256") else quote(cause)
        message = f"{quote(file.path)} was not fetched: {reason}. Check `url` and `sha256`."
        raise error(message, (*file.key, "url")) from None
    return f"Fetched {file.path} from {file.url}"

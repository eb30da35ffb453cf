"""The only code that opens a connection."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import requests
from requests.adapters import HTTPAdapter
from urllib3 import Retry
from urllib3.exceptions import HTTPError

from evalspec.core.errors import EvalspecError, error
from evalspec.core.prose import quote
from evalspec.data.streams import checksum
from evalspec.spec.document import Document, Download, downloads

TIMEOUT = 30
# A busy server is asked again after 0, 2, 4 and 8 seconds.
RETRY = Retry(
    4,
    connect=1,
    status_forcelist=(429, 500, 502, 503, 504),
    backoff_factor=1,
    respect_retry_after_header=False,
    raise_on_status=False,
)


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
            message = "a download must be a data file in the spec's folder, and not hidden."
            message += " Change this path."
            raise error(message, (*file.key, "path"))
        if target.exists():
            message = f"{quote(file.path)} exists, with another checksum. Move it away first."
            raise error(message, (*file.key, "path"))
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".evalspec-", dir=target.parent) as scratch:
            download = Path(scratch, "download")
            _download(file.url, download, target.suffix.lower() in (".gz", ".bgz", ".tgz"))
            if (digest := checksum(download)) != file.sha256:
                raise _not_fetched(file, f"its checksum differs, and is {digest}")
            # Unlike a rename, this cannot replace a file.
            os.link(download, target)
    except EvalspecError:
        raise
    except (OSError, ValueError, HTTPError) as cause:
        raise _not_fetched(file, quote(cause)) from None
    return f"Fetched {file.path} from {file.url}"


def _download(url: str, path: Path, is_gzip: bool) -> None:
    """Some servers label a .gz file `Content-Encoding: gzip`. Decoding would change the file."""
    with requests.Session() as session:
        for scheme in "http://", "https://":
            session.mount(scheme, HTTPAdapter(max_retries=RETRY))
        headers = {"Accept-Encoding": "identity"}
        with session.get(url, headers=headers, stream=True, timeout=TIMEOUT) as response:
            response.raise_for_status()
            with path.open("wb") as file:
                file.writelines(response.raw.stream(1 << 20, decode_content=not is_gzip))


def _not_fetched(file: Download, reason: str) -> EvalspecError:
    message = f"{quote(file.path)} was not fetched: {reason}. Check `url` and `sha256`."
    return error(message, (*file.key, "url"))

"""The files of a spec that say where they can be fetched from."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from pydantic import BaseModel

from evalspec.errors import Key
from evalspec.spec.document import Document
from evalspec.spec.files import FileKeys


class Download(NamedTuple):
    task: str
    key: Key
    path: str
    url: str
    sha256: str


def downloads(document: Document) -> Iterator[Download]:
    for task, block in {"": document.study, **document.tasks}.items():
        yield from _below(block, task, ())


def _below(node: Any, task: str, key: Key) -> Iterator[Download]:
    if isinstance(node, FileKeys) and node.url:
        yield Download(task, key, str(getattr(node, "path", "")), node.url, str(node.sha256))
    node = vars(node) if isinstance(node, BaseModel) else node
    if isinstance(node, dict | list):
        children = enumerate(node) if isinstance(node, list) else node.items()
        for part, child in children:
            yield from _below(child, task, (*key, part))

"""YAML as text, lists and mappings, with the position of each.

No scalar is typed here: YAML 1.1 would read the gene NO as false and chromosome 010 as 8.
Each value gets the type of the field that it fills.
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from evalspec.errors import Key, Place, Problem, Problems, error
from evalspec.prose import quote

MOST_BYTES = 1_000_000
MOST_VALUES = 200_000
_NULLS = ("", "~", "null", "Null", "NULL")


class Unquoted(str):
    """A scalar written without quotes, which free estimator parameters may read as a number."""


@dataclass
class Source:
    """A spec's content. One given as a dict has no positions."""

    content: Any
    folder: Path
    values: dict[Key, Place] = field(default_factory=dict)
    names: dict[Key, Place] = field(default_factory=dict)
    problems: Problems = field(default_factory=Problems)


def read_source(path: Path) -> Source:
    try:
        with path.open("rb") as file:
            raw = file.read(MOST_BYTES + 1)
    except OSError as cause:
        message = f"cannot read the spec ({cause.strerror}). Check the path."
        raise error(message, place=Place(str(path))) from None
    if len(raw) > MOST_BYTES:
        message = "a spec may be at most 1 MB. Give the YAML spec here, and name the table in it."
        raise error(message, place=Place(str(path)))
    return _Reader(path, raw).read()


class _Reader:
    def __init__(self, path: Path, raw: bytes) -> None:
        self.file, self.raw = str(path), raw
        self.lines: list[str] = []
        self.source = Source(None, path.absolute().parent)
        self.budget = MOST_VALUES

    def read(self) -> Source:
        try:
            loader = yaml.BaseLoader(self.raw)
            self.lines = self.raw.decode(loader.encoding).lstrip("\ufeff").splitlines()
            root = loader.get_single_node()
            self.source.content = None if root is None else self.convert(root, ())
        except yaml.MarkedYAMLError as cause:
            raise self.syntax_error(cause) from None
        except yaml.YAMLError:
            message = "this is not YAML text. Save the spec as plain text in UTF-8."
            raise error(message, place=Place(self.file)) from None
        except RecursionError:
            message = "the spec nests too deeply, or an alias holds itself. Write it out flat."
            raise error(message, place=Place(self.file)) from None
        self.source.values.setdefault((), Place(self.file, 1, 1))
        return self.source

    def syntax_error(self, cause: yaml.MarkedYAMLError) -> Exception:
        context = ""
        if cause.context and cause.context_mark:
            context = f" {cause.context} that starts on line {cause.context_mark.line + 1}"
        message = (
            f"this is not valid YAML: {cause.problem}{context}. Indent with spaces, close every "
            "bracket, and put quotes around text that holds : # * , or a bracket."
        )
        return error(message, place=self.place(cause.problem_mark, cause.problem_mark))

    def place(self, start: Any, end: Any) -> Place:
        line = self.lines[start.line] if start.line < len(self.lines) else ""
        width = (end.column if end.line == start.line else len(line)) - start.column
        return Place(self.file, start.line + 1, start.column + 1, line, width)

    def convert(self, node: yaml.Node, key: Key) -> Any:
        place = self.source.values[key] = self.place(node.start_mark, node.end_mark)
        self.budget -= 1
        if self.budget < 0:
            raise error(f"the spec expands to over {MOST_VALUES:,} values. Use fewer aliases.",
                        place=place)  # fmt: skip
        if isinstance(node, yaml.MappingNode):
            return self.mapping(node, key)
        if isinstance(node, yaml.SequenceNode):
            return [self.convert(item, (*key, index)) for index, item in enumerate(node.value)]
        if getattr(node, "style", None):
            return node.value
        return None if node.value in _NULLS else Unquoted(node.value)

    def mapping(self, node: yaml.MappingNode, key: Key) -> dict[str, Any]:
        inherited: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for name_node, value_node in node.value:
            place = self.place(name_node.start_mark, name_node.end_mark)
            name = name_node.value
            if not isinstance(name, str):
                self.source.problems.append(Problem("a key must be plain text.", key, place))
            elif name in own:
                first = self.source.names[*key, name].line
                message = f"{quote(name)} is on line {first} and again on line {place.line}."
                self.source.problems.append(Problem(f"{message} Keep one.", (*key, name), place))
            elif name == "<<" and isinstance(value_node, yaml.MappingNode):
                inherited |= self.mapping(value_node, key)
            else:
                self.source.names[*key, name] = place
                own[name] = self.convert(value_node, (*key, name))
        return inherited | own

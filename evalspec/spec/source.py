"""YAML as text, lists and mappings, with the position of each.

No scalar is typed here: YAML 1.1 would read the gene NO as false and chromosome 010 as 8.
Each value gets the type of the field that it fills.
"""

import codecs
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from evalspec.core.errors import Key, Place, Problem, Problems, error
from evalspec.core.prose import quote

MAX_BYTES = 1_000_000
# Once aliases, or the keys that tasks share, are written out. Keys count as values.
MAX_VALUES = 200_000
MAX_LETTERS = 10_000_000
MAX_DEPTH = 32
TOO_LARGE = f"the spec expands to over {MAX_VALUES:,} values or {MAX_LETTERS:,} characters."
TOO_DEEP = (
    f"the spec nests over {MAX_DEPTH} levels deep, or an alias refers to itself. Simplify its "
    "structure."
)
# Only libyaml gets through a large spec quickly enough to refuse it.
_LOADER: Any = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_CURLY_QUOTED = re.compile(
    "[\u201c\u201e]([^\u201c\u201d]*)[\u201c\u201d]|\u2018([^\u2018]*)\u2019"
)
_CURLY_UNCLOSED = re.compile("\u201c[^\u201d]*|\u2018[^\u2019]*")
_NULLS = ("", "~", "null", "Null", "NULL")


class Unquoted(str):
    """A scalar written without quotes, which free estimator parameters may read as a number."""


@dataclass
class Size:
    values: int = 0
    letters: int = 0

    def add(self, other: "Size", times: int = 1) -> None:
        self.values += times * other.values
        self.letters += times * other.letters

    @property
    def too_large(self) -> bool:
        return self.values > MAX_VALUES or self.letters > MAX_LETTERS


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
            raw = file.read(MAX_BYTES + 1)
    except OSError as cause:
        message = f"cannot read the spec ({cause.strerror}). Check the path."
        raise error(message, place=Place(str(path))) from None
    if len(raw) > MAX_BYTES:
        message = "a spec may be at most 1 MB. Give the YAML spec here, and name the table in it."
        raise error(message, place=Place(str(path)))
    return _Reader(path, raw).read()


class _Reader:
    def __init__(self, path: Path, raw: bytes) -> None:
        self.file, self.raw = str(path), raw
        self.lines: list[str] = []
        self.source = Source(None, path.absolute().parent)

    def read(self) -> Source:
        wide = self.raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        try:
            text = self.raw.decode("utf-16" if wide else "utf-8-sig")
            self.lines = text.splitlines()
            self.measure(text)
            root = yaml.compose(text, _LOADER)
            self.source.content = None if root is None else self.convert(root, ())
        except yaml.MarkedYAMLError as cause:
            raise self.syntax_error(cause) from None
        except (yaml.YAMLError, UnicodeError):
            message = "this is not YAML text. Save the spec as plain text in UTF-8."
            raise error(message, place=Place(self.file)) from None
        self.source.values.setdefault((), Place(self.file, 1, 1))
        return self.source

    def measure(self, text: str) -> None:
        """Refuses what is past a limit before any of it is built."""
        total, anchors = Size(), dict[str, Size]()
        opened: list[tuple[str, int, int]] = []
        for event in yaml.parse(text, _LOADER):
            if isinstance(event, yaml.ScalarEvent):
                anchors[event.anchor or ""] = own = Size(1, len(event.value))
                total.add(own)
            elif isinstance(event, yaml.AliasEvent):
                if any(event.anchor == anchor for anchor, _, _ in opened):
                    raise error(TOO_DEEP, place=self.place(event.start_mark, event.end_mark))
                total.add(anchors.get(str(event.anchor), Size()))
            elif isinstance(event, yaml.CollectionStartEvent):
                opened.append((event.anchor or "", total.values, total.letters))
                total.values += 1
                if len(opened) > MAX_DEPTH:
                    raise error(TOO_DEEP, place=self.place(event.start_mark, event.end_mark))
            elif isinstance(event, yaml.CollectionEndEvent):
                anchor, values, letters = opened.pop()
                anchors[anchor] = Size(total.values - values, total.letters - letters)
            if total.too_large:
                message = f"{TOO_LARGE} Use fewer aliases, or shorter lists."
                raise error(message, place=self.place(event.start_mark, event.end_mark))

    def syntax_error(self, cause: yaml.MarkedYAMLError) -> Exception:
        context, place = "", self.place(cause.problem_mark, cause.problem_mark)
        if cause.context and cause.context_mark:
            context = f" {cause.context} that starts on line {cause.context_mark.line + 1}"
        # A key that lacks the space after it fails only on the next line.
        above = (line for line in self.lines[: place.line] if ":\xa0" in line)
        remedy = _typing_fault(next(above, place.source)) or (
            "Indent with spaces, close every bracket, and put quotes around text that holds "
            ": # * , or a bracket."
        )
        return error(f"this is not valid YAML: {cause.problem}{context}. {remedy}", place=place)

    def place(self, start: Any, end: Any) -> Place:
        line = self.lines[start.line] if start.line < len(self.lines) else ""
        width = (end.column if end.line == start.line else len(line)) - start.column
        return Place(self.file, start.line + 1, start.column + 1, line, width)

    def convert(self, node: yaml.Node, key: Key, depth: int = 0) -> Any:
        place = self.source.values[key] = self.place(node.start_mark, node.end_mark)
        # Aliases can nest deeper than the text does.
        if depth > MAX_DEPTH:
            raise error(TOO_DEEP, place=place)
        if isinstance(node, yaml.MappingNode):
            return self.mapping(node, key, depth)
        if isinstance(node, yaml.SequenceNode):
            return [
                self.convert(item, (*key, index), depth + 1)
                for index, item in enumerate(node.value)
            ]
        text = self.text(node, place)
        return None if isinstance(text, Unquoted) and text in _NULLS else text

    def text(self, node: yaml.Node, place: Place) -> str:
        """A word processor's quotes count as quotes: kept, they would match no cell."""
        value: str = node.value
        # The loader gives every scalar without a tag the type str, so only the text shows one.
        tag = re.match(r"(?:&\S+ +)?!!(str|float|int)\b", place.source[(place.column or 1) - 1 :])
        if tag and tag[1] != "str":
            is_whole = tag[1] == "float" and re.fullmatch(r"[-+]?\d+", value)
            return Unquoted(f"{value}.0" if is_whole else value)
        if tag or getattr(node, "style", None):
            return value
        if quoted := _CURLY_QUOTED.fullmatch(value):
            return quoted[1] or quoted[2] or ""
        if _CURLY_UNCLOSED.fullmatch(value) or value != value.strip("\xa0") or ":\xa0" in value:
            raise error(f"this cannot be read. {_typing_fault(value)}", place=place)
        return Unquoted(value)

    def mapping(self, node: yaml.MappingNode, key: Key, depth: int) -> dict[str, Any]:
        if depth > MAX_DEPTH:
            raise error(TOO_DEEP, place=self.place(node.start_mark, node.end_mark))
        inherited: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for name_node, value_node in node.value:
            place = self.place(name_node.start_mark, name_node.end_mark)
            is_text = isinstance(name_node, yaml.ScalarNode)
            name = str(self.text(name_node, place)) if is_text else None
            if name is None:
                self.source.problems.append(Problem("a key must be plain text.", key, place))
            elif name in own:
                first = self.source.names[*key, name].line
                message = f"{quote(name)} is on line {first} and again on line {place.line}."
                self.source.problems.append(Problem(f"{message} Keep one.", (*key, name), place))
            elif name == "<<" and (merged := _merged_mappings(value_node)):
                # The earlier mappings of a list take precedence.
                for mapping in reversed(merged):
                    inherited |= self.mapping(mapping, key, depth + 1)
            else:
                self.source.names[*key, name] = place
                own[name] = self.convert(value_node, (*key, name), depth + 1)
        return inherited | own


def _merged_mappings(node: yaml.Node) -> list[yaml.MappingNode]:
    items = node.value if isinstance(node, yaml.SequenceNode) else [node]
    mappings = [item for item in items if isinstance(item, yaml.MappingNode)]
    return mappings if len(mappings) == len(items) else []


def _typing_fault(line: str) -> str | None:
    """The remedy for what editors put in unseen."""
    if "\xa0" in line:
        return f"There is a no-break space in {quote(line)}. Type plain spaces."
    if line.startswith("```"):
        return "This line is Markdown's fence. Remove it."
    if "\t" in line:
        return "This line has a tab. Indent with spaces."
    if re.search("[\u2018\u201c]", line):
        return 'This line has curly quotes. Type straight ones: ".'
    return None


def size_of(content: Any, depth: int = 0) -> Size:
    """Counts no further than the limits, so content that holds itself is safe."""
    if depth > MAX_DEPTH:
        raise error(TOO_DEEP)
    size = Size(1, len(content) if isinstance(content, str) else 0)
    parts = [*content, *content.values()] if isinstance(content, Mapping) else content
    for part in parts if isinstance(parts, list | tuple) else ():
        size.add(size_of(part, depth + 1))
        if size.too_large:
            break
    return size

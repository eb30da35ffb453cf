"""Lines of YAML in which users' text, whatever it holds, means that text."""

import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence

import yaml

from evalspec.core.prose import listing, printable, quote

WIDTH = 96
Value = str | float | Sequence["Value"] | Mapping[str, "Value"]
_TYPED = ("null", "true", "false", "yes", "no", "on", "off", "y", "n")


def flow(value: Value) -> str:
    if isinstance(value, int | float):
        return str(value)
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{flow(key)}: {flow(item)}" for key, item in value.items()) + "}"
    if not isinstance(value, str):
        return f"[{', '.join(map(flow, value))}]"
    if re.fullmatch(r"(\.*/|[A-Za-z])[\w./+-]*", value, re.ASCII) and value.lower() not in _TYPED:
        return value
    return yaml.safe_dump(value, default_style='"', allow_unicode=True, width=2**30).rstrip("\n")


def entry(key: str, value: Value) -> list[str]:
    """On one line if it fits."""
    line = f"{flow(key)}: {flow(value)}"
    if len(line) > WIDTH and isinstance(value, Mapping):
        return block(key, entries(value))
    if len(line) <= WIDTH or not isinstance(value, list):
        return [line]
    rows = [""]
    for item in map(flow, value):
        if rows[-1] and len(rows[-1] + item) > WIDTH - 8:
            rows.append("")
        rows[-1] += f" {item},"
    return [f"{flow(key)}: [", *(f" {row}" for row in rows), "]"]


def entries(keys: Mapping[str, Value]) -> list[str]:
    return [line for key, value in keys.items() for line in entry(key, value)]


def block(key: str, lines: Sequence[str]) -> list[str]:
    return [f"{flow(key)}:", *(f"  {line}" for line in lines)] if lines else []


def comment(text: str) -> list[str]:
    lines = textwrap.wrap(printable(text), WIDTH - 4, break_on_hyphens=False)
    return [f"# {line}" for line in lines]


def confirm(text: str) -> list[str]:
    return comment(f"CONFIRM: {text}")


def quoted(texts: Iterable[str], conjunction: str = "and") -> str:
    return listing(map(quote, texts), conjunction, most=6)


def new_name(text: str, taken: Iterable[str]) -> str:
    """A name that a spec accepts, like `text`."""
    stem = "_".join(re.findall(r"[a-z0-9+]+", text.lower())).lstrip("+_")[:60] or "score"
    used = set(taken)
    names = (stem, *(f"{stem}_{number}" for number in range(2, len(used) + 2)))
    return next(name for name in names if name not in used)

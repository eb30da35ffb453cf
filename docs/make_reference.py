"""Writes the manual's generated pages from the code: python docs/make_reference.py"""

import inspect
import json
import re
from inspect import get_annotations
from pathlib import Path
from urllib.parse import quote

from typer.main import get_command

import evalspec
from evalspec.checks.registry import built_in
from evalspec.cli.commands import app
from evalspec.report.references import Bibliography, catalogue
from evalspec.spec.block import Block
from evalspec.spec.leakage import CheckOptions, UserCheck
from evalspec.spec.study import Study, Task

FOLDER = Path(__file__).parent / "reference"
GENERATED = "<!-- Do not edit: python docs/make_reference.py writes this page. -->"
HEAD = """# Spec keys

Every key, with its type and default. [The spec](spec.md) explains how they work together.
The top level takes `tasks`, and the keys of [Study](#study) and [Task](#task).
"""
PLAIN = {
    "string": "text",
    "integer": "whole number",
    "number": "number",
    "boolean": "true or false",
}


def link(name):
    return f"[{name}](#{name.lower()})"


def forms(schema, found):
    """The ways to write a value. Adds the blocks that they name to `found`."""
    if variants := schema.get("anyOf", schema.get("oneOf")):
        ways = list(dict.fromkeys(way for one in variants for way in forms(one, found)))
        # Numbers and truth values are taken as text too.
        as_text = {*PLAIN.values()} - {"whole number"} <= {*ways}
        return [way for way in ways if not as_text or way not in ("number", "true or false")]
    if name := schema.get("$ref", "").rpartition("/")[2]:
        found += [name] * (name in BLOCKS and name not in found)
        return [link(name) if name in BLOCKS else "any value"]
    if "enum" in schema or "const" in schema:
        return [f"`{word}`" for word in schema.get("enum", [schema.get("const")])]
    if schema.get("type") in ("array", "object"):
        inner = schema.get("items", schema.get("additionalProperties"))
        shape = "list" if schema["type"] == "array" else "mapping"
        ways = forms(inner, found) if isinstance(inner, dict) else []
        return [f"{shape} of {' or '.join(ways)}" if ways else shape]
    return [PLAIN[schema["type"]]] if schema.get("type") in PLAIN else []


def section(block, found):
    parents = [base.__name__ for base in block.__bases__ if base is not Block]
    found += [name for name in parents if name not in found]
    found += [check.__name__ for check in CHECKS] * (block is CheckOptions)
    lines = [f"## {block.__name__}", ""]
    about = [" ".join((block.__dict__.get("__doc__") or "").split())]
    about += [f"It also takes the keys of {' and '.join(map(link, parents))}."] * bool(parents)
    lines += [" ".join(about).strip(), ""] * any(about)
    properties, rows = block.model_json_schema()["properties"], []
    for name, field in block.model_fields.items():
        if name in get_annotations(block):
            key = field.alias or name
            default = properties[key].get("default")
            default = (
                "" if default in (None, [], {}) else f"`{json.dumps(default)}`".replace('"', "")
            )
            cells = (
                ", ".join(forms(properties[key], found)),
                "required" * field.is_required() or default,
            )
            rows.append(f"| `{key}` | {' | '.join(cells)} | {field.description or ''} |")
    header = ["| key | takes | default | meaning |", "|---|---|---|---|"]
    return "\n".join([*lines, *header * bool(rows), *rows]).rstrip() + "\n"


def blocks_under(block):
    return [found for child in block.__subclasses__() for found in (child, *blocks_under(child))]


CHECKS = [*(check.options for check in built_in().values()), UserCheck]
BLOCKS = {block.__name__: block for block in blocks_under(Block)}


def keys():
    found = [Study.__name__, Task.__name__]
    # Each section adds the blocks that it names.
    return "\n".join([HEAD, *(section(BLOCKS[name], found) for name in found)])


def options():
    lines = ["# Command options", "", "[Commands](commands.md) says when to use each.", ""]
    for name, command in get_command(app).commands.items():
        lines += [f"## {name}", "", inspect.cleandoc(command.help), ""]
        rows = [option_row(parameter) for parameter in command.params]
        lines += ["| argument or option | meaning |", "|---|---|", *rows, ""] * bool(rows)
    return "\n".join(lines)


def option_row(parameter):
    """Made from the declaration, since the layout of --help depends on Typer's version."""
    flags = ", ".join(flag for flag in parameter.opts if flag.startswith("-"))
    value = "" if getattr(parameter, "is_flag", False) else parameter.metavar or "VALUE"
    value = value if flags else parameter.metavar or parameter.name.upper()
    default = parameter.default
    given = isinstance(default, str | int | float) and not isinstance(default, bool)
    meaning = (
        f"{parameter.help}{f' Default: {default}.' * given}{' Required.' * parameter.required}"
    )
    return f"| `{f'{flags} {value}'.strip()}` | {meaning} |"


def docstring(thing):
    """A docstring in NumPy's style, as Markdown."""
    about, *parts = re.split(r"(?m)^(\w+)\n-{3,}\n", inspect.getdoc(thing))
    lines = [about.strip(), ""]
    for title, text in zip(parts[::2], parts[1::2], strict=True):
        lines += [f"**{title}**", ""]
        if title == "Examples":
            lines += ["```pycon", re.sub(" *# doctest.*", "", text.strip()), "```"]
        else:
            for head, meaning in re.findall(r"(?m)^(\S.*)((?:\n +.*)*)", text):
                name, _, kind = head.partition(" : ")
                meaning = " ".join(meaning.split())
                lines += [f"- `{name}`{f' ({kind})' * bool(kind)}{': ' * bool(meaning)}{meaning}"]
        lines += [""]
    return lines


def call(name, function):
    """The signature without annotations, since the docstring gives the types in words."""
    parameters = inspect.signature(function).parameters.values()
    bare = [one.replace(annotation=one.empty) for one in parameters if one.name != "self"]
    return f"`{name}{inspect.Signature(bare)}`"


def api():
    lines = [
        "# Python API",
        "",
        "[Use evalspec from Python](../how-to/python.md) has examples.",
        "",
    ]
    names = [name for name in evalspec.__all__ if not name.startswith("_")]
    for name in sorted(names, key=lambda name: name[0].isupper()):
        thing = getattr(evalspec, name)
        lines += [f"## {name}", ""]
        lines += [call(f"evalspec.{name}", thing), ""] if inspect.isfunction(thing) else []
        lines += docstring(thing)
    lines += ["## Tables and methods of Results", ""]
    for name, member in vars(evalspec.Results).items():
        if isinstance(member, property):
            lines += [f"`results.{name}`: {inspect.getdoc(member)}", ""]
        elif not name.startswith("_"):
            lines += [call(f"results.{name}", member), "", *docstring(member)]
    return "\n".join(lines)


def bibliography():
    about = "The works that the manual and the reports cite."
    entries = Bibliography(set(catalogue())).entries()
    linked = [
        re.sub(r"doi:(\S+)", lambda doi: f"[doi](https://doi.org/{quote(doi[1])})", entry)
        for entry in entries
    ]
    return "\n".join(["# Bibliography", "", about, "", *(f"- {entry}" for entry in linked), ""])


def pages():
    writers = (keys, options, api, bibliography)
    return {FOLDER / f"{write.__name__}.md": f"{write()}\n{GENERATED}\n" for write in writers}


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text, encoding="utf-8")

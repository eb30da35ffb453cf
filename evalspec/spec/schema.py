"""The JSON Schema of a spec, for editors."""

import json
from collections.abc import Iterable
from functools import reduce
from operator import or_
from typing import Any

from pydantic import create_model

from evalspec.spec.block import NAME_PATTERN, Block
from evalspec.spec.leakage import UserCheck
from evalspec.spec.study import Study, Task


def json_schema(checks: Iterable[type[Block]]) -> dict[str, Any]:
    """With `tasks`, any block may be partial, since it is whole only once they are merged."""
    entry: Any = reduce(or_, [str, *checks, UserCheck])
    leakage = list[entry], Task.model_fields["leakage"]
    spec = create_model("Spec", __base__=(Task, Study), leakage=leakage)
    # Variants overlap, as a proportion and a value do, so any one that fits is enough.
    whole = json.loads(json.dumps(spec.model_json_schema()).replace('"oneOf":', '"anyOf":'))
    definitions = whole.pop("$defs")
    for definition in definitions.values():
        if kind := definition.get("properties", {}).get("kind"):
            kind.setdefault("description", definition.get("description", "Which kind this is."))
    definitions |= {f"Partial{name}": _partial(schema) for name, schema in definitions.items()}
    shared = _partial(whole)
    own = {key: shared["properties"][key] for key in Task.model_fields}
    shared["properties"]["tasks"] = {
        "description": "Named overrides, each merged over the top level.",
        "type": "object",
        "propertyNames": {"pattern": f"^{NAME_PATTERN}$"},
        "additionalProperties": {
            "type": ["object", "null"],
            "properties": own,
            "additionalProperties": False,
        },
    }
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "evalspec spec",
        "type": "object",
        "properties": shared["properties"],
        "additionalProperties": False,
        "required": ["evalspec"],
        "if": {"anyOf": [{"required": [key]} for key in ("tasks", "experiments", "claims")]},
        "else": whole,
        "$defs": definitions,
    }


def _partial(schema: Any) -> Any:
    """The same schema with no key required and null allowed for any."""
    if isinstance(schema, list):
        return [_partial(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    partial = {key: _partial(value) for key, value in schema.items() if key != "required"}
    if "$ref" in partial:
        partial["$ref"] = partial["$ref"].replace("#/$defs/", "#/$defs/Partial")
    if "properties" in partial:
        partial["properties"] = {k: _or_null(v) for k, v in partial["properties"].items()}
    if isinstance(partial.get("additionalProperties"), dict):
        partial["additionalProperties"] = _or_null(partial["additionalProperties"])
    return partial


def _or_null(schema: dict[str, Any]) -> dict[str, Any]:
    shown = {key: schema[key] for key in ("description", "default") if key in schema}
    return shown | {"anyOf": [schema, {"type": "null"}]}

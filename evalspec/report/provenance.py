"""The resolved spec as YAML."""

from typing import Any

import yaml


def compact_yaml(spec: dict[str, Any]) -> str:
    return as_yaml(_without_empty(_shared_first(spec)))


def as_yaml(spec: dict[str, Any]) -> str:
    return yaml.safe_dump(
        spec, sort_keys=False, allow_unicode=True, default_flow_style=None, width=44
    )


def _shared_first(spec: dict[str, Any]) -> dict[str, Any]:
    """The same spec, with the blocks that all tasks have alike said once."""
    if not (tasks := spec.get("tasks")):
        return spec
    first, *others = tasks.values()
    shared = {
        key: block
        for key, block in first.items()
        # The order of a mapping says which split is primary.
        if all(repr(task.get(key)) == repr(block) for task in others)
    }
    own = {name: {k: v for k, v in task.items() if k not in shared} for name, task in tasks.items()}
    return {key: value for key, value in spec.items() if key != "tasks"} | shared | {"tasks": own}


def _without_empty(value: Any, parent: str = "") -> Any:
    if isinstance(value, list):
        return [_without_empty(item) for item in value]
    if not isinstance(value, dict) or parent == "params":
        return value
    return {
        key: _without_empty(item, key)
        for key, item in value.items()
        if parent == "tasks" or (item not in ([], {}) and (parent, key) != ("report", "statements"))
    }

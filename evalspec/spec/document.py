"""A source to validated blocks. It goes on past errors, so that all are found at once."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel, Field, ValidationError

from evalspec.core.errors import EvalspecError, Key, Problem, error
from evalspec.spec.block import Block, Name
from evalspec.spec.files import FileKeys
from evalspec.spec.metrics import own_metrics
from evalspec.spec.source import TOO_LARGE, Size, Source, read_source, size_of
from evalspec.spec.study import MAIN_TASK, VERSION, Study, Task

SpecInput = str | PathLike[str] | Mapping[str, Any]
SomeBlock = TypeVar("SomeBlock", bound=Block)

MAX_TASKS = 2000
MAX_ENTRIES = {"axes": 100, "splits": 100, "models": 1000, "baselines": 1000}
# Stand-ins for refused parts that a block cannot be without.
_STAND_INS: dict[Key, Any] = {
    ("evalspec",): VERSION,
    ("data",): {"outcome": "?"},
    ("data", "outcome"): "?",
}


class _Tasks(Block):
    tasks: dict[Name, dict[str, Any] | None] = Field({})


@dataclass
class Document:
    """While there are `problems`, the blocks lack the parts that were refused."""

    source: Source
    study: Study = field(init=False)
    tasks: dict[str, Task] = field(default_factory=dict)
    has_tasks: bool = False
    problems: list[Problem] = field(default_factory=list)
    # By task, and under "" for the study.
    refused: dict[str, list[Key]] = field(default_factory=dict)

    def add(self, task: str, problems: Iterable[Problem]) -> None:
        """Keep the problems that are more than an echo of a part already refused."""
        for problem in problems:
            causes = filter(None, (problem.key, problem.relies_on))
            if not any(_overlap(a, b) for a in causes for b in self.refused[task]):
                self.problems.append(self.locate(problem, task))

    def raise_any(self) -> None:
        if self.problems:
            raise EvalspecError(sorted(self.problems, key=_position))

    @contextmanager
    def locating(self, task: str) -> Iterator[None]:
        """Gives errors about a task's keys their place in the spec."""
        try:
            yield
        except EvalspecError as found:
            raise EvalspecError(self.locate(problem, task) for problem in found.problems) from None

    def locate(self, problem: Problem, task: str | None = None) -> Problem:
        if problem.place:
            return problem
        # The task's own text wins over the top level's, if it reaches as deep.
        prefixes: list[Key] = [("tasks", task), ()] if task and self.has_tasks else [()]
        written = {
            prefix: _written(self.source.content, prefix, problem.key) for prefix in prefixes
        }
        prefix = max(prefixes, key=lambda prefix: len(written[prefix]))
        key = (*prefix, *written[prefix])
        node = _at(self.source.content, key)
        in_short_form = not isinstance(node, dict | list)
        at_name = problem.on_name or (len(written[prefix]) < len(problem.key) and not in_short_form)
        place = (self.source.names.get(key) if at_name else None) or self.source.values.get(key)
        return replace(problem, key=key if in_short_form else (*prefix, *problem.key), place=place)


def load_document(
    spec: SpecInput | Source,
    checks: Callable[[], Mapping[str, type[Block]]],
    passed: Collection[str] = (),
) -> Document:
    """`checks` gives the options of each check. `passed` names the estimators given to `run`."""
    if isinstance(spec, Mapping) and size_of(spec).too_large:
        raise error(f"{TOO_LARGE} Split the study.")
    spec = Source(_copy(spec), Path.cwd()) if isinstance(spec, Mapping) else spec
    source = spec if isinstance(spec, Source) else read_source(Path(spec))
    if not isinstance(source.content, dict):
        message = "a spec is a YAML mapping. Start it with `evalspec: 1`, then `data` and `models`."
        raise error(message, place=source.values.get(()))
    _check_expansion(source)
    document = Document(source, problems=list(source.problems))
    shared = {key: value for key, value in source.content.items() if value is not None}
    once = {key: _copy(shared.pop(key)) for key in Study.model_fields if key in shared}
    _share_deployment(once, shared.get("deployment"))
    known = {"checks": cache(checks), "metrics": own_metrics(source.content)}
    document.study, study_problems, document.refused[""] = _salvage(Study, _merge({}, once), known)
    listed, task_problems, _ = _salvage(_Tasks, {"tasks": _copy(shared.pop("tasks", {}))})
    document.problems += map(document.locate, study_problems + task_problems)
    document.has_tasks = bool(listed.tasks)
    no_task = task_problems or (
        once.keys() & {"experiments", "claims"} and shared.keys() <= {"deployment"}
    )
    for name, own in (listed.tasks or ({} if no_task else {MAIN_TASK: {}})).items():
        content = _with_passed(_merge(shared, own or {}), passed)
        with document.locating(name):
            _check_entries(content)
        task, problems, document.refused[name] = _salvage(Task, content, known)
        document.tasks[name] = task
        document.problems += (document.locate(problem, name) for problem in problems)
    return document


def _check_expansion(source: Source) -> None:
    """Each task gets its own copy of the top level."""
    sizes = {key: size_of(value, 1) for key, value in source.content.items()}
    tasks, total = source.content.get("tasks"), Size()
    n_tasks, place = len(tasks) if isinstance(tasks, dict) else 1, source.names.get(("tasks",))
    if n_tasks > MAX_TASKS:
        message = f"there are {n_tasks:,} tasks, and {MAX_TASKS:,} is the limit. Split the study."
        raise error(message, ("tasks",), place)
    for key in sizes.keys() - {"tasks", *Study.model_fields}:
        total.add(sizes[key], n_tasks)
    if total.too_large:
        message = f"{TOO_LARGE} Each task repeats the top level. Split the study."
        raise error(message, ("tasks",), place)


def _check_entries(task: dict[str, Any]) -> None:
    for block, most in MAX_ENTRIES.items():
        if isinstance(entries := task.get(block), dict) and len(entries) > most:
            message = f"there are {len(entries):,}, and {most:,} is the limit. Split the study."
            raise error(message, (block,))


def _share_deployment(study: dict[str, Any], deployment: Any) -> None:
    claims = study.get("claims")
    for claim in claims.values() if deployment and isinstance(claims, dict) else ():
        if isinstance(claim, dict) and claim.get("kind") == "reported":
            claim.setdefault("deployment", deployment)


def _with_passed(task: dict[str, Any], passed: Collection[str]) -> dict[str, Any]:
    """Such an estimator takes the place of its entry's own, and needs only its `features`."""
    for name in passed:
        block = "baselines" if name in (task.get("baselines") or ()) else "models"
        entries = task[block] = task.get(block) or {}
        if isinstance(entries, dict) and isinstance(entry := entries.get(name) or {}, dict):
            entries[name] = {
                k: v for k, v in entry.items() if k not in ("estimator", "factory")
            } | {"kind": "python"}
    return task


def _copy(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(key): _copy(item) for key, item in value.items()}
    return [_copy(item) for item in value] if isinstance(value, list | tuple) else value


def _merge(base: dict[str, Any], override: dict[str, Any]) -> dict[str, Any]:
    """Mappings merge deeply, anything else replaces, and null removes what was there."""
    merged: dict[str, Any] = _copy(base)
    for key, value in override.items():
        if value is None and key in merged:
            del merged[key]
        elif isinstance(value, dict) and isinstance(merged.get(key), dict):
            merged[key] = _merge(merged[key], value)
        else:
            merged[key] = _copy(value)
    return merged


def _salvage(
    block: type[SomeBlock], content: dict[str, Any], context: object = None
) -> tuple[SomeBlock, list[Problem], list[Key]]:
    """Validate, cutting out what is refused until the rest is valid."""
    problems: list[Problem] = []
    refused: list[Key] = []
    while True:
        try:
            return block.model_validate(content, context=context), problems, refused
        except ValidationError as found:
            errors = [
                Problem(e["msg"], _key(e["loc"]) or e["loc"], on_name=e["type"] == "bad_name")
                for e in found.errors()
            ]
        # Later rounds only show the holes that the cuts left.
        problems = problems or errors
        cuts = {_cut_for(content, problem.key) for problem in errors}
        for cut in sorted(cuts, key=len, reverse=True):
            parent = _at(content, cut[:-1])
            parent.pop(cut[-1], None)
            if cut in _STAND_INS and cut[0] in block.model_fields:
                parent[cut[-1]] = _copy(_STAND_INS[cut])
        refused += cuts


def _key(location: Key) -> Key:
    """Pydantic's location, without its marks for the variants of unions and for keys."""
    return tuple(
        part
        for part in location
        if part != "[key]" and not (str(part).startswith("<") and str(part).endswith(">"))
    )


def _cut_for(content: Any, key: Key) -> Key:
    """The smallest part to remove. Lists go whole, so that positions in them keep their meaning."""
    cut = _written(content, (), key)
    if key[: len(cut) + 1] in _STAND_INS:
        return key[: len(cut) + 1]
    return next((cut[:depth] for depth, part in enumerate(cut) if isinstance(part, int)), cut)


def _written(content: Any, prefix: Key, key: Key) -> Key:
    """As much of `key` as the spec spells out, below `prefix`."""
    node = _at(content, prefix)
    for depth, part in enumerate(key):
        in_list = isinstance(node, list) and isinstance(part, int) and part < len(node)
        if not (in_list or (isinstance(node, dict) and part in node)):
            return key[:depth]
        node = node[part]
    return key


def _at(content: Any, key: Key) -> Any:
    for part in key:
        content = content[part]
    return content


def _overlap(a: Key, b: Key) -> bool:
    return a[: len(b)] == b[: len(a)]


def _position(problem: Problem) -> tuple[str, int, int]:
    place = problem.place
    return (place.file, place.line or 0, place.column or 0) if place else ("", 0, 0)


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

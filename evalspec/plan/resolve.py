"""Fills in every default and hashes the result. Nothing here depends on the data."""

import hashlib
import json
from collections.abc import Collection
from typing import Any

from evalspec.checks.registry import check_code, option_blocks
from evalspec.plan.claims import resolve_claims
from evalspec.plan.consistency import (
    check_data,
    check_distinct_files,
    check_evaluation,
    check_report,
)
from evalspec.plan.family import declared_tests
from evalspec.plan.metrics import check_functions, with_default_metrics
from evalspec.plan.models import check_models, check_without_models, code_key, with_controls
from evalspec.plan.weights import check_weights
from evalspec.spec.block import Block
from evalspec.spec.document import Document, SpecInput, load_document
from evalspec.spec.metrics import written_labels
from evalspec.spec.source import Source


def resolve(
    spec: SpecInput | Source,
    splits_only: bool = False,
    allow_code: bool = False,
    passed: Collection[str] = (),
) -> Document:
    """Problems are gathered in the document, so that the headers' can join them."""
    document = load_document(spec, option_blocks, passed)
    for name, task in document.tasks.items():
        axes = {key: axis for key, axis in task.all_axes().items() if key in task.axes}
        document.tasks[name] = task = with_default_metrics(
            with_controls(task.model_copy(update={"axes": axes}))
        )
        document.add(name, check_data(task))
        if not splits_only:
            document.add(name, check_without_models(document, task))
            document.add(name, check_models(task, allow_code, passed))
            document.add(name, check_functions(task, allow_code))
            document.add(name, check_weights(task))
            if task.data.outcome.is_given or not task.entries:
                document.add(name, check_evaluation(task))
    _label_metrics(document)
    _choose_checklists(document)
    if not splits_only:
        check_code(document, allow_code)
        resolve_claims(document)
    document.add("", check_report(document.study.report, document.tasks))
    clashes = check_distinct_files(list(document.tasks), ("tasks",))
    document.problems += map(document.locate, clashes)
    return document


def runs_code(document: Document) -> bool:
    return any(
        any(map(code_key, task.entries.values()))
        or any(getattr(entry, "function", None) for entry in (*task.leakage, *task.metrics))
        for task in document.tasks.values()
    )


def _label_metrics(document: Document) -> None:
    """Metrics are stored under one name, so the report block keeps the synonyms in use."""
    content, report = document.source.content, document.study.report
    tasks = content["tasks"].values() if document.has_tasks else ()
    labels: dict[str, str] = {}
    for block in (own for own in (content, *tasks) if isinstance(own, dict)):
        labels |= written_labels(block.get("metrics"))
    # Under censoring, a reader would take "C statistic" for Harrell's C and not for the AUC.
    for task in document.tasks.values():
        for metric in (choice.metric for choice in task.metrics):
            if metric.for_outcome(task.data.outcome.kind).title != metric.title:
                labels.pop(metric.kind, None)
    if labels:
        report = report.model_copy(update={"metrics": labels | (report.metrics or {})})
        document.study = document.study.model_copy(update={"report": report})


def _choose_checklists(document: Document) -> None:
    if (report := document.study.report).checklists is None:
        evaluates = report.audit is None and any(t.entries for t in document.tasks.values())
        report = report.model_copy(update={"checklists": ["tripod_ai"] * evaluates})
        document.study = document.study.model_copy(update={"report": report})


def resolved_spec(document: Document) -> dict[str, Any]:
    """Itself a valid spec, with the same hash."""
    tasks = {name: _dump(task) for name, task in document.tasks.items()}
    body = {"tasks": tasks} if document.has_tasks else next(iter(tasks.values()), {})
    return _dump(document.study) | body


def plan_hash(document: Document) -> str:
    """Layout, comments and the order of keys count only where they change the analysis."""
    meaning = {
        "spec": resolved_spec(document) | {"report": None, "title": None},
        "primary_splits": {name: task.split_names[0] for name, task in document.tasks.items()},
        "tests": {name: sorted(declared_tests(task)) for name, task in document.tasks.items()},
    }
    return hashlib.sha256(json.dumps(meaning, sort_keys=True).encode()).hexdigest()


def _dump(block: Block) -> dict[str, Any]:
    return block.model_dump(mode="json", by_alias=True, exclude_none=True)

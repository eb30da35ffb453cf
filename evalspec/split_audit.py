"""`evalspec check`: drafts a spec for a released split, and runs it as any other."""

from pathlib import Path
from typing import Any, NamedTuple

from evalspec.analyses.row_files import RowFiles
from evalspec.core.errors import EvalspecError, error
from evalspec.core.messages import statements
from evalspec.core.threads import Executor
from evalspec.draft.audit import Choices, audit_spec, spec_text
from evalspec.draft.labels import find_label
from evalspec.draft.sets import Sets, read_sets
from evalspec.pipeline import execute
from evalspec.plan.validate import validate
from evalspec.results.records import Records
from evalspec.spec.source import Source


class Drafted(NamedTuple):
    sets: Sets
    spec: dict[str, Any]
    # What the spec's paths are relative to.
    folder: Path


class Audited(NamedTuple):
    records: Records
    row_files: list[RowFiles]
    # The YAML of the spec that was run.
    spec: str


def draft_audit(
    train: Any, test: Any, validation: Any, choices: Choices, folder: Path | None
) -> Drafted:
    """With no `folder`, the spec's paths are absolute."""
    if choices.identity is not None and not 0 < choices.identity <= 1:
        raise error("the identity is a proportion above 0 and at most 1. Write 30% as 0.3.")
    if choices.cohort is not None and choices.cohort < 1:
        raise error("the size of the cohort is a number of records. Give 1 or more.")
    given = {"train": train, "test": test} | (
        {} if validation is None else {"validation": validation}
    )
    sets = read_sets(given, folder)
    spec = audit_spec(sets, find_label(sets, choices.outcome), choices)
    if choices.identity and not any(
        a.get("kind") == "homology" for a in spec.get("axes", {}).values()
    ):
        raise error("an identity was given, but no column holds sequences. Remove it.")
    return Drafted(sets, spec, (folder or Path()).absolute())


def run_audit(drafted: Drafted, executor: Executor) -> Audited:
    """A baseline that cannot be fitted is no reason to give no verdict on the split."""
    try:
        return _run(drafted, executor)
    except EvalspecError as refused:
        if not drafted.spec.pop("baselines", None):
            raise
        reason = str(statements(refused.problems[0].message)[0]).rstrip(".")
        notes = drafted.spec["report"]["audit"]["not_checked"]
        notes.append(f"No baseline was fitted, because of this problem: {reason}.")
        return _run(drafted, executor)


def _run(drafted: Drafted, executor: Executor) -> Audited:
    validated = validate(Source(drafted.spec, drafted.folder), drafted.sets.frame)
    return Audited(*execute(validated, executor), spec_text(drafted.spec))

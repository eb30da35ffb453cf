"""Test rows that are in a model's training data, or have a homolog or an overlap there."""

from collections.abc import Iterator
from functools import partial
from typing import Literal

import numpy as np
from pydantic import Field

from evalspec.checks import wording
from evalspec.checks.audit import Audit, Found, Marks, figure
from evalspec.checks.check import Check
from evalspec.checks.wording import count_of
from evalspec.core.errors import Key, Problems, error
from evalspec.core.messages import Message, advise
from evalspec.core.prose import listing
from evalspec.data.id_lists import listed_rows
from evalspec.data.keys import IF_DIFFERENT
from evalspec.data.tables import format_of, matching_files
from evalspec.models.context import Context
from evalspec.models.lineage import inherited
from evalspec.spec.block import Text
from evalspec.spec.files import File
from evalspec.spec.leakage import OfModels


class TrainingOverlap(OfModels):
    kind: Literal["training_overlap"]
    reference: Text | None = Field(None, description="A model that saw none of the rows.")


def run(audit: Audit) -> Iterator[Found]:
    if not audit.evidence:
        yield from audit.lacking(
            Message(
                "The training data of the models were not available for comparison with the test "
                "set.",
                advise("Give each model's `trained_on`."),
            ),
            applicable=audit.has_external_model,
        )
    yield from audit.undeclared(audit.evidence, "training data are", "trained_on")
    tested = audit.folds.tested
    for model, marks in audit.evidence.items() if audit.tests_new_rows else ():
        seen = marks.yes & tested
        possible = tested & (False if marks.undecided is None else marks.undecided)
        if marks.doubt and not (seen | possible).any():
            yield audit.cannot(
                Message(
                    marks.doubt,
                    "None matched with or without it, but the two may be numbered differently.",
                    IF_DIFFERENT,
                ),
                model=model,
            )
            continue
        sentences = [
            f"For {count_of(audit, seen)}, there is a match in the training data of "
            f"{audit.label(model)}, {marks.source}."
        ]
        if possible.any():
            sentences.append(
                f"For {count_of(audit, possible)}, the training data hold an identifier that is "
                "written differently but may be the same."
            )
        if (unchecked := tested & ~(marks.yes | marks.no | possible)).any():
            sentences.append(
                wording.unchecked(audit, unchecked, "the sequence or position is missing")
            )
        harm, fields = wording.exposure(audit, model, seen, marks.no, "without them")
        if seen.any():
            sentences += [harm, _beyond_reference(audit, model, marks)]
        yield audit.found(
            bool((seen | possible).any()),
            Message(*sentences),
            "violation" if audit.primary and seen.any() else "warning",
            seen | possible,
            model=model,
            **fields,
        )


def _beyond_reference(audit: Audit, model: str, marks: Marks) -> str:
    """Seen rows are often just easier, which a model that never saw them shows too."""
    scoring, seen = audit.scoring, audit.evidence
    named = (entry.reference for _, entry in audit.spec.check_entries(TrainingOverlap))
    untrained = (n for n in audit.spec.baselines if n in scoring.fixed and n not in audit.evidence)
    usable = (
        n
        for n in (*named, *untrained)
        if not (n in seen and seen[n].yes.any()) and (audit.split, n) in scoring.scores
    )
    if not (reference := next(usable, None)) or (audit.split, model) not in scoring.scores:
        return ""
    ours, theirs = (scoring.of(audit.split, name) for name in (model, reference))
    both = ours.rows & theirs.rows
    own, other = (s.measure(both & marks.yes) - s.measure(both & marks.no) for s in (ours, theirs))
    if not (excess := own - other).known:
        return ""
    verdict = "suggests memorisation" if excess.lower > 0 else "is no evidence of memorisation"
    return Message(
        f"The difference in {scoring.metric} between matched and unmatched {audit.noun} was "
        f"{figure(own.value)} for {audit.label(model)} and {figure(other.value)} for "
        f"{audit.label(reference)}, which is assumed to have been trained on neither.",
        f"The excess of {figure(excess.value)} (one-sided {100 * (1 - excess.alpha):.4g}% lower "
        f"bound {figure(excess.lower)}) {verdict}.",
    )


def prepare(context: Context) -> dict[str, Marks]:
    """By model, the rows in its training data."""
    seen, problems = {}, Problems()
    for name in context.task.entries:
        with problems.gather():
            if files := _training_files(context, name):
                seen[name] = _seen(files, context)
    problems.raise_any()
    return seen


def _training_files(context: Context, name: str) -> list[tuple[Key, File]]:
    """Its own, and those of the models that it uses."""
    task = context.task
    declared = {
        (*task.key_of(model), "trained_on", index): file
        for model, files in inherited(context, name, "trained_on").items()
        for index, file in enumerate(files)
    }
    return [
        (key, file.model_copy(update={"path": path}))
        for key, file in declared.items()
        for path in matching_files(context.folder, file.path, file, key)
    ]


def _seen(files: list[tuple[Key, File]], context: Context) -> Marks:
    parts = [
        context.once(("trained_on", file.model_dump_json()), partial(_in_file, file, context, key))
        for key, file in files
    ]
    seen = np.logical_or.reduce([part.yes for part in parts])
    possible = [part.undecided & ~seen for part in parts if part.undecided is not None]
    return Marks(
        seen,
        np.logical_and.reduce([part.no for part in parts]),
        listing(dict.fromkeys(part.source for part in parts)),
        np.logical_or.reduce(possible) if possible else None,
        Message(*(part.doubt for part in parts)),
    )


def _in_file(file: File, context: Context, key: Key) -> Marks:
    form = format_of(context.folder, file.path, file, key)
    if form not in ("fasta", "bed"):
        listed, possible, held, other_prefix = listed_rows(
            context.dataset, context.folder, file, key
        )
        doubt = f"The identifiers in {file.path} have another prefix than those of the data."
        source = f"{file.path} ({held})"
        return Marks(listed, ~(listed | possible), source, possible, doubt * other_prefix)
    kind = "region" if form == "bed" else "homology"
    for name, declared in context.task.axes.items():
        if declared.kind == kind and (search := context.axes[name].related_in):
            related = search(file, key)
            return Marks(related, ~related & context.axes[name].measured.has_key, file.path)
    needs = "a region axis" if kind == "region" else "a homology axis with sequences"
    raise error(f"comparing the data with this file needs {needs}. Add one under `axes`.", key)


CHECK = Check(
    title="Overlap with a model's training data",
    leakage="benchmark",
    problem="a model was trained on part of the test set",
    advice="The model may have memorised their outcomes (type 1 circularity), so a fair "
    "comparison excludes them for all models.",
    sides=("Whole test set", "Not in training data"),
    reads_outcome=False,
    prepare=prepare,
    sources=("Grimm et al. 2015",),
    overlap="training_data",
    marks_seen_rows=True,
    options=TrainingOverlap,
    run=run,
)

"""The sentences of a report that examines a split, and no model under study."""

from collections.abc import Iterator

from evalspec.core.messages import Message, advise, facts, prefixed
from evalspec.core.prose import listing
from evalspec.report import formats, wording
from evalspec.report.findings import SERIOUS, clauses, is_open, rank, verdict
from evalspec.report.study import StudyView
from evalspec.report.view import TaskView
from evalspec.results.records import Finding, Records

REVIEW_FILE = "methods/review.txt"
NEAR_COPY = 0.8
REVIEW_TITLE = "A paragraph for a review"
BETWEEN_SETS = ("copy", "relative")
_BEYOND_THE_FILES = (
    "The files cannot show whether preprocessing, the selection of predictors or models, or "
    "pretraining used the test set, or how the outcomes were assigned."
)


def is_audit(records: Records) -> bool:
    has_no_model = any(not task.models for task in records.tasks)
    return has_no_model or "audit" in records.spec.get("report", {})


def findings(view: TaskView) -> list[Finding]:
    """The most serious first."""
    own = (
        f
        for f in view.findings
        if (f.model is None or view.checks[f.check].examines == "predictors")
        and not (view.checks[f.check].examines == "declarations" and f.status == "not_assessable")
    )
    return sorted(own, key=lambda found: rank([found]))


def sizes(view: TaskView) -> Iterator[str]:
    task, words = view.task, view.words
    for split in task.splits:
        first, *others = split.folds
        if others or not first.n_train:
            yield f"We examined {words.count(task.n)}, divided by {split.description}."
            continue
        validation = f" and a validation set of {first.n_validation:,}" * bool(first.n_validation)
        yield (
            f"We compared a test set of {words.count(first.n_test)} with a training set of "
            f"{first.n_train:,}{validation}{f' (split: {split.label})' * bool(task.splits[1:])}."
        )
    for left_out in task.excluded:
        yield f"We excluded {words.count(left_out.n)}, because {left_out.reason}."


def statement(view: TaskView, found: Finding) -> str:
    """Its facts, without advice on the spec."""
    place = f"In split {view.split_label(str(found.split))}: " * bool(view.task.splits[1:])
    axis = next((axis for axis in view.task.axes if axis.name == found.axis), None)
    if (
        view.overlap_of(found) == "relative"
        and found.status == "not_flagged"
        and axis
        and not axis.n_missing
    ):
        one, other = f"No test {view.words.observation}", f"a training {view.words.observation}"
        if axis.kind == "time":
            return f"{place}By {axis.label}, the test set is later than the training set."
        if axis.kind == "group":
            return f"{place}{one} has the same {axis.label} as {other}."
        if axis.threshold:
            level = f"{axis.column}, at {100 * axis.threshold:g}% identity"
            return f"{place}{one} has a similar sequence in the training set ({level})."
        return f"{place}{one} is related to {other} by {axis.label}."
    first, *others = facts(found.message).statements
    if view.overlap_of(found) == "relative" and found.n and axis and axis.threshold:
        return prefixed(place, Message(first, *_identities(view, found, axis.threshold), *others))
    return prefixed(place, facts(found.message))


def _identities(view: TaskView, found: Finding, threshold: float) -> Iterator[str]:
    split = next(split for split in view.task.splits if split.name == found.split)
    text = f"The threshold for similarity was {100 * threshold:g}% identity"
    if nearest := split.nearest.get(str(found.axis)):
        n = sum(nearest.histogram[round(NEAR_COPY * len(nearest.histogram)) :])
        text += f", and {n:,} reached {NEAR_COPY:.0%}" * (threshold < NEAR_COPY)
    yield f"{text}."


def baselines(view: TaskView) -> Iterator[str]:
    for split in view.task.splits if view.task.models else ():
        found = {m.label: view.estimate(split, m.name, view.primary.name) for m in view.task.models}
        known = [
            f"{wording.with_ci(view, estimate)} for “{label}”"
            for label, estimate in found.items()
            if estimate.value is not None
        ]
        if known:
            yield (
                f"Among simple baselines fitted to the training set, the test {view.primary.words} "
                f"was {listing(known)}."
            )


def notes(study: StudyView) -> dict[str, list[str]]:
    """By their headings."""
    assumed = [*_stated(study, "assumed"), *study.worded.warning_lines()]
    found = {"What was assumed": assumed, "What could not be checked": not_checked(study)}
    return {title: own for title, own in found.items() if own}


def _stated(study: StudyView, key: str) -> list[str]:
    return [
        note if isinstance(note, str) else Message(*note["facts"], advise(note["advice"]))
        for note in study.records.spec["report"].get("audit", {}).get(key, ())
    ]


def not_checked(study: StudyView) -> list[str]:
    stated = _stated(study, "not_checked")
    by_reason: dict[str, dict[str, None]] = {}
    for view in study.views:
        for found in filter(is_open, findings(view)):
            by_reason.setdefault(found.message, {})[view.checks[found.check].problem] = None
    unknown = (
        Message(
            f"We could not check {clauses((f'whether {own}' for own in problems), 'or')}.", reason
        )
        for reason, problems in by_reason.items()
    )
    return list(dict.fromkeys([*stated, *unknown, _BEYOND_THE_FILES]))


def review(study: StudyView) -> str:
    """A paragraph for a referee's report. It states what was measured and ascribes no fault."""
    text: list[str] = []
    for view in study.views:
        made = [found for found in findings(view) if found.status != "not_assessable"]
        shown = [f for f in made if view.overlap_of(f) in BETWEEN_SETS or f.status == "flagged"]
        shown = [
            f for f in shown if not (view.checks[f.check].repeats_baseline and view.task.models)
        ]
        own = [*sizes(view), *(statement(view, found) for found in shown), *baselines(view)]
        text += [f"{view.task.label}:"] * view.named
        text += dict.fromkeys(map(str, Message(*own).statements))
        text += _request(view, made)
    text += map(facts, not_checked(study))
    return " ".join(text)


def _request(view: TaskView, made: list[Finding]) -> Iterator[str]:
    serious, noun = [f for f in made if verdict(f) in SERIOUS], view.words.observations
    related = [f for f in serious if view.overlap_of(f) in BETWEEN_SETS and f.n]
    if any(found.value is not None and found.value > 0.9 for found in related):
        yield (
            "If the model is meant for data unrelated to its training set, an evaluation on a "
            "split without this overlap would show how well it performs there."
        )
    elif related:
        yield (
            "These counts do not show how much the reported performance is affected. It would "
            f"help to see performance on the test {noun} that have no such match, or to learn "
            "that the overlap reflects the intended use."
        )
    elif any(found.n_validation for found in serious):
        yield "It would help to learn which choices were made on the validation set."
    questions = dict.fromkeys(view.checks[found.check].question for found in serious)
    for question in filter(None, questions):
        yield f"It would help to learn how the {noun} {question}."
    if not any(view.overlap_of(found) in BETWEEN_SETS for found in made):
        yield "Overlap between the sets could not be assessed."


def with_percentage(part: int, whole: int) -> str:
    return f"{part:,} of {whole:,}" + (f" ({formats.percent(part / whole)})" if part else "")

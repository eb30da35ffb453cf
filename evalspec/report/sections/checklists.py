"""The reporting checklists."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from evalspec.core.messages import Message, advise
from evalspec.core.prose import listing
from evalspec.report.blocks import Block, Heading, Paragraph, Points, Section
from evalspec.report.checklist_evidence import Evidence, evidence
from evalspec.report.exhibits import Cell, Table
from evalspec.report.sections import Report
from evalspec.report.study import StudyView
from evalspec.results.checklists import CHECKLISTS, STATEMENTS, Item, Use

REPORTED, PARTLY, STATED = "reported", "partly reported", "stated by the authors"
NOT_APPLICABLE, FOR_AUTHORS = "not applicable", "for the authors"
_DECLINED = ("n/a", "na", "not applicable")
_COLUMNS = ["Item", "Topic", "Status", "Location or statement"]


class Answer(NamedTuple):
    part: str
    item: Item
    status: str
    detail: Cell


def blocks(report: Report) -> Iterator[Block]:
    study, chosen = report.study, _answers(report.study, report.earlier)
    if chosen:
        yield Paragraph(
            "An entry in a checklist says where to find the information, and not that the study is "
            "sound. Statements by the authors were not verified.",
            "lead-in",
        )
    for name, answers in chosen.items():
        checklist = CHECKLISTS[name]
        yield Heading(checklist.title)
        table = _table([own for own in answers if own.status in (REPORTED, PARTLY, STATED)])
        table.title = f"{checklist.title} items addressed in this report"
        table.caption = (
            f"The items are those of {checklist.source}, under short labels of our own. "
            f"All {len(answers)} are in {_file(name)}."
        )
        yield table
        yield from _remaining(answers, _file(name))
    asked = {own.item.key for answers in chosen.values() for own in answers}
    others = Table(
        "Statements by the authors",
        "These were not verified.",
        ["Topic", "Statement"],
        text_columns=2,
    )
    for key, text in study.options.statements.items():
        if key not in asked:
            others.add(STATEMENTS.get(key, key), text)
    yield others


def full_checklists(study: StudyView, sections: Sequence[Section]) -> dict[str, Table]:
    """Every item in order, as journals ask for them, by the name of the file."""
    return {_file(name): _table(own) for name, own in _answers(study, sections).items()}


def _file(name: str) -> str:
    return f"tables/checklist-{name}.csv"


def _table(answers: Sequence[Answer]) -> Table:
    table = Table("", "", _COLUMNS, text_columns=len(_COLUMNS))
    for own in answers:
        table.add(own.item.number, own.item.label, own.status, own.detail)
    return table


def _remaining(answers: Sequence[Answer], file: str) -> Iterator[Block]:
    reasons: dict[str, list[str]] = {}
    parts: dict[str, list[str]] = {}
    for part, item, status, detail in answers:
        if status == NOT_APPLICABLE:
            reasons.setdefault(detail.text, []).append(item.number)
        elif status == FOR_AUTHORS:
            parts.setdefault(part, []).append(f"{item.number}\xa0{item.label}")
    text = (f"{listing(numbers, most=99)}: {reason}" for reason, numbers in reasons.items())
    yield Paragraph(" ".join(text), "small", "Not applicable.")
    if parts:
        yield Paragraph(
            Message(
                "Some checklist items need information that the data cannot supply, or that this "
                "analysis did not cover.",
                advise(
                    "To answer them in this report, use `report.statements` with the keys in "
                    f"{file}."
                ),
            ),
            "small",
            "For the authors to complete.",
        )
        items = [Paragraph(f"{'; '.join(own)}.", lead=f"{part}.") for part, own in parts.items()]
        yield Points(items, "small")


def _answers(study: StudyView, sections: Sequence[Section]) -> dict[str, list[Answer]]:
    links = {s.anchor: f"§{number} {s.title}" for number, s in enumerate(sections, start=1)}
    # The one section cited here that comes after the checklists, and so has no number yet.
    links["provenance"] = "Provenance"
    found = evidence(study) if study.options.checklists else {}
    return {
        name: [
            Answer(part, item, *_answer(study, item, found.get(item.key), links))
            for part, items in CHECKLISTS[name].parts.items()
            for item in items
        ]
        for name in study.options.checklists
    }


def _answer(
    study: StudyView, item: Item, found: Evidence | None, links: Mapping[str, str]
) -> tuple[str, Cell]:
    stated, purpose = study.options.statements.get(item.key, ""), _purpose(study)
    declined = stated.casefold().rstrip(". ") in _DECLINED
    applies = purpose == "both" or item.use in ("both", purpose)
    places = tuple((at, links[at]) for at in (found.places if found else ()) if at in links)
    if stated and not declined:
        complete = places and found and not found.lacking
        return REPORTED if complete else STATED, Cell(stated, links=places)
    if found and places and not found.lacking:
        return REPORTED, Cell("", links=places)
    if found and places and applies:
        return PARTLY, Cell(f"To be added: {found.lacking}. See", links=places)
    if declined:
        return NOT_APPLICABLE, Cell("according to the authors.")
    if not applies:
        return NOT_APPLICABLE, Cell(f"for model {item.use} only.")
    if item.key.startswith("updating") and study.views and not study.records.recalibrations:
        return NOT_APPLICABLE, Cell("no model was updated in this analysis.")
    return FOR_AUTHORS, Cell(f"`report.statements.{item.key}`", has_keys=True)


def _purpose(study: StudyView) -> Use:
    trained = any(model.fitted for view in study.views for model in view.leads)
    return study.options.purpose or ("both" if trained or not study.views else "evaluation")

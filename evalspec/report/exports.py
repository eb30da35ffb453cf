"""The tables and the methods, as files of their own."""

from collections.abc import Iterator, Sequence

from evalspec.report.audit import REVIEW_FILE, is_audit, review
from evalspec.report.blocks import Section
from evalspec.report.exhibits import Cell, Table
from evalspec.report.latex import to_latex
from evalspec.report.manuscript import Manuscript
from evalspec.report.sections.checklists import full_checklists
from evalspec.report.study import StudyView
from evalspec.results.claims import Claim
from evalspec.results.csv import write_records, write_rows
from evalspec.results.development import Coefficient
from evalspec.results.evidence import Evidence
from evalspec.results.experiments import Effect
from evalspec.results.folder import Stage
from evalspec.results.pooled import MetaAnalysis
from evalspec.results.records import (
    Comparison,
    Estimate,
    Finding,
    Records,
    SplitDifference,
    SubgroupDifference,
)
from evalspec.results.summaries import Record


class _SettingRow(Record):
    experiment: str
    setting: str
    mean: float
    sd: float | None
    n: int


class _CoefficientRow(Coefficient):
    task: str
    model: str
    horizon: float | None


def export(study: StudyView, sections: Sequence[Section], stage: Stage) -> None:
    _write_records(study.records, stage)
    for table in (b for section in sections for b in section.blocks if isinstance(b, Table)):
        # The mark lets a spreadsheet read the minus signs.
        write_rows(stage(f"{table.name}.csv"), _rows(table), "utf-8-sig")
        stage(f"{table.name}.tex").write_text(to_latex(table), encoding="utf-8")
    if is_audit(study.records):
        stage(REVIEW_FILE).write_text(review(study) + "\n", encoding="utf-8")
        return
    for name, table in full_checklists(study, sections).items():
        write_rows(stage(name), _rows(table), "utf-8-sig")
    for name, text in Manuscript(study).files().items():
        stage(name).write_text(text, encoding="utf-8")


def _rows(table: Table) -> Iterator[list[str]]:
    """Headings become a first column, and footnotes a last."""
    parts = any(row.is_heading for row in table.rows)
    noted = any(cell.note for row in table.rows for cell in row.cells)
    yield [*["Part"] * parts, *table.columns, *["Notes"] * noted]
    part = ""
    for row in table.rows:
        texts = [_text(cell, index >= table.text_columns) for index, cell in enumerate(row.cells)]
        if row.is_heading:
            part = texts[0]
            continue
        notes = " ".join(dict.fromkeys(cell.note for cell in row.cells if cell.note))
        yield [*[part] * parts, *texts, *[notes] * noted]


def _text(cell: Cell, is_number: bool) -> str:
    # A leading plus would make it a formula.
    text = cell.words.removeprefix("+" * is_number)
    text = text.replace("`", "") if cell.has_keys else text
    return f"{text} ({cell.aside})" if cell.aside else text


def _write_records(records: Records, stage: Stage) -> None:
    lists: list[tuple[str, type[Record], Sequence[Record]]] = [
        ("estimates", Estimate, records.estimates),
        ("comparisons", Comparison, records.comparisons),
        ("findings", Finding, records.findings),
        ("drops", SplitDifference, records.drops),
        ("gaps", SubgroupDifference, records.gaps),
        ("meta_analyses", MetaAnalysis, records.meta_analyses),
        ("evidence", Evidence, records.evidence),
        ("effects", Effect, records.effects),
        ("settings", _SettingRow, list(_settings(records))),
        ("claims", Claim, records.claims),
        ("coefficients", _CoefficientRow, list(_coefficients(records))),
    ]
    for name, kind, found in lists:
        if found or kind in (Estimate, Comparison, Finding):
            write_records(stage(f"tables/{name}.csv"), kind, found)


def _coefficients(records: Records) -> Iterator[_CoefficientRow]:
    for final in records.final_models:
        place = final.model_dump(include={"task", "model", "horizon"})
        yield from (_CoefficientRow(**place, **vars(term)) for term in final.coefficients)


def _settings(records: Records) -> Iterator[_SettingRow]:
    for experiment in records.experiments:
        for found in experiment.settings:
            setting = "; ".join(map("=".join, zip(experiment.factors, found.levels, strict=True)))
            yield _SettingRow(
                experiment=experiment.name, setting=setting, mean=found.mean, sd=found.sd, n=found.n
            )

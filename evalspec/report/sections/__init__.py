"""The report's sections. Each is a module whose `blocks` maps the records to blocks."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import import_module
from itertools import count
from typing import NamedTuple

from evalspec.report.advice import Advice
from evalspec.report.audit import is_audit
from evalspec.report.blocks import Section, with_content
from evalspec.report.exhibits import Figure, Table
from evalspec.report.study import StudyView
from evalspec.report.view import TaskView

__all__ = ["Figures", "build_sections"]
# By the name of a task or an experiment, and the place in the report.
Figures = Mapping[tuple[str, str], list[Figure]]


class Entry(NamedTuple):
    anchor: str
    title: str
    # The file in this package that defines `blocks(report)`.
    module: str
    # In any other section, advice that names a key of the spec moves to the authors' notes.
    names_keys: bool = False


OUTLINE = [
    Entry("summary", "Summary", "abstract"),
    Entry("data", "Data", "data"),
    Entry("splits", "Data splits", "splits"),
    Entry("models", "Models", "models"),
    Entry("development", "Model development", "development"),
    Entry("performance", "Performance", "performance"),
    Entry("calibration", "Calibration", "calibration"),
    Entry("utility", "Clinical utility", "utility"),
    Entry("evidence", "ACMG/AMP evidence", "evidence"),
    Entry("subgroups", "Subgroups", "subgroups"),
    Entry("comparisons", "Comparisons", "comparisons"),
    Entry("claims", "Claims", "claims"),
    Entry("leakage", "Data leakage", "leakage"),
    Entry("experiments", "Experiments", "experiments"),
    Entry("limitations", "Limitations", "limitations"),
    Entry("methods", "Methods and results", "manuscript"),
    Entry("probast", "Evidence for reviewers", "reviewers"),
    Entry("checklists", "Checklists", "checklists"),
    Entry("provenance", "Provenance", "provenance", names_keys=True),
    Entry("notes", "Notes for the authors", "authors", names_keys=True),
]

# For a study that examines a split, and no model of its own.
AUDIT_OUTLINE = [
    Entry("summary", "Summary", "audit_summary"),
    Entry("leakage", "Data leakage", "audit_overlap"),
    Entry("data", "Data and baselines", "audit_data"),
    *(entry for entry in OUTLINE if entry.anchor in ("claims", "provenance", "notes")),
]


def build_sections(study: StudyView, figures: Figures) -> list[Section]:
    """One with nothing to show is left out. Tables are numbered alike with figures and without."""
    report = Report(study, figures)
    for entry in AUDIT_OUTLINE if is_audit(study.records) else OUTLINE:
        module = import_module(f"{__name__}.{entry.module}")
        if blocks := with_content(module.blocks(report)):
            blocks = blocks if entry.names_keys else [*map(report.advice.take_from, blocks)]
            report.earlier.append(Section(entry.anchor, entry.title, blocks))
    numbers = {"table": count(1), "figure": count(1)}
    for block in (block for section in report.earlier for block in section.blocks):
        if isinstance(block, Table | Figure):
            block.number = next(numbers[block.kind])
    return report.earlier


@dataclass(frozen=True)
class Report:
    study: StudyView
    figures: Figures
    # The sections so far, and the advice that was taken out of them.
    earlier: list[Section] = field(default_factory=list)
    advice: Advice = field(default_factory=Advice)

    def drawn(self, view: TaskView, place: str) -> list[Figure]:
        return self.figures.get((view.key, place), [])

"""The report's sections. Each is a module whose `blocks` maps the records to blocks."""

from collections.abc import Callable, Iterable
from itertools import count
from typing import NamedTuple

from evalspec.report.blocks import Block, Section, with_content
from evalspec.report.exhibits import Figure, Table
from evalspec.report.probast import probast
from evalspec.report.sections import (
    abstract,
    authors,
    calibration,
    checklists,
    claims,
    comparisons,
    data,
    experiments,
    leakage,
    limitations,
    manuscript,
    models,
    performance,
    provenance,
    splits,
    subgroups,
    utility,
)
from evalspec.report.sections.context import Figures, Report
from evalspec.report.study import StudyView

__all__ = ["Figures", "build_sections"]


class Entry(NamedTuple):
    anchor: str
    title: str
    blocks: Callable[[Report], Iterable[Block]]
    # In any other section, advice that names a key of the spec moves to the authors' notes.
    names_keys: bool = False


OUTLINE = [
    Entry("summary", "Summary", abstract.blocks),
    Entry("data", "Data", data.blocks),
    Entry("splits", "Data splits", splits.blocks),
    Entry("models", "Models", models.blocks),
    Entry("performance", "Performance", performance.blocks),
    Entry("calibration", "Calibration", calibration.blocks),
    Entry("utility", "Clinical utility", utility.blocks),
    Entry("subgroups", "Subgroups", subgroups.blocks),
    Entry("comparisons", "Comparisons", comparisons.blocks),
    Entry("claims", "Claims", claims.blocks),
    Entry("leakage", "Data leakage", leakage.blocks),
    Entry("experiments", "Experiments", experiments.blocks),
    Entry("limitations", "Limitations", limitations.blocks),
    Entry("methods", "Methods and results", manuscript.blocks),
    Entry("probast", "Evidence for reviewers", lambda report: probast(report.study)),
    Entry("checklists", "Checklists", checklists.blocks, names_keys=True),
    Entry("provenance", "Provenance", provenance.blocks, names_keys=True),
    Entry("notes", "Notes for the authors", authors.blocks, names_keys=True),
]


def build_sections(study: StudyView, figures: Figures) -> list[Section]:
    """One with nothing to show is left out. Tables are numbered alike with figures and without."""
    report = Report(study, figures)
    for entry in OUTLINE:
        if blocks := with_content(entry.blocks(report)):
            blocks = blocks if entry.names_keys else [*map(report.advice.take_from, blocks)]
            report.earlier.append(Section(entry.anchor, entry.title, blocks))
    numbers = {"table": count(1), "figure": count(1)}
    for block in (block for section in report.earlier for block in section.blocks):
        if isinstance(block, Table | Figure):
            block.number = next(numbers[block.kind])
    return report.earlier

"""The section that says what was run, on which files."""

from collections.abc import Iterator

from evalspec.report.blocks import Block, Heading, Listing, Paragraph
from evalspec.report.exhibits import Cell, Table
from evalspec.report.provenance import compact_yaml
from evalspec.report.sections import Report

MAX_INPUTS = 24
MAX_LINES = 320


def blocks(report: Report) -> Iterator[Block]:
    study = report.study
    found = study.records.provenance
    versions = ", ".join(f"{name}\N{NO-BREAK SPACE}{v}" for name, v in found.versions.items())
    yield Paragraph(
        f"The analysis was run at {found.created} with random seed {found.seed}, using {versions}. "
        f"The SHA-256 hash of the analysis plan is `{found.plan_hash}`.",
        "small",
    )
    table = Table(
        "Input files",
        "The SHA-256 checksum identifies the exact version of each file.",
        ["File", "Format and checksum", "Rows"],
        text_columns=2,
        max_rows=MAX_INPUTS,
    )
    for read in found.inputs:
        table.add(
            read.path, Cell(f"{read.read_as} `{read.sha256}`", has_keys=True), f"{read.n_rows:,}"
        )
    yield table
    lines = compact_yaml(study.records.spec).splitlines()
    yield Heading("Analysis specification, including default values")
    yield Listing("\n".join(lines[:MAX_LINES]), in_columns=True)
    if rest := len(lines[MAX_LINES:]):
        yield Paragraph(f"The remaining {rest:,} lines are in results.json.", "note")

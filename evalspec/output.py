"""What each command leaves in its output folder."""

from collections.abc import Sequence
from pathlib import Path

from evalspec.execute.rows import RowFiles
from evalspec.report.write import REPORT_FILES, write_report
from evalspec.results.folder import publish
from evalspec.results.records import Records
from evalspec.results.store import FILE, load_records, save_records, stored_records


def write_results(
    records: Records, row_files: Sequence[RowFiles], folder: Path, pdf: bool
) -> str | None:
    """Returns the reason, if the PDF was wanted and could not be made."""
    # Loaded results have no rows to write, and must not remove their own.
    own_rows = not row_files and stored_records(folder) == records
    outdated = REPORT_FILES if own_rows else (*REPORT_FILES, "rows/")
    inputs = {path for files in row_files for path in files.inputs}
    with publish(folder, outdated, inputs) as stage:
        no_pdf = write_report(records, stage, pdf)
        for files in row_files:
            files.write(stage)
        save_records(records, stage(FILE))
    return no_pdf


def write_report_again(folder: Path, pdf: bool) -> str | None:
    records = load_records(folder)
    with publish(folder, REPORT_FILES) as stage:
        return write_report(records, stage, pdf)


def write_splits(row_files: Sequence[RowFiles], folder: Path) -> None:
    with publish(folder, ()) as stage:
        for files in row_files:
            files.write(stage)

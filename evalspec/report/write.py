"""The report's files."""

import contextlib
import io
from collections.abc import Iterator

from evalspec.report.exhibits import (
    COMPARISONS_CSV,
    DROPS_CSV,
    EFFECTS_CSV,
    ESTIMATES_CSV,
    FINDINGS_CSV,
    GAPS_CSV,
    SETTINGS_CSV,
)
from evalspec.report.page import render_report
from evalspec.results.claims import Claim
from evalspec.results.csv import write_records
from evalspec.results.experiments import Effect
from evalspec.results.folder import Stage
from evalspec.results.records import Comparison, Drop, Estimate, Finding, Gap, Records
from evalspec.results.summaries import Record

REPORT_FILES = ("report.", "tables/", "figures/")
NO_PANGO = (
    "No PDF was written, as it needs Pango: `apt install libpango-1.0-0 libpangoft2-1.0-0 "
    "libharfbuzz-subset0` or `brew install pango`, then `evalspec report` on this folder."
)


class _SettingRow(Record):
    experiment: str
    setting: str
    mean: float
    sd: float | None
    n: int


def _setting_rows(records: Records) -> Iterator[_SettingRow]:
    for experiment in records.experiments:
        for found in experiment.settings:
            setting = "; ".join(map("=".join, zip(experiment.factors, found.levels, strict=True)))
            yield _SettingRow(
                experiment=experiment.name, setting=setting, mean=found.mean, sd=found.sd, n=found.n
            )


def write_report(records: Records, stage: Stage, pdf: bool) -> str | None:
    """Returns the reason, if the PDF was wanted and could not be made."""
    html, figures = render_report(records)
    stage("report.html").write_text(html, encoding="utf-8")
    write_tables(records, stage)
    for figure in figures:
        stage(f"figures/{figure.name}.svg").write_bytes(figure.svg)
    if not pdf:
        return None
    try:
        # Without Pango, WeasyPrint prints a page of advice before it raises.
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            import weasyprint
    except (OSError, ImportError):
        return NO_PANGO
    # By default WeasyPrint would fetch addresses and attach local files.
    fetcher = weasyprint.URLFetcher(allowed_protocols={"data"})
    weasyprint.HTML(string=html, url_fetcher=fetcher).write_pdf(stage("report.pdf"))
    return None


def write_tables(records: Records, stage: Stage) -> None:
    write_records(stage(ESTIMATES_CSV), Estimate, records.estimates)
    write_records(stage(COMPARISONS_CSV), Comparison, records.comparisons)
    write_records(stage(FINDINGS_CSV), Finding, records.findings)
    if records.drops:
        write_records(stage(DROPS_CSV), Drop, records.drops)
    if records.gaps:
        write_records(stage(GAPS_CSV), Gap, records.gaps)
    if records.experiments:
        write_records(stage(EFFECTS_CSV), Effect, records.effects)
        write_records(stage(SETTINGS_CSV), _SettingRow, list(_setting_rows(records)))
    if records.claims:
        write_records(stage("tables/claims.csv"), Claim, records.claims)

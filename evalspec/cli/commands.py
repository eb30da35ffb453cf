"""The `evalspec` command. Each subcommand imports only the stages that it needs."""

import io
import json
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from evalspec.cli import check, study_design
from evalspec.cli.common import (
    VIOLATION,
    Docx,
    NoCache,
    NoPdf,
    announce,
    examples,
    executor_for,
    reporting_problems,
    warn,
)
from evalspec.core.errors import Problems
from evalspec.core.prose import count, printable
from evalspec.core.threads import available_cores, in_background
from evalspec.version import __version__

MAX_DIFFERENCES = 100


app = typer.Typer(
    epilog=examples(
        "check train.csv test.csv",
        "init scores.csv -o study.yaml",
        "run study.yaml -o out",
        "run --help",
    ),
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

Spec = Annotated[Path, typer.Argument(metavar="SPEC", help="The YAML spec.")]
Output = Annotated[Path, typer.Option("-o", "--output", metavar="DIR", help="The output folder.")]
AllowCode = Annotated[
    bool, typer.Option("--allow-code", help="Let the spec run Python code. Only if you trust it.")
]


@app.callback(invoke_without_command=True)
def main(
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Specify, run and report the evaluation of a prediction model."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A log file's encoding may lack a letter of the title.
        sys.stdout.reconfigure(errors="backslashreplace")
    if version:
        typer.echo(f"evalspec {__version__}")
        raise typer.Exit


# Further paths are refused with advice on quoting wildcards.
app.command(epilog=examples(*check.EXAMPLES), context_settings={"allow_extra_args": True})(
    check.check
)


@app.command(
    epilog=examples("init scores.csv -o study.yaml", "init supplement.xlsx --outcome label")
)
def init(
    table: Annotated[Path, typer.Argument(metavar="TABLE", help="The data file.")],
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="SPEC", help="A new file.")
    ] = None,
    outcome: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="What the models predict.")
    ] = None,
) -> None:
    """Draft a commented spec from a table."""
    from evalspec.draft.write import draft_spec, write_draft

    with reporting_problems():
        if output:
            write_draft(table, output, outcome)
            typer.echo(f"Wrote {output}. Review each line that is marked CONFIRM.")
        else:
            typer.echo(draft_spec(table, Path(), outcome).encode(), nl=False)


@app.command(epilog=examples("validate study.yaml"))
def validate(spec: Spec) -> None:
    """Check a spec and its tables' headers, and list every error."""
    from evalspec.plan.resolve import runs_code
    from evalspec.plan.validate import validate
    from evalspec.results.records import warning_lines

    with reporting_problems():
        # Nothing is run here, so code needs no permission.
        validated = validate(spec, await_predictions=True, allow_code=True)
    warn(warning_lines(validated.warnings, list(validated.document.tasks)))
    warn(["This spec runs code, so `run` needs --allow-code."] * runs_code(validated.document))
    typer.echo(f"{spec} is valid. Run `evalspec plan` to check the data as well.")


@app.command(epilog=examples("plan study.yaml --json"))
def plan(
    spec: Spec,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    allow_code: AllowCode = False,
    no_cache: NoCache = False,
) -> None:
    """Show the analysis plan: the spec with its defaults, the clusters, steps, tests and hash."""
    from evalspec.cli.terminal import plan_lines, progress_bar
    from evalspec.plan.bind import bind
    from evalspec.plan.summary import describe_plan
    from evalspec.plan.validate import validate
    from evalspec.report.provenance import as_yaml
    from evalspec.results.records import warning_lines

    with reporting_problems(), progress_bar() as show:
        validated = validate(spec, await_predictions=True, allow_code=allow_code)
        bound = in_background(partial(bind, validated, executor_for(show, no_cache)))
    warn(warning_lines(bound.warnings, list(bound.tasks)))
    described = describe_plan(bound)
    if as_json:
        typer.echo(json.dumps(described, indent=1))
    else:
        typer.echo(as_yaml(described["spec"]))
        typer.echo("\n".join(f"# {printable(line)}" for line in plan_lines(described)))


@app.command(epilog=examples("split study.yaml -o folds"))
def split(spec: Spec, output: Output, no_cache: NoCache = False) -> None:
    """Write only the fold assignments, to train models with other software."""
    from evalspec.analyses.row_files import RowFiles
    from evalspec.cli.terminal import progress_bar
    from evalspec.output import write_splits
    from evalspec.plan.bind import split_task
    from evalspec.plan.validate import validate

    tasks, problems = [], Problems()
    with reporting_problems(), progress_bar() as show:
        validated, executor = validate(spec, splits_only=True), executor_for(show, no_cache)
        for name in validated.document.tasks:
            with problems.gather(), validated.document.locating(name):
                tasks.append(in_background(partial(split_task, validated, name, executor)))
        problems.raise_any()
        row_files = [RowFiles.of(task, validated.document) for task in tasks]
        write_splits(row_files, output)
    for task, files in zip(tasks, row_files, strict=True):
        provenance = task.dataset.provenance
        warn(provenance.warnings)
        for left_out in provenance.excluded:
            typer.echo(printable(f"Excluded {count(left_out.n, 'row')}: {left_out.reason}."))
        for name, folds in task.splits.items():
            sizes = f"{count(len(task.dataset), 'row')}, {count(folds.n_folds, 'fold')}"
            sizes += f", {task.spec.repeats_of(name)} repeats" * (name in task.repeats)
            typer.echo(f"Wrote {output / files.split_file(name)}: {sizes}")


@app.command(epilog=examples("run study.yaml -o out", "run study.yaml -o out --no-pdf --strict"))
def run(
    spec: Spec,
    output: Output,
    no_pdf: NoPdf = False,
    docx: Docx = False,
    allow_code: AllowCode = False,
    strict: Annotated[
        bool,
        typer.Option(
            "--strict", help="Exit with status 1 on a leakage violation or an unsupported claim."
        ),
    ] = False,
    jobs: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Cores to use. Default: all.")
    ] = None,
    no_cache: NoCache = False,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on the Dask cluster at this address.")
    ] = None,
) -> None:
    """Run the evaluation, and write the results and the report."""
    from evalspec.cli.terminal import print_summary, progress_bar
    from evalspec.core.workers import connect
    from evalspec.output import write_results
    from evalspec.pipeline import execute
    from evalspec.plan.validate import validate
    from evalspec.results.folder import check_destination

    with reporting_problems(), progress_bar() as show:
        check_destination(output)
        validated = validate(spec, allow_code=allow_code)
        with connect(scheduler) as cluster:
            executor = replace(
                executor_for(show, no_cache), jobs=jobs or available_cores(), cluster=cluster
            )
            records, row_files = in_background(partial(execute, validated, executor))
        show("writing the report", 0.95)
        why_no_pdf = write_results(
            records, row_files, output, not no_pdf, validated.document.source.folder, docx
        )
    print_summary(records)
    warn(records.warning_lines())
    announce(output, not no_pdf, docx, why_no_pdf)
    unsupported = any(claim.verdict != "supported" for claim in records.claims)
    if strict and (unsupported or any(finding.fails_strict for finding in records.findings)):
        raise typer.Exit(VIOLATION)


@app.command(epilog=examples("report out", "report out --docx"))
def report(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder that `run` wrote.")],
    no_pdf: NoPdf = False,
    docx: Docx = False,
) -> None:
    """Render the report again from stored results. The data are not needed."""
    from evalspec.output import write_report_again

    with reporting_problems():
        why_no_pdf = write_report_again(folder, pdf=not no_pdf, docx=docx)
    announce(folder, not no_pdf, docx, why_no_pdf)


@app.command(epilog=examples("verify out --inputs their_folder"))
def verify(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder that `run` wrote.")],
    inputs: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The spec's folder, if it has moved.")
    ] = None,
    allow_code: AllowCode = False,
) -> None:
    """Recompute stored results, and name each input or number that differs."""
    from evalspec.verify import differences, version_changes

    with reporting_problems():
        if changes := version_changes(folder):
            typer.echo(printable(changes))
        found = in_background(lambda: list(differences(folder, inputs, allow_code)))
    for line in found[:MAX_DIFFERENCES]:
        typer.echo(printable(line))
    if found:
        typer.echo(f"{count(len(found), 'difference')}.")
        raise typer.Exit(VIOLATION)
    typer.echo("The inputs are unchanged. The results, tables and HTML report were reproduced.")


@app.command(epilog=examples("fetch specs/published/tem1.yaml"))
def fetch(spec: Spec) -> None:
    """Download the files that the spec gives a `url` for, into its folder."""
    from evalspec.checks.registry import option_blocks
    from evalspec.fetch import fetch
    from evalspec.spec.document import load_document

    with reporting_problems():
        for line in fetch(load_document(spec, option_blocks)):
            typer.echo(printable(line))


app.add_typer(study_design.app)


@app.command(epilog=examples("schema > evalspec.schema.json"))
def schema() -> None:
    """Print the JSON Schema of a spec, for editors."""
    from evalspec.checks.registry import option_blocks
    from evalspec.spec.schema import json_schema

    typer.echo(json.dumps(json_schema(option_blocks().values()), indent=1))

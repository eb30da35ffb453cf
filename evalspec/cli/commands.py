"""The `evalspec` command. Each subcommand imports only the stages that it needs."""

import io
import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from evalspec.core.errors import EvalspecError, Problems, error
from evalspec.core.prose import count, listing, printable
from evalspec.core.threads import Executor, available_cores, in_background
from evalspec.version import __version__

VIOLATION = 1
BAD_INPUT = 2
INTERRUPTED = 130
MAX_DIFFERENCES = 100


def _examples(*commands: str) -> str:
    # After this mark, lines are not wrapped.
    return "\n".join(["\b\nFor example:", *(f"  evalspec {command}" for command in commands)])


app = typer.Typer(
    epilog=_examples("init scores.csv -o study.yaml", "run study.yaml -o out", "run --help"),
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
NoPdf = Annotated[bool, typer.Option("--no-pdf", help="Do not write the PDF report or figures.")]
Docx = Annotated[
    bool, typer.Option("--docx", help="Also write the report for Word, and 300 dpi PNG figures.")
]
NoCache = Annotated[
    bool, typer.Option("--no-cache", help="Do not read or write cached searches and fits.")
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


@app.command(
    epilog=_examples("init scores.csv -o study.yaml", "init supplement.xlsx --outcome label")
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

    with _reporting_problems():
        if output:
            write_draft(table, output, outcome)
            typer.echo(f"Wrote {output}. Review each line that is marked CONFIRM.")
        else:
            typer.echo(draft_spec(table, Path(), outcome).encode(), nl=False)


@app.command(epilog=_examples("validate study.yaml"))
def validate(spec: Spec) -> None:
    """Check a spec and its tables' headers, and list every error."""
    from evalspec.plan.resolve import runs_code
    from evalspec.plan.validate import validate
    from evalspec.results.records import warning_lines

    with _reporting_problems():
        # Nothing is run here, so code needs no permission.
        validated = validate(spec, await_predictions=True, allow_code=True)
    _warn(warning_lines(validated.warnings, list(validated.document.tasks)))
    _warn(["This spec runs code, so `run` needs --allow-code."] * runs_code(validated.document))
    typer.echo(f"{spec} is valid. Run `evalspec plan` to check the data as well.")


@app.command(epilog=_examples("plan study.yaml --json"))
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

    with _reporting_problems(), progress_bar() as show:
        validated = validate(spec, await_predictions=True, allow_code=allow_code)
        bound = in_background(partial(bind, validated, _executor(show, no_cache)))
    _warn(warning_lines(bound.warnings, list(bound.tasks)))
    described = describe_plan(bound)
    if as_json:
        typer.echo(json.dumps(described, indent=1))
    else:
        typer.echo(as_yaml(described["spec"]))
        typer.echo("\n".join(f"# {printable(line)}" for line in plan_lines(described)))


@app.command(epilog=_examples("split study.yaml -o folds"))
def split(spec: Spec, output: Output, no_cache: NoCache = False) -> None:
    """Write only the fold assignments, to train models with other software."""
    from evalspec.analyses.row_files import RowFiles
    from evalspec.cli.terminal import progress_bar
    from evalspec.output import write_splits
    from evalspec.plan.bind import split_task
    from evalspec.plan.validate import validate

    tasks, problems = [], Problems()
    with _reporting_problems(), progress_bar() as show:
        validated, executor = validate(spec, splits_only=True), _executor(show, no_cache)
        for name in validated.document.tasks:
            with problems.gather(), validated.document.locating(name):
                tasks.append(in_background(partial(split_task, validated, name, executor)))
        problems.raise_any()
        row_files = [RowFiles.of(task, validated.document) for task in tasks]
        write_splits(row_files, output)
    for task, files in zip(tasks, row_files, strict=True):
        provenance = task.dataset.provenance
        _warn(provenance.warnings)
        for left_out in provenance.excluded:
            typer.echo(printable(f"Excluded {count(left_out.n, 'row')}: {left_out.reason}."))
        for name, folds in task.splits.items():
            sizes = f"{count(len(task.dataset), 'row')}, {count(folds.n_folds, 'fold')}"
            typer.echo(f"Wrote {output / files.split_file(name)}: {sizes}")


@app.command(epilog=_examples("run study.yaml -o out", "run study.yaml -o out --no-pdf --strict"))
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
        int | None, typer.Option(min=1, metavar="N", help="Threads. Default: all cores.")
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

    with _reporting_problems(), progress_bar() as show:
        check_destination(output)
        validated = validate(spec, allow_code=allow_code)
        with connect(scheduler) as cluster:
            executor = replace(
                _executor(show, no_cache), jobs=jobs or available_cores(), cluster=cluster
            )
            records, row_files = in_background(partial(execute, validated, executor))
        show("writing the report", 0.95)
        why_no_pdf = write_results(
            records, row_files, output, not no_pdf, validated.document.source.folder, docx
        )
    print_summary(records)
    _warn(records.warning_lines())
    _announce(output, not no_pdf, docx, why_no_pdf)
    unsupported = any(claim.verdict != "supported" for claim in records.claims)
    if strict and (unsupported or any(finding.fails_strict for finding in records.findings)):
        raise typer.Exit(VIOLATION)


@app.command(epilog=_examples("report out", "report out --docx"))
def report(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder that `run` wrote.")],
    no_pdf: NoPdf = False,
    docx: Docx = False,
) -> None:
    """Render the report again from stored results. The data are not needed."""
    from evalspec.output import write_report_again

    with _reporting_problems():
        why_no_pdf = write_report_again(folder, pdf=not no_pdf, docx=docx)
    _announce(folder, not no_pdf, docx, why_no_pdf)


@app.command(epilog=_examples("verify out --inputs their_folder"))
def verify(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder that `run` wrote.")],
    inputs: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The spec's folder, if it has moved.")
    ] = None,
    allow_code: AllowCode = False,
) -> None:
    """Recompute stored results, and name each input or number that differs."""
    from evalspec.verify import differences, version_changes

    with _reporting_problems():
        if changes := version_changes(folder):
            typer.echo(printable(changes))
        found = in_background(lambda: list(differences(folder, inputs, allow_code)))
    for line in found[:MAX_DIFFERENCES]:
        typer.echo(printable(line))
    if found:
        typer.echo(f"{count(len(found), 'difference')}.")
        raise typer.Exit(VIOLATION)
    typer.echo("The inputs are unchanged, and results.json and the tables were reproduced.")


@app.command(epilog=_examples("fetch specs/published/tem1.yaml"))
def fetch(spec: Spec) -> None:
    """Download the files that the spec gives a `url` for, into its folder."""
    from evalspec.checks.registry import option_blocks
    from evalspec.fetch import fetch
    from evalspec.spec.document import load_document

    with _reporting_problems():
        for line in fetch(load_document(spec, option_blocks)):
            typer.echo(printable(line))


@app.command(epilog=_examples("design pretrained lora augmentation --seeds 3 -o runs.csv"))
def design(
    factors: Annotated[list[str], typer.Argument(help="The names of the two-level factors.")],
    output: Annotated[Path, typer.Option("-o", "--output", metavar="CSV", help="A new file.")],
    runs: Annotated[
        int | None, typer.Option(min=2, help="The maximum number of runs per seed.")
    ] = None,
    resolution: Annotated[
        int | None, typer.Option(min=3, max=8, help="The minimum resolution of the design.")
    ] = None,
    blocks: Annotated[
        int, typer.Option(min=1, max=64, help="The number of blocks, such as machines or days.")
    ] = 1,
    seeds: Annotated[
        int, typer.Option(min=1, max=100, help="The number of replicates of each setting.")
    ] = 1,
    seed: Annotated[
        int, typer.Option(min=0, help="The random seed for the order of the runs.")
    ] = 0,
) -> None:
    """Write a factorial design for an ablation study, and list its aliased effects."""
    from evalspec.analyses.experiments.design import make_design
    from evalspec.cli.planning import write_sheet

    names = [name.strip() for given in factors for name in given.split(",") if name.strip()]
    with _reporting_problems():
        lines = write_sheet(make_design(names, runs, resolution, blocks), output, seeds, seed)
        typer.echo("\n".join(lines))


def _number(low: float, high: float, text: str) -> Any:
    def check(value: float | None) -> float | None:
        if value is not None and not low <= value <= high:
            raise typer.BadParameter(f"give a number from {low:g} to {high:g}.")
        return value

    return typer.Option(callback=check, help=text)


@app.command(
    epilog=_examples(
        "power --d 0.5",
        "power --difference 0.02 --pilot out",
        "power --difference 0.02 --auroc 0.8 --prevalence 0.1",
        "power --n 5000 --auroc 0.8 --prevalence 0.1",
    )
)
def power(
    d: Annotated[float | None, _number(0.001, 10, "A standardised difference of means.")] = None,
    difference: Annotated[
        float | None, _number(1e-9, 1e9, "The smallest important difference.")
    ] = None,
    n: Annotated[
        int | None, typer.Option(min=2, max=10**9, help="The planned sample size.")
    ] = None,
    pilot: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The results of a pilot study.")
    ] = None,
    auroc: Annotated[float | None, _number(0.5, 0.999, "The baseline's auROC.")] = None,
    prevalence: Annotated[
        float | None, _number(1e-9, 0.999, "The prevalence of the outcome.")
    ] = None,
    correlation: Annotated[
        float, _number(0, 0.99, "The correlation of the two scores within each outcome class.")
    ] = 0.5,
    group_size: Annotated[float, _number(1, 1e9, "The number of observations per cluster.")] = 1,
    icc: Annotated[
        float | None,
        _number(0, 1, "The intracluster correlation of the difference between the models."),
    ] = None,
    target: Annotated[float, _number(0.5, 0.999, "The target power.")] = 0.8,
    alpha: Annotated[float, _number(1e-9, 0.2, "The two-sided significance level.")] = 0.05,
    tests: Annotated[
        int,
        typer.Option(min=1, max=10**6, help="The number of tests, for a Bonferroni adjustment."),
    ] = 1,
) -> None:
    """Calculate the sample size for an effect size --d, or for a --difference in performance.

    A --difference needs a --pilot study, or an assumed --auroc and --prevalence. With --n in place
    of --d or --difference, calculate the smallest detectable difference.
    """
    from evalspec.analyses.experiments.power import Goal, differences_from_pilot, sizes_from_pilot
    from evalspec.cli.planning import AssumedAuroc, d_lines, detectable_d_lines
    from evalspec.results.folder import read_results

    goal = Goal(alpha / tests, target)
    with _reporting_problems():
        if (group_size > 1) != (icc is not None) or (icc is not None and not auroc):
            raise error("give --group-size and --icc together, and with --auroc.")
        assumed = AssumedAuroc(auroc or 0, prevalence or 0, correlation, group_size, icc or 0)
        match (d, difference, n), (pilot, auroc, prevalence):
            case (float(d), None, None), (None, None, None):
                lines = d_lines(d, goal)
            case (None, None, int(n)), (None, None, None):
                lines = detectable_d_lines(n, goal)
            case (None, float(difference), None), (Path() as pilot, None, None):
                lines = sizes_from_pilot(read_results(pilot), difference, goal)
            case (None, None, int(n)), (Path() as pilot, None, None):
                lines = differences_from_pilot(read_results(pilot), n, goal)
            case (None, float(difference), None), (None, float(), float()):
                lines = assumed.size_lines(difference, goal)
            case (None, None, int(n)), (None, float(), float()):
                lines = assumed.difference_lines(n, goal)
            case _:
                raise error(
                    "give --d; or --difference and --pilot; or --difference, --auroc and "
                    "--prevalence. --n may take the place of --d or --difference."
                )
        heading = (
            f"For {100 * target:g}% power in a two-sided test at a significance level of "
            f"{goal.alpha:.3g}:"
        )
        typer.echo("\n".join([heading, *map(printable, lines)]))


@app.command(epilog=_examples("schema > evalspec.schema.json"))
def schema() -> None:
    """Print the JSON Schema of a spec, for editors."""
    from evalspec.checks.registry import option_blocks
    from evalspec.spec.schema import json_schema

    typer.echo(json.dumps(json_schema(option_blocks().values()), indent=1))


@contextmanager
def _reporting_problems() -> Iterator[None]:
    try:
        yield
    except EvalspecError as found:
        typer.echo(str(found), err=True)
        if len(found.problems) > 1:
            typer.echo(f"{len(found.problems)} problems.", err=True)
        raise typer.Exit(BAD_INPUT) from None
    except KeyboardInterrupt:
        typer.echo("Interrupted. Run the same command again to resume.", err=True)
        # An ordinary exit would wait for the fits that are under way.
        os._exit(INTERRUPTED)


def _executor(show: Callable[[str, float], None], no_cache: bool) -> Executor:
    from evalspec.core.cache import Cache

    return Executor(show=show, cache=None if no_cache else Cache())


def _warn(messages: Iterable[str]) -> None:
    for message in messages:
        typer.echo(f"warning: {printable(message)}", err=True)


def _announce(folder: Path, pdf: bool, docx: bool, why_no_pdf: str | None) -> None:
    _warn(filter(None, [why_no_pdf]))
    others = ["report.pdf"] * (pdf and not why_no_pdf) + ["report.docx"] * docx
    typer.echo(f"Wrote {listing([str(folder / 'report.html'), *others])}")

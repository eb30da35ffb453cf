"""Whole runs, then every study beside its plain script: python -m benchmarks"""

import os
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

import evalspec
from benchmarks import features
from benchmarks.features import run_command, write_study
from benchmarks.measure import python, row, seconds
from benchmarks.studies import STUDIES, simulate

SHIPPED = Path(__file__).parent.parent / "specs/missense.yaml"


def timed(work, repeats=3):
    """The shortest time, and the largest peak of memory."""
    peaks = []
    return seconds(lambda: peaks.append(work()), repeats), max(peaks)


def show(job, ours, peer, theirs):
    time, peak = ours
    row(job, f"{time:.2f}", f"{peak:.1f}", peer, f"{theirs:.2f}", f"{time / theirs:.1f}×")


def importing(modules):
    return seconds(lambda: python("-c", f"import {modules}"), 3)


def whole_runs(folder):
    study = STUDIES["10 models"]
    write_study(folder, study, 1_000_000)
    million = timed(lambda: run_command(folder, "--no-pdf"))
    bare = seconds(lambda: python("-m", "benchmarks.plain", "ranking", folder / "table.csv"), 3)
    show("a million rows, 10 models", million, "bare estimates", bare)
    checked = timed(lambda: python("-m", "evalspec", "validate", folder / "spec.yaml")[1])
    show("`validate` on them", checked, "`import pandas`", importing("pandas"))
    size = (folder / "out/report.html").stat().st_size
    write_study(folder, study, 10_000_000)
    large = timed(lambda: run_command(folder, "--no-pdf"), 1)
    show("ten million rows", large, "a million", million[0])
    return size


def shortest(folder):
    simulate(1_000, 1).to_csv(folder / "table.csv", index=False)
    spec = {"data": {"path": "table.csv", "outcome": "label"}, "models": {"m": {"column": "m0"}}}
    (folder / "spec.yaml").write_text(yaml.safe_dump({"evalspec": 1} | spec))
    warm = timed(lambda: run_command(folder, "--no-pdf"))
    imports = importing("pandas, sklearn.metrics, matplotlib.pyplot")
    show("the shortest spec", warm, "importing pandas, scikit-learn and pyplot", imports)
    os.environ["NUMBA_CACHE_DIR"] = str(folder / "kernels")
    first = timed(lambda: run_command(folder, "--no-pdf"), 1)
    del os.environ["NUMBA_CACHE_DIR"]
    show("its first run, which compiles", first, "a later run", warm[0])


def rendering(folder):
    evalspec.run(SHIPPED, cache=False).write(folder / "shipped")
    imports = importing("matplotlib.pyplot, weasyprint")
    for job, options in (
        ("as HTML", ["--no-pdf"]),
        ("with the PDFs", []),
        ("with Word", ["--no-pdf", "--docx"]),
    ):
        arguments = "-m", "evalspec", "report", folder / "shipped", *options
        found = timed(lambda arguments=arguments: python(*arguments)[1])
        show(f"the shipped report, {job}", found, "importing pyplot and WeasyPrint", imports)


def on_two_cores():
    table, random = simulate(100_000), np.random.default_rng(0)
    letters = np.array(list("ACDEFGHIKLMNPQRSTVWY"))
    proteins = pd.DataFrame(
        {"protein": ["".join(random.choice(letters, 400)) for _ in range(4000)]}
    ).assign(label=table.label, m0=table.m0)
    homology = {"axes": {"family": {"kind": "homology", "column": "protein"}}}
    base = {"evalspec": 1, "data": {"outcome": "label"}, "models": {"m0": {"column": "m0"}}}

    def running(spec, data):
        return lambda jobs: evalspec.run(spec, data=data, cache=False, jobs=jobs)

    scores = table.filter(regex="^m")
    yield (
        "bootstrap",
        lambda jobs: evalspec.estimate(table.label, scores, method="bootstrap", jobs=jobs),
    )
    yield "homology search of 4,000 proteins", running(base | homology, proteins)
    for name in ("linear fits", "boosted fits"):
        spec = STUDIES[name].spec(table.columns)
        yield name, running(spec, table)
        yield f"{name}, 2,000 rows", running(spec, simulate(2_000))


def main(folder):
    row("job", "s", "GB", "beside", "s", "ratio")
    row(*["---"] * 6)
    size = whole_runs(folder)
    shortest(folder)
    rendering(folder)
    print(f"\nThe HTML at a million rows takes {size / 1e6:.2f} MB.\n")
    row("job", "one thread, s", "two, s", "gain")
    row(*["---"] * 4)
    for job, work in on_two_cores():
        one, two = (seconds(lambda work=work, jobs=jobs: work(jobs), 3) for jobs in (1, 2))
        row(job, f"{one:.2f}", f"{two:.2f}", f"{one / two:.2f}×")
    print()
    features.main(folder, [])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))

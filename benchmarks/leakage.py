"""What the checks that need no refit add to a whole run, and a long list of training ids.

python -m benchmarks.leakage
"""

import resource
import tempfile
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd
from scipy.special import expit

import evalspec
from benchmarks.measure import row
from evalspec import pipeline
from evalspec.analyses.auditing import audit_task

MODELS = [f"m{number}" for number in range(10)]


def share_of_checks(folder, n, axes):
    random = np.random.default_rng(0)
    risk = random.normal(-1, 1.5, n)
    table = pd.DataFrame({model: risk + random.normal(size=n) for model in MODELS}).round(5)
    table.assign(
        y=random.random(n) < expit(risk),
        gene=random.integers(n // 50, size=n),
        day=random.integers(3000, size=n),
    ).to_csv(folder / "table.csv", index=False)
    spec = {
        "evalspec": 1,
        "data": {"path": str(folder / "table.csv"), "outcome": "y"},
        "axes": axes,
        "models": {model: {"column": model} for model in MODELS},
        "comparisons": {"pairs": "all"},
    }
    spent = []

    def timed(*arguments):
        start = perf_counter()
        yield from audit_task(*arguments)
        spent.append(perf_counter() - start)

    pipeline.audit_task, best = timed, (np.inf, 0)
    for _ in range(3):
        start = perf_counter()
        evalspec.run(spec, cache=False).write(folder / "out", pdf=False)
        best = min(best, (perf_counter() - start - spent[-1], spent[-1]))
    row(f"{n:,}", ", ".join(axes), *(f"{s:.2f}" for s in best), f"{best[1] / best[0]:.0%}")


def long_list(folder, n_lines):
    with (folder / "ids.txt").open("w") as file:
        for first in range(0, n_lines, 1_000_000):
            file.write("".join(f"chr1-{k}-A-G\n" for k in range(first, first + 1_000_000)))
    position = np.arange(100_000) * (n_lines // 50_000)
    table = pd.DataFrame({"id": [f"1:{k}:A:G" for k in position], "y": np.arange(100_000) % 2})
    spec = {
        "evalspec": 1,
        "data": {"id": "id", "outcome": "y"},
        "models": {"m": {"column": "score", "trained_on": str(folder / "ids.txt")}},
    }
    start = perf_counter()
    found = evalspec.run(spec, data=table.assign(score=position)).findings
    seen = found.query("check == 'training_overlap'").n.item()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"{n_lines:,} ids: {seen:,.0f} rows seen, {perf_counter() - start:.0f} s, {peak:.2f} GB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        long_list(Path(name), 50_000_000)
        row("rows", "axes", "the rest, s", "checks, s", "added")
        row(*["---"] * 5)
        genes = {"gene": {"column": "gene"}}
        share_of_checks(Path(name), 1_000_000, genes)
        share_of_checks(Path(name), 1_000_000, genes | {"day": {"kind": "time", "column": "day"}})

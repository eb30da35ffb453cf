"""Loads simulated tables, beside pandas on the same files.

To read is to find the header, take the checksum and parse the columns that are used. To prepare is
also to sort by id, look for repeats, and code the outcome and the groups. pandas only parses.
"""

import bz2
import gzip
import lzma
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import row
from evalspec.core.errors import EvalspecError
from evalspec.data.dataset import load_dataset
from evalspec.data.numbers import read_numbers
from evalspec.data.provenance import DataProvenance
from evalspec.data.sources import open_sources, read_table
from evalspec.data.tables import open_table
from evalspec.spec.data import Data
from evalspec.spec.files import FileKeys

SCORES = ["a", "b", "c"]
USED = ["id", "gene", "label", *SCORES]


def simulated(n, n_unused=0):
    random = np.random.default_rng(0)
    table = {
        "id": [f"v{number}" for number in random.permutation(n)],
        "gene": [f"G{number}" for number in random.integers(20_000, size=n)],
        "label": random.integers(2, size=n),
    }
    names = [*SCORES, *(f"unused_{number}" for number in range(n_unused))]
    return pd.DataFrame(table | {name: random.random(n).round(6) for name in names})


def read(path):
    table = open_table(path.parent, path.name, FileKeys(), USED, ())
    cells = read_table(table, map(table.header.index, USED), (), DataProvenance())
    for name in ("label", *SCORES):
        read_numbers(cells[table.header.index(name)])


def prepare(path):
    data = Data.model_validate({"path": path.name, "id": "id", "outcome": "label"})
    dataset = load_dataset(open_sources(data, path.parent, USED, None), USED, {})
    dataset.cells("gene").categories()
    for name in SCORES:
        read_numbers(dataset.cells(name))


def cpu_seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def compare(title, path, peer):
    runs = [[cpu_seconds(partial(way, path)) for way in (peer, read, prepare)] for _ in range(5)]
    theirs, *ours = np.min(runs, axis=0)
    row(title, f"{theirs:.2f}", *(f"{own:.2f} ({own / theirs:.1f}×)" for own in ours))


def main(folder):
    row("table", "pandas, CPU s", "read", "prepared")
    row(*["---"] * 4)
    table = simulated(1_000_000)
    table.to_csv(path := folder / "long.csv", index=False)
    compare("CSV, 1,000,000 rows", path, pd.read_csv)
    table.assign(a=table.a.where(table.a > 0.1)).to_csv(path, index=False, na_rep="NA")
    compare("the same, with missing scores", path, pd.read_csv)
    table.to_json(path := folder / "long.jsonl", orient="records", lines=True)
    compare("JSON Lines, 1,000,000 rows", path, partial(pd.read_json, lines=True))
    table[:100_000].to_excel(path := folder / "long.xlsx", index=False)
    compare("xlsx, 100,000 rows", path, partial(pd.read_excel, engine="calamine"))
    simulated(50_000, 294).to_csv(path := folder / "wide.csv", index=False)
    compare("CSV, 50,000 rows, 6 of 300 columns", path, pd.read_csv)
    compare("the same, with pandas told the columns", path, partial(pd.read_csv, usecols=USED))


def refusals(folder):
    """Each file would unpack to 5 GB."""
    for ending, pack in (".gz", gzip), (".bz2", bz2), (".xz", lzma):
        rows = pack.compress(b"v1,G1,1,0,0,0\n" * 70_000)
        header = pack.compress(",".join(USED).encode() + b"\n")
        (path := folder / f"swelling.csv{ending}").write_bytes(header + rows * 5000)
        start = time.process_time()
        try:
            read(path)
        except EvalspecError:
            print(f"{path.name} is refused in {time.process_time() - start:.2f} CPU s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
        refusals(Path(scratch))

"""A table of finished runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from evalspec.core.arrays import Floats, Ints, members
from evalspec.core.errors import Key, Problems, error
from evalspec.core.prose import count
from evalspec.data.cells import Cells, natural_order
from evalspec.data.names import matching
from evalspec.data.numbers import parse_numbers, read_numbers
from evalspec.data.provenance import DataProvenance
from evalspec.data.sources import read_table, require_column
from evalspec.data.tables import Table, open_table
from evalspec.results.experiments import Setting
from evalspec.spec.experiments import Benchmark, TableExperiment

MAX_RUNS = 1_000_000
# The first column, where it names the models. It often has no name of its own.
ROW_NAMES = ""


@dataclass(frozen=True)
class Levels:
    names: list[str]
    codes: Ints


@dataclass(frozen=True)
class RunTable:
    key: Key
    cells: dict[str, Cells]
    # The columns of results: one, or in a wide benchmark one for each model.
    results: dict[str, Floats]
    warnings: list[str]

    @property
    def response(self) -> Floats:
        return next(iter(self.results.values()))

    def warn(self, message: str) -> None:
        self.warnings.append(f"Experiment {self.key[-1]}: {message}")

    def take(self, rows: Ints) -> "RunTable":
        cells = {name: column.take(rows) for name, column in self.cells.items()}
        return RunTable(
            self.key, cells, {n: v[rows] for n, v in self.results.items()}, self.warnings
        )

    def levels(self, column: str, blank: str | None = None, as_text: bool = False) -> Levels:
        """In any letter case, and numbers in their order. "none" is a level, and not missing."""
        cells = self.cells[column]
        found, numbers = cells.categories(), parse_numbers(cells)[0] * (np.nan if as_text else 1)
        if (empty := found.among([""])[found.codes]).any() and blank is None:
            raise cells.refuse(empty, "is empty in a run that has a result", "Fill it in.")
        value_of = dict(zip(found.codes.tolist(), numbers.tolist(), strict=True))
        keys = {
            code: (True, natural_order(found.values[code].casefold()))
            if np.isnan(x)
            else (False, x)
            for code, x in value_of.items()
        }
        place = {key: number for number, key in enumerate(sorted(set(keys.values())))}
        codes, names = np.zeros(len(found.values), np.intp), [""] * len(place)
        for code, key in keys.items():
            codes[code] = place[key]
            names[place[key]] = max(names[place[key]], found.values[code] or blank or "")
        return Levels(names, codes[found.codes])


def open_runs(spec: TableExperiment, folder: Path, key: Key) -> tuple[Table, dict[str, int]]:
    """The table, and the position of each column that is used. No row is read."""
    table, problems = (
        open_table(folder, spec.path, spec, list(spec.used_columns.values()), key),
        Problems(),
    )
    positions, uses = dict[str, int](), dict[int, Key]()
    for at, name in spec.used_columns.items():
        with problems.gather():
            positions[name] = require_column(name, table, (*key, *at))
            if uses.setdefault(positions[name], at)[0] != at[0] and not isinstance(spec, Benchmark):
                message = f"this column is also the `{uses[positions[name]][0]}`. Name it once."
                raise error(message, (*key, *at))
    if isinstance(spec, Benchmark) and not spec.response:
        if not (spec.task or spec.model):
            positions[ROW_NAMES], uses[0] = 0, ("model",)
        field, patterns = spec.result_columns
        for index, pattern in enumerate(patterns or ["*"]):
            with problems.gather():
                exact = patterns and pattern in table.header
                names = [pattern] if exact else matching(pattern, table.header) or [pattern]
                for name in filter(str.strip, names):
                    position = require_column(name, table, (*key, field, index))
                    positions |= {name: position} if position not in uses else {}
    problems.raise_any()
    return table, positions


def read_runs(
    spec: TableExperiment, folder: Path, key: Key, provenance: DataProvenance
) -> RunTable:
    table, positions = open_runs(spec, folder, key)
    read = read_table(table, positions.values(), key, provenance)
    cells = {name: read[position] for name, position in positions.items()}
    names = (
        [spec.response]
        if spec.response
        else [n for n in cells if n not in (ROW_NAMES, *spec.used_columns.values())]
    )
    results = {name: read_numbers(cells[name]) for name in names}
    finished = np.any([~np.isnan(values) for values in results.values()], axis=0)
    if not finished.any():
        raise error("no run has a result. Fill in the table, or check the columns.", key)
    if len(finished) > MAX_RUNS:
        raise error(f"this has over {MAX_RUNS:,} runs. Average some first.", (*key, "path"))
    if lost := int(np.sum(~finished)):
        provenance.warnings.append(
            f"{count(lost, 'run')} of {len(finished):,} in {spec.path} had no result, and "
            "were left out. If runs failed for a reason, the rest are a biased sample."
        )
    return RunTable(key, cells, results, provenance.warnings).take(np.flatnonzero(finished))


def combined(columns: Sequence[Ints]) -> Ints:
    """One code for each combination, in their order."""
    return np.unique(np.column_stack(columns), axis=0, return_inverse=True)[1].ravel()


def one_per_seed(
    runs: RunTable, columns: Sequence[Ints], seed: str | None
) -> tuple[RunTable, Ints]:
    """Copies of one setting and seed are no fresh evidence. Also gives the rows that are kept."""
    if not seed:
        return runs, np.arange(len(runs.response))
    same = combined([*columns, runs.levels(seed).codes])
    kept = np.unique(same, return_index=True)[1]
    if copies := len(same) - len(kept):
        sizes, differ = np.bincount(same), runs.response != runs.response[kept][same]
        if differ.any() and sizes.min() != sizes.max():
            remedy = "Keep one row for each run, such as its last epoch, or name all that varies."
            raise runs.cells[seed].refuse(
                differ, "repeats with its setting and another result", remedy
            )
        runs.warn(
            f"{count(copies, 'row')} repeat a setting and seed, and were averaged. That is right "
            "for folds, and wrong for epochs or different metrics."
        )
    merged = runs.take(kept)
    merged.response[:] = np.bincount(same, runs.response) / np.bincount(same)
    return merged, kept


def settings_of(factors: Sequence[Levels], response: Floats) -> list[Setting]:
    return [
        Setting(
            levels=[factor.names[factor.codes[rows[0]]] for factor in factors],
            mean=float(response[rows].mean()),
            sd=float(response[rows].std(ddof=1)) if len(rows) > 1 else None,
            n=len(rows),
        )
        for rows in members(combined([factor.codes for factor in factors]))
    ]

"""What `evalspec design` and `evalspec power` do and say."""

import csv
import json
from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil
from pathlib import Path

from evalspec.analyses.experiments.design import LONGEST_WORD, Design
from evalspec.analyses.experiments.effects import figure
from evalspec.analyses.experiments.power import (
    LARGEST_D,
    Goal,
    d_for_size,
    gain_for_rows,
    rows_for_auroc,
    size_for_d,
)
from evalspec.core.prose import count
from evalspec.results.folder import new_file

_ROMAN = {3: "III", 4: "IV", 5: "V", 6: "VI", 7: "VII", 8: "VIII", LONGEST_WORD + 1: "IX or more"}
_PAIRED_D = "where d is the mean of the differences over their SD."
_UNPAIRED_D = "where d is the difference in means over the SD within one."


def write_sheet(design: Design, path: Path, n_seeds: int, seed: int) -> Iterator[str]:
    sheet = design.sheet(n_seeds, seed)
    with new_file(path) as file:
        csv.writer(file).writerows(sheet)
    kind = f"resolution {_ROMAN[design.resolution]}" if design.resolution else "a full factorial"
    settings = count(2**design.n_base, "setting")
    yield f"Wrote {path}: {settings} ({kind}) with {count(n_seeds, 'seed')}."
    aliases = [f"  {' = '.join(names)}" for names in design.aliases()]
    yield "Aliases:" if aliases else "No main effect or interaction of two is aliased with another."
    yield from aliases
    if n_seeds == 1:
        yield "With one seed, effects may have no confidence intervals. Consider --seeds 3."
    yield "Do the runs in order, fill in `response`, and run this spec:\n"
    yield "evalspec: 1\nexperiments:\n  ablation:\n    kind: factorial"
    yield f"    path: {json.dumps(str(path))}\n    response: response\n    seed: seed"
    yield f"    factors: {json.dumps(list(design.factors), ensure_ascii=False)}"
    yield from ["    blocks: [block]"] * bool(design.block_columns)


def d_lines(d: float, goal: Goal) -> Iterator[str]:
    pairs, each = (ceil(size_for_d(d, goal, paired)) for paired in (True, False))
    yield f"Paired: {count(pairs, 'pair')}, {_PAIRED_D}"
    yield f"Two samples: {each:,} in each, {_UNPAIRED_D}"


def detectable_d_lines(n: int, goal: Goal) -> Iterator[str]:
    found = (d_for_size(n, goal, paired) for paired in (True, False))
    pairs, each = (f"over {LARGEST_D}" if d is None else figure(d) for d in found)
    yield f"Paired: a d of {pairs} with {count(n, 'pair')}, {_PAIRED_D}"
    yield f"Two samples: a d of {each} with {n:,} in each, {_UNPAIRED_D}"


@dataclass(frozen=True)
class AssumedAuroc:
    auroc: float
    prevalence: float
    correlation: float
    group_size: float
    icc: float

    @property
    def design_effect(self) -> float:
        return 1 + (self.group_size - 1) * self.icc

    def size_lines(self, difference: float, goal: Goal) -> Iterator[str]:
        rows = rows_for_auroc(self.auroc, difference, self.prevalence, self.correlation, goal)
        return self._lines("", rows * self.design_effect)

    def difference_lines(self, rows: int, goal: Goal) -> Iterator[str]:
        independent = rows / self.design_effect
        gain = gain_for_rows(self.auroc, independent, self.prevalence, self.correlation, goal)
        found = "No gain is large enough" if gain is None else f"A gain of {figure(gain)}"
        return self._lines(f"{found}, for ", rows)

    def _lines(self, opening: str, rows: float) -> Iterator[str]:
        groups = f", in {count(ceil(rows / self.group_size), 'group')}" * (self.group_size > 1)
        positives = count(ceil(round(rows * self.prevalence, 6)), "positive")
        yield f"{opening}{count(ceil(rows), 'row')} with {positives}{groups}."
        if rows * min(self.prevalence, 1 - self.prevalence) < 100:
            yield "With under 100 rows of a class, this is rough."
        yield (
            "This takes the scores to be normal within each class, with a correlation of "
            f"{self.correlation:g} between the models. A pilot (--pilot) assumes less."
        )

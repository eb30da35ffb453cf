"""What `evalspec design` and `evalspec power` do and say."""

import csv
import json
from collections.abc import Iterator
from math import ceil
from pathlib import Path

from evalspec.errors import Place, error
from evalspec.experiments.design import LONGEST_WORD, Design
from evalspec.experiments.power import Goal, rows_for_auroc, size_for_d
from evalspec.prose import count

_ROMAN = {3: "III", 4: "IV", 5: "V", 6: "VI", 7: "VII", 8: "VIII", LONGEST_WORD + 1: "IX or more"}


def write_sheet(design: Design, path: Path, n_seeds: int, seed: int) -> Iterator[str]:
    sheet = design.sheet(n_seeds, seed)
    try:
        # A sheet that exists may hold results.
        with path.open("x", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(sheet)
    except OSError as cause:
        message = f"cannot write a new file here ({cause.strerror}). Choose another with -o."
        raise error(message, place=Place(str(path))) from None
    kind = f"resolution {_ROMAN[design.resolution]}" if design.resolution else "a full factorial"
    settings = count(2**design.n_base, "setting")
    yield f"Wrote {path}: {settings} ({kind}) with {count(n_seeds, 'seed')}."
    aliases = [f"  {' = '.join(names)}" for names in design.aliases()]
    yield "Aliases:" if aliases else "No main effect or interaction of two is aliased with another."
    yield from aliases
    if n_seeds == 1:
        yield "With one seed, effects may have no intervals. Consider --seeds 3."
    yield "Do the runs in order, fill in `response`, and run this spec:\n"
    yield "evalspec: 1\nexperiments:\n  ablation:\n    kind: factorial"
    yield f"    path: {json.dumps(str(path))}\n    response: response\n    seed: seed"
    yield f"    factors: {json.dumps(list(design.factors), ensure_ascii=False)}"
    yield from ["    blocks: [block]"] * bool(design.block_columns)


def d_lines(d: float, goal: Goal) -> Iterator[str]:
    pairs, each = (ceil(size_for_d(d, goal, paired)) for paired in (True, False))
    yield f"Paired: {count(pairs, 'pair')}, where d is the mean of the differences over their SD."
    yield f"Two samples: {each:,} in each, where d is the gap in means over the SD within one."


def auroc_lines(
    auroc: float,
    difference: float,
    prevalence: float,
    correlation: float,
    group_size: float,
    icc: float,
    goal: Goal,
) -> Iterator[str]:
    rows = rows_for_auroc(auroc, difference, prevalence, correlation, goal)
    rows *= 1 + (group_size - 1) * icc
    groups = f", in {count(ceil(rows / group_size), 'group')}" * (group_size > 1)
    yield f"{count(ceil(rows), 'row')} with {count(ceil(rows * prevalence), 'positive')}{groups}."
    if rows * min(prevalence, 1 - prevalence) < 100:
        yield "With under 100 rows of a class, this is rough."
    yield (
        "This takes the scores to be normal within each class, with a correlation of "
        f"{correlation:g} between the models. A pilot (--pilot) assumes less."
    )

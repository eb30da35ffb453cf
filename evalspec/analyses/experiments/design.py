"""Full and fractional factorial designs. A column is a set of base factors, as bits."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from evalspec.core.arrays import Ints
from evalspec.core.errors import error
from evalspec.core.prose import quote
from evalspec.spec.experiments import MAX_FACTORS

MAX_BASE_FACTORS = 12
LONGEST_WORD = 8
OWN_COLUMNS = ("run", "block", "seed", "response")


@dataclass(frozen=True)
class Design:
    factors: Sequence[str]
    n_base: int
    columns: Sequence[int]
    # None for a full factorial.
    resolution: int | None
    block_columns: Sequence[int]

    def aliases(self) -> Iterator[list[str]]:
        """The sets of main effects, interactions of two, and blocks that share a column."""
        named = defaultdict(list)
        for size in (1, 2):
            for chosen in combinations(range(len(self.factors)), size):
                column = int(np.bitwise_xor.reduce([self.columns[k] for k in chosen]))
                named[column].append(":".join(self.factors[k] for k in chosen))
        for column in _span(self.block_columns)[1:]:
            named[column].append("block")
        return (names for names in named.values() if len(names) > 1)

    def sheet(self, n_seeds: int, seed: int) -> list[list[object]]:
        """Block by block, and in a random order within each."""
        setting = np.tile(np.arange(2**self.n_base), n_seeds)
        seeds = np.arange(len(setting)) >> self.n_base
        block = 0 * setting
        for column in self.block_columns:
            block = 2 * block + _levels(setting, column)
        order = np.lexsort((np.random.default_rng(seed).random(len(setting)), block))
        columns = {"block": block + 1} if self.block_columns else {}
        columns |= {"seed": seeds}
        columns |= {n: _levels(setting, c) for n, c in zip(self.factors, self.columns, strict=True)}
        rows = np.column_stack(list(columns.values()))[order].tolist()
        return [["run", *columns, "response"], *([k + 1, *row, ""] for k, row in enumerate(rows))]


def make_design(
    factors: Sequence[str], runs: int | None = None, resolution: int | None = None, blocks: int = 1
) -> Design:
    _check(factors, blocks)
    n = len(factors)
    sizes = range(n.bit_length(), min(n, MAX_BASE_FACTORS) + 1)
    if runs and runs < 2 ** sizes[0]:
        raise error(f"{n} factors need at least {2 ** sizes[0]} runs. Raise --runs.")
    if runs:
        sizes = range(sizes[0], min(runs.bit_length() - 1, sizes[-1]) + 1)
    for n_base in sizes if resolution else sizes[-1:]:
        columns, words = min(
            (_greedy(n, n_base, rule) for rule in ("fewest", "odd", "first")), key=lambda d: d[1]
        )
        reached = next((k for k, number in enumerate(words) if number), LONGEST_WORD + 1)
        if n_base == n or reached >= (resolution or (3 if runs else np.inf)):
            block_columns = _blocks(columns, n_base, blocks)
            return Design(factors, n_base, columns, None if n_base == n else reached, block_columns)
    raise error(
        f"no such design of {n} factors was found in {2 ** sizes[-1]:,} runs. "
        + ("Raise --runs, or lower --resolution." if resolution else "Give --runs or --resolution.")
    )


def _check(factors: Sequence[str], blocks: int) -> None:
    taken = set(OWN_COLUMNS)
    for name in factors:
        if not re.fullmatch(r"\w[\w.+-]*", name) or name.casefold() in taken:
            raise error(
                f"{quote(name)} cannot name a factor. Use letters, digits and _, a new name for "
                f"each, and none of {', '.join(OWN_COLUMNS)}."
            )
        taken.add(name.casefold())
    if not 1 <= len(factors) <= MAX_FACTORS:
        raise error(f"a design has 1 to {MAX_FACTORS} factors. Name them, such as: pretrained lora")
    if blocks.bit_count() != 1:
        raise error("the number of blocks must be 1, 2, 4, 8 or a higher power of two.")


def _greedy(n_factors: int, n_base: int, rule: str) -> tuple[list[int], list[int]]:
    """The columns, and how many words of each length they make. Short words are aliases.

    Adding the column with the fewest short words can lead to a dead end, so there are three rules.
    """
    masks, columns, words = np.arange(2**n_base), list[int](), np.zeros(LONGEST_WORD + 1, np.int64)
    # How many sets of k columns multiply to each column.
    products = np.zeros((LONGEST_WORD, len(masks)), np.int64)
    products[0, 0] = 1
    while len(columns) < n_factors:
        even = np.bitwise_count(masks) % 2 == 0
        by_rule = {
            "fewest": products,
            "odd": np.vstack([products[:2], even, products[2:]]),
            "first": 1 * (products[:5] > 0),
        }
        keys = by_rule[rule]
        column = 2 ** len(columns) if len(columns) < n_base else int(np.lexsort(keys[::-1])[0])
        words[1:] += products[:, column]
        products[1:] += products[:-1, masks ^ column]
        columns.append(column)
    return columns, words.tolist()


def _blocks(columns: Sequence[int], n_base: int, blocks: int) -> list[int]:
    """Columns whose products hold no main effect, and as few interactions of two as are found."""
    cost = np.bincount(np.array([a ^ b for a, b in combinations(columns, 2)], int), None, 2**n_base)
    cost = np.where(np.isin(np.arange(len(cost)), [0, *columns]), np.inf, cost)
    best: tuple[float, list[int]] = (np.inf if blocks > 1 else 0, [])
    for start in np.argsort(cost, kind="stable")[:64].tolist() if blocks > 1 else ():
        chosen = [start]
        while 2 ** len(chosen) < min(blocks, len(cost)):
            added = sum(cost[np.arange(len(cost)) ^ column] for column in _span(chosen))
            chosen.append(int(np.argmin(added)))
        best = min(best, (float(cost[_span(chosen)[1:]].sum()), chosen))
    if best[0] == np.inf:
        raise error(f"{blocks} blocks would hide a main effect. Use fewer blocks, or more runs.")
    return best[1]


def _span(columns: Sequence[int]) -> list[int]:
    found = [0]
    for column in columns:
        found += [column ^ other for other in found]
    return found


def _levels(setting: Ints, column: int) -> Ints:
    """1 where the product of the base factors' signs is positive, and else 0."""
    levels: Ints = 1 - np.bitwise_count(~setting & column).astype(np.int64) % 2
    return levels

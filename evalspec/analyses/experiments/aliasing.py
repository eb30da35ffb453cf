"""Which terms a set of runs can tell apart."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from evalspec.core.arrays import Floats

_ZERO = 1e-7


@dataclass
class Term:
    name: str
    order: int
    # Its −1 or +1 in each run, less what the mean and the blocks explain.
    column: Floats
    # It has a column in the model. Its coefficient may still mean nothing: see `why_not_estimable`.
    fitted: bool = False
    aliases: list[str] = field(default_factory=list)
    why_not_estimable: str | None = None


def find_terms(names: Sequence[str], signs: Floats, order: int, nuisance: Floats) -> list[Term]:
    """Lower orders first. `nuisance` is an orthonormal basis of the mean and the blocks."""
    terms: list[Term] = []
    basis, fitted = np.empty((len(signs), 0)), list[Term]()
    for size in range(1, order + 1):
        for chosen in combinations(range(len(names)), size):
            raw = signs[:, chosen].prod(axis=1)
            term = Term(
                ":".join(names[k] for k in chosen), size, raw - nuisance @ (nuisance.T @ raw)
            )
            rest = term.column - basis @ (basis.T @ term.column)
            if (length := np.linalg.norm(rest)) > _ZERO:
                basis, term.fitted = np.column_stack([basis, rest / length]), True
                fitted.append(term)
            elif np.linalg.norm(term.column) > _ZERO:
                if _absorb(term, fitted):
                    continue
            elif np.ptp(raw):
                term.why_not_estimable = "It is confounded with the blocks or seeds."
            else:
                term.why_not_estimable = "It is aliased with the mean: it is the same in every run."
            terms.append(term)
    return terms


def _absorb(term: Term, fitted: list[Term]) -> bool:
    """Notes a term on those that it is a sum of. True if it is just one of them."""
    columns = np.column_stack([other.column for other in fitted])
    weights = np.linalg.lstsq(columns, term.column)[0]
    parts = [(other, w) for other, w in zip(fitted, weights, strict=True) if abs(w) > _ZERO]
    for other, weight in parts:
        other.aliases.append(f"{'−' * bool(weight < 0)}{term.name}")
        if other.order == term.order and len(parts) == 1:
            other.name += f" {'−' if weight < 0 else '+'} {term.name}"
        elif other.order == term.order:
            other.why_not_estimable = "The runs cannot separate it from its aliases."
    term.why_not_estimable = (
        "The runs cannot separate it from other terms, which assume it to be 0."
    )
    return len(parts) == 1

"""Adjusts the p-values of the declared family."""

from collections.abc import Sequence

from evalspec.results.records import Comparison

_STATSMODELS_NAMES = {"holm": "holm", "bonferroni": "bonferroni", "bh": "fdr_bh", "by": "fdr_by"}


def adjust(p_values: Sequence[float], method: str) -> list[float]:
    if method == "none" or len(p_values) < 2:
        return list(p_values)
    from statsmodels.stats.multitest import multipletests  # slow to import

    return [float(p) for p in multipletests(p_values, method=_STATSMODELS_NAMES[method])[1]]


def adjust_family(comparisons: Sequence[Comparison], method: str, alpha: float) -> list[Comparison]:
    """A declared test that could not be made still counts, as p = 1: the data chose no family."""
    family = [index for index, found in enumerate(comparisons) if found.in_family]
    raw = [comparisons[index].p for index in family]
    adjusted = adjust([1.0 if p is None else p for p in raw], method)
    updated = list(comparisons)
    for index, p, p_adjusted in zip(family, raw, adjusted, strict=True):
        if p is not None:
            verdict = {"p_adjusted": p_adjusted, "significant": p_adjusted <= alpha}
            updated[index] = updated[index].model_copy(update=verdict)
    return updated

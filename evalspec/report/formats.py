"""Numbers as a reader should see them."""

from collections.abc import Iterable, Sequence
from math import floor, inf, log10

from evalspec.metrics.registry import built_in
from evalspec.results.experiments import Effect
from evalspec.results.records import (
    Average,
    Comparison,
    Estimate,
    SplitDifference,
    SubgroupDifference,
)

Valued = Estimate | Comparison | SubgroupDifference | SplitDifference | Average | Effect
NOTHING = "–"
ROLES = {
    "Training": "n_train",
    "Validation": "n_validation",
    "Test": "n_test",
    "Excluded": "n_dropped",
}
CORRECTIONS = {
    "holm": "Holm's method",
    "bonferroni": "Bonferroni's method",
    "bh": "the Benjamini–Hochberg method",
    "by": "the Benjamini–Yekutieli method",
}


def centre(record: Valued) -> float | None:
    return record.value if isinstance(record, Estimate | Average | Effect) else record.difference


def decimals(record: Valued) -> int:
    """Three, or three digits on the outcome's scale; more only where three would mislead."""
    size = max(abs(part or 0) for part in (centre(record), record.low, record.high))
    metric = None if isinstance(record, Effect) else built_in(record.metric)
    # The scale of an effect, or of a plug-in metric, is not known.
    in_outcome_units = (
        metric.in_outcome_units if metric else isinstance(record, Effect) or size < 0.1
    )
    places = 2 - floor(log10(size)) if size and (in_outcome_units or size >= 10) else 3
    if record.low is not None and record.high is not None and record.high > record.low:
        # The limits must differ, and one near zero must show on which side of it it lies.
        sizes = [(record.high - record.low) / 2]
        if record.low > 0 or record.high < 0:
            sizes.append(2 * min(abs(record.low), abs(record.high)))
        places = max(places, min(-floor(log10(min(sizes))), places + 2))
    return max(places, 0)


def number(value: float | None, places: int = 3, signed: bool = False) -> str:
    if value is None:
        return NOTHING
    extreme = places > 8 or abs(value) >= 1e9
    digits = f"{abs(value):.2e}" if extreme else f"{abs(value):,.{places}f}"
    sign = "−" if value < 0 else "+" if signed else ""
    return digits if not digits.strip("0.,e+") else sign + digits


def point(record: Valued) -> str:
    return number(
        centre(record), decimals(record), signed=not isinstance(record, Estimate | Average)
    )


def between(ends: Iterable[float | None], places: int = 3) -> str:
    return " to ".join(number(end, places) for end in ends if end is not None)


def limits(record: Valued) -> str:
    return "" if record.low is None else between((record.low, record.high), decimals(record))


def with_limits(record: Valued) -> str:
    return f"{point(record)} ({limits(record)})" if limits(record) else point(record)


def p_value(p: float | None, alpha: float = 0.05) -> str:
    """With enough digits to show on which side of `alpha` it lies."""
    if p is None:
        return NOTHING
    if p < 1e-4:
        return "<0.0001"
    texts = (f"{p:#.{digits}g}" for digits in range(2, 17))
    return next((t for t in texts if (float(t) <= alpha) == (p <= alpha)), repr(p))


def percent(proportion: float) -> str:
    """Never 0% or 100% for a proportion that is neither."""
    if 0 < proportion < 0.0005:
        return "<0.1%"
    return ">99.9%" if 0.9995 <= proportion < 1 else f"{proportion:.1%}"


def span(sizes: Sequence[int]) -> str:
    return " to ".join(dict.fromkeys(f"{size:,}" for size in (min(sizes), max(sizes))))


def places_for(size: float, of_zero: int = 0) -> int:
    """For three significant digits, or all those before the decimal point."""
    return max(2 - floor(log10(abs(size))), 0) if size else of_zero


def significant(value: float) -> str:
    return number(value, places_for(value))


def thresholds(values: Iterable[float]) -> str:
    # Records hold an infinite score as 1e101, since JSON has no infinity.
    ordered = sorted(value * inf if abs(value) > 1e100 else value for value in values)
    shown = (f"{value:.4g}".replace("inf", "infinity") for value in ordered[:1] + ordered[-1:])
    ends = dict.fromkeys(text.replace("-", "−") for text in shown)
    return " to ".join(ends) or NOTHING


def level(proportion: float) -> str:
    return f"{100 * proportion:g}%"

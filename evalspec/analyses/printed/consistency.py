"""Whether one model's printed values can all be right, in words."""

from collections.abc import Iterator, Mapping
from math import sqrt
from typing import NamedTuple

from scipy.special import stdtrit

from evalspec.analyses.printed.matrices import CHECKED, find_matrix
from evalspec.analyses.printed.readings import checked_values, readings
from evalspec.core.prose import in_sentence, listing, the
from evalspec.metrics.metric import PROPORTION
from evalspec.metrics.registry import built_in
from evalspec.spec.claims import Reported
from evalspec.spec.printed import Printed, printed_parts


class Point(NamedTuple):
    detail: str
    question: str = ""
    contradicts: bool = False


def named(model: str) -> str:
    return f"“{model}”"


def metric_words(name: str) -> str:
    metric = built_in(name)
    return in_sentence(metric.label) if metric and metric.name == name else name


def consistency(claim: Reported, model: str, values: Mapping[str, Printed]) -> Iterator[Point]:
    if not (rounded := checked_values(claim, values)):
        return
    shown = listing(f"{metric_words(name)} {claim.values[model][name]}" for name in rounded)
    about = f"For {named(model)}, {shown}"
    truncated = {name: value.or_truncated for name, value in rounded.items()}
    undecided, tried = False, []
    for reading in readings(claim, rounded):
        # The wider limits include the narrower, so most readings are ruled out by one search.
        found = reading.test(truncated)
        undecided |= found == "undecided"
        tried.append(reading.words)
        if found in ("none", "undecided"):
            continue
        exact = reading.test(rounded)
        words = assumed = reading.words + reading.details
        if isinstance(matrix := found if exact == "none" else exact, tuple):
            words += f" (for example {matrix[0]:,} true positives and {matrix[1]:,} true negatives)"
        words += ", if they were truncated or rounded twice" * (exact == "none")
        question = f"Are the values of {named(model)} {assumed}?" * (not reading.as_stated)
        verb = "are" if len(rounded) > 1 else "is"
        yield Point(f"{about} {verb} consistent with {words}.", question)
        return
    if undecided:
        yield Point(f"{about} could not be checked, because the search did not finish.")
        return
    source = "confusion matrices" if claim.class_sizes else "predictions"
    yield Point(
        f"{about} cannot all be right, whether rounded or truncated. These readings were tried: "
        f"{'; '.join(dict.fromkeys(tried))}.{_other_class(claim, truncated)} The values may come "
        "from different data, thresholds or runs.",
        f"Please give the {source} behind the values of {named(model)}: {shown}.",
        contradicts=True,
    )


def _other_class(claim: Reported, values: Mapping[str, Printed]) -> str:
    sizes = claim.class_sizes
    if len(sizes) == 2 and isinstance(find_matrix(values, sizes[1], sizes[0]), tuple):
        return " They would fit if the other class had been taken as the positive one."
    return ""


def spreads(claim: Reported, model: str, texts: Mapping[str, str]) -> Iterator[Point]:
    """Intervals and ± values that no data could give."""
    for name, text in texts.items():
        parts, about = (
            printed_parts(text),
            f"For {named(model)}, {the(metric_words(name))} of {text}",
        )
        value, ask = (
            parts["value"].or_truncated,
            f"Please check {the(metric_words(name))} of {named(model)}.",
        )
        if "low" in parts:
            low, high = sorted(parts[end].value for end in ("low", "high"))
            # Rounding keeps their order, unless one has fewer digits than another.
            digit = 0.99 * max(part.high - part.low for part in parts.values())
            if not low - digit < value.value < high + digit:
                yield Point(f"{about} lies outside its own interval.", ask, contradicts=True)
        if "plus_minus" in parts and name in CHECKED and CHECKED[name].range == PROPORTION:
            k = claim.folds if isinstance(claim.folds, int) and claim.folds > 1 else 5
            # The largest standard deviation of k values between 0 and 1, or half-width from it.
            nearest = min(max(0.5, value.low), value.high)
            widest = sqrt(max(nearest * (1 - nearest), 0) * k / (k - 1))
            if parts["plus_minus"].low > widest * max(1, stdtrit(k - 1, 0.975) / sqrt(k)):
                detail = f"{about} has a wider spread than values between 0 and 1 can have."
                yield Point(detail, ask, contradicts=True)

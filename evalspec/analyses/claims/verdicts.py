"""From intervals to a verdict."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import floor, inf, log10
from typing import Any

from evalspec.analyses.experiments.effects import figure
from evalspec.core.messages import Message
from evalspec.results.claims import Verdict
from evalspec.results.records import Comparison, Estimate, SplitDifference, SubgroupDifference
from evalspec.spec.claims import Across, Calibrated, OfPair, OfValue, Testable
from evalspec.spec.printed import Printed, estimate_text, printed_parts


@dataclass(frozen=True)
class Measured:
    what: str
    value: float | None
    low: float | None = None
    high: float | None = None
    note: str | None = None

    @classmethod
    def of(
        cls, what: str, record: Estimate | Comparison | SplitDifference | SubgroupDifference
    ) -> "Measured":
        value = record.value if isinstance(record, Estimate) else record.difference
        return cls(what, value, record.low, record.high, getattr(record, "note", None))

    def described(self) -> Message:
        if self.value is None:
            return Message(f"{self.what} could not be estimated.", self.note)
        if self.low is None:
            note = self.note or "No confidence interval could be calculated."
            return Message(f"{self.what} is {figure(self.value)}.", note)
        value, low, high = self._figures()
        return Message(f"{self.what} is {value} ({low} to {high}).", self.note)

    def _figures(self) -> list[str]:
        """The value and its limits, with the same number of decimals."""
        value, low, high = numbers = self.value or 0, self.low or 0, self.high or 0
        size = max(map(abs, numbers))
        if not (size < 10 and high > low):
            return [*map(figure, numbers)]
        # The limits must differ, and must show on which side of 0 they lie.
        smallest = min(filter(None, ((high - low) / 2, abs(low), abs(high))))
        places = max(3, -floor(log10(smallest)))
        return [f"{round(x, places) + 0:.{places}f}".replace("-", "−") for x in (value, low, high)]


def claimed_range(claim: Testable, higher_is_better: bool) -> tuple[float, float]:
    """Where the claim says that the true value lies."""
    match claim:
        case Calibrated():
            return 1 / claim.tolerance, claim.tolerance
        case OfValue():
            limit = Printed.of(claim.value).value
        case _:
            gain = claim.margin if claim.kind == "better" else -claim.margin
            limit = gain if higher_is_better else -gain
    return (limit, inf) if higher_is_better else (-inf, limit)


def verdict_of(part: Measured, claimed: tuple[float, float]) -> Verdict:
    if part.value is None:
        return "not_assessable"
    # An interval of zero width shows only that resampling found no variation.
    if part.low is None or part.high is None or part.low == part.high:
        return "inconclusive"
    if claimed[0] < part.low and part.high < claimed[1]:
        return "supported"
    return "contradicted" if part.high < claimed[0] or part.low > claimed[1] else "inconclusive"


def asserts_difference(claim: Testable, verdict: Verdict) -> bool:
    """Whether the verdict rules out that two models perform equally."""
    if not isinstance(claim, OfPair):
        return False
    if verdict == "supported":
        return claim.kind == "better" or not claim.margin
    return verdict == "contradicted" and (claim.kind != "better" or not claim.margin)


def judge(
    claim: Testable, parts: Sequence[Measured], higher_is_better: bool, level: float
) -> dict[str, Any]:
    """A claim's fields. It is supported only if every part is, and the worst part is shown."""
    if isinstance(claim, OfValue) and claim.kind == "value":
        results = [(*_arithmetic(claim.value, part), part) for part in parts]
        fitting = (r for v in ("supported", "inconclusive") for r in results if r[0] == v)
        verdict, _, worst = next(fitting, results[0])
        message = Message(*(text for _, text, _ in results))
    else:
        claimed = claimed_range(claim, higher_is_better)
        order: list[Verdict] = ["contradicted", "inconclusive", "not_assessable", "supported"]

        def badness(part: Measured) -> tuple[int, float]:
            low, high = (part.value or 0 if end is None else end for end in (part.low, part.high))
            return order.index(verdict_of(part, claimed)), min(low - claimed[0], claimed[1] - high)

        worst = min(parts, key=badness)
        verdict = verdict_of(worst, claimed)
        if verdict == "not_assessable" and any(part.value is not None for part in parts):
            verdict = "inconclusive"
        shown = parts if isinstance(claim, Calibrated) else [worst]
        # A note that the parts share is stated once, at the end.
        shared = len({part.note for part in shown}) == 1 and None not in {p.low for p in shown}
        earlier = [replace(part, note=None) if shared else part for part in shown[:-1]]
        message = Message(*(part.described() for part in (*earlier, shown[-1])))
        if verdict != "not_assessable":
            required = f"The claim requires a confidence interval {_needs(claimed)}."
            message = Message(message, required)
    return {
        "verdict": verdict,
        "message": message,
        "level": level,
        **{key: getattr(worst, key) for key in ("value", "low", "high")},
    }


def _needs(claimed: tuple[float, float]) -> str:
    low, high = (f"{end + 0:.5g}".replace("-", "−") for end in claimed)
    if claimed[1] == inf:
        return f"above {low}"
    return f"below {high}" if claimed[0] == -inf else f"between {low} and {high}"


def _arithmetic(text: str, part: Measured) -> tuple[Verdict, str]:
    printed, spread = Printed.of(text), printed_parts(text)
    if part.value is None:
        return "not_assessable", part.described()
    text = estimate_text(text)
    found = f"{part.what} is {part.value:.{max(len(text) + 1, 4)}g}".replace(" -", " −")
    if printed.admits(part.value):
        limits = ""
        if len(spread) > 1 and part.low is not None and part.high is not None:
            limits = (
                f" Its confidence interval is {figure(part.low)} to {figure(part.high)}. The "
                "verdict does not cover the printed spread, whose method is not known."
            )
        return "supported", f"{found}, which rounds to {text}.{limits}"
    if printed.or_truncated.admits(part.value):
        return "inconclusive", f"{found}, which gives {text} only if truncated or rounded twice."
    message = f"{found}, which does not round to {text}."
    if part.low is not None and part.high is not None:
        inside = "inside" if part.low <= printed.value <= part.high else "outside"
        limits = f"{figure(part.low)} to {figure(part.high)}"
        message += f" The claimed value is {inside} the confidence interval ({limits})."
    return "contradicted", message


def statement(claim: Testable, metric: str, place: str, label: Callable[[str], str] = str) -> str:
    match claim:
        case OfValue():
            assertion = f"has {metric} {claim.value}" + " or better" * (claim.kind == "at_least")
        case OfPair() if claim.kind == "better":
            by = f" by more than {claim.margin:g}" * bool(claim.margin)
            assertion = f"outperforms {label(claim.than)} in {metric}{by}"
        case OfPair():
            assertion = f"is less than {claim.margin:g} worse than {label(claim.than)} in {metric}"
        case Across() if claim.kind == "generalises":
            assertion = f"loses less than {claim.margin:g} in {metric} on split {claim.across}"
        case Across():
            assertion = f"is less than {claim.margin:g} worse in {metric} in every {claim.across}"
        case Calibrated():
            ends = f"{1 / claim.tolerance:.3g} and {claim.tolerance:g}"
            assertion = f"has a calibration slope and an O/E ratio between {ends}"
    if isinstance(claim, OfValue) and claim.subgroup:
        assertion += f" in the subgroup {claim.subgroup}"
    return f"{label(claim.model)} {assertion}" + f" ({place})" * bool(place) + "."

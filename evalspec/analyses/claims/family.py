"""Keeps a verdict about two models from saying more than the test of their difference."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from evalspec.core.messages import Message
from evalspec.inference.multiplicity import adjust
from evalspec.results.claims import Claim
from evalspec.results.records import Comparison
from evalspec.spec.inference import MultipleTesting


@dataclass(frozen=True)
class Provisional:
    """A claim judged by its confidence intervals, before the family's p-values are adjusted."""

    claim: Claim
    split: str
    # By split: the comparison, wherever the verdict asserts that the two models differ.
    asserted: Mapping[str, Comparison] = field(default_factory=dict)


def settle(found: Provisional, comparisons: Sequence[Comparison], policy: MultipleTesting) -> Claim:
    claim, family = found.claim, [c for c in comparisons if c.in_family]
    for split, comparison in found.asserted.items():
        p, adjusted = _p_values(comparison, family, policy.method)
        if split == found.split:
            claim = with_test(claim, p, adjusted, policy.alpha)
        elif not _is_significant(claim, p, adjusted, policy.alpha):
            verdicts = claim.on_stricter_splits | {split: "inconclusive"}
            claim = claim.model_copy(update={"on_stricter_splits": verdicts})
    return claim


def with_test(claim: Claim, p: float | None, adjusted: float | None, alpha: float) -> Claim:
    """For a verdict that asserts a difference. It stands only if the test agrees."""
    update: dict[str, object] = {"p": p, "p_adjusted": adjusted}
    if not _is_significant(claim, p, adjusted, alpha):
        reason = "The difference could not be tested."
        if p is not None and adjusted is not None:
            largest = min(max(adjusted, p * alpha / (1 - (claim.level or 0))), 1)
            reason = (
                f"The difference was not statistically significant (p = {p:.2g}; {largest:.2g} "
                "after adjustment for multiple testing)."
            )
        update |= {"verdict": "inconclusive", "message": Message(claim.message, reason)}
    return claim.model_copy(update=update)


def _is_significant(claim: Claim, p: float | None, adjusted: float | None, alpha: float) -> bool:
    """Both in the family of comparisons and in that of claims."""
    return (
        p is not None and adjusted is not None and adjusted <= alpha and p <= 1 - (claim.level or 0)
    )


def _p_values(
    claimed: Comparison, family: Sequence[Comparison], method: str
) -> tuple[float | None, float | None]:
    """Those of the declared test. An undeclared test is adjusted as one more in the family."""

    def identity(found: Comparison) -> tuple[object, ...]:
        place = found.task, found.split, found.subgroup, found.horizon
        return *place, found.metric, {found.model, found.reference}

    for declared in family:
        if identity(declared) == identity(claimed):
            return declared.p, declared.p_adjusted
    if claimed.p is None:
        return None, None
    others = [1.0 if found.p is None else found.p for found in family]
    return claimed.p, adjust([*others, claimed.p], method)[-1]

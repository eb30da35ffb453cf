"""Effects with t intervals, and the correction within one experiment."""

from collections.abc import Sequence
from typing import Any

from evalspec.inference.method import t_quantile, two_sided_p
from evalspec.inference.multiplicity import adjust
from evalspec.results.experiments import Effect
from evalspec.spec.inference import MultipleTesting


def t_fields(value: float, se: float, df: float, alpha: float) -> dict[str, Any]:
    """With no spread, there is no interval."""
    if not se > 1e-12 * abs(value) or not df > 0:
        return {"value": float(value)}
    half_width, p = t_quantile(1 - alpha / 2, df) * se, two_sided_p(value, se, df)
    fields = {
        "value": value,
        "low": value - half_width,
        "high": value + half_width,
        "se": se,
        "df": df,
        "p": p,
    }
    return {key: float(number) for key, number in fields.items()}


def corrected(effects: Sequence[Effect], policy: MultipleTesting, n_tests: int = 0) -> list[Effect]:
    """`n_tests` is the size of a family that these were picked from."""
    raw = [effect.p for effect in effects if effect.p is not None]
    picked = n_tests and policy.method != "none"
    adjusted = iter([min(p * n_tests, 1) for p in raw] if picked else adjust(raw, policy.method))
    return [
        effect
        if effect.p is None
        else effect.model_copy(
            update={"p_adjusted": (p := next(adjusted)), "significant": p <= policy.alpha}
        )
        for effect in effects
    ]


def figure(value: float | None, signed: bool = False) -> str:
    number = value or 0.0
    digits = ",.0f" if abs(number) >= 1000 else "#.3g"
    return f"{number:{'+' * signed}{digits}}".removesuffix(".").replace("-", "−")


def with_limits(effect: Effect, signed: bool = False) -> str:
    limits = f" ({figure(effect.low)} to {figure(effect.high)})" * (effect.low is not None)
    return figure(effect.value, signed) + limits

"""What `evalspec power --develop` and `--validate` do and say."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from math import ceil
from typing import Any

from evalspec.core.errors import error
from evalspec.core.prose import count, listing
from evalspec.inference import sample_size as riley
from evalspec.inference.sample_size import Criterion, LogOdds

_BINORMAL = "The linear predictor is assumed to be normal in each outcome class."


@dataclass
class Assumptions:
    """The options that were given. One that the calculation does not read is an error."""

    given: Mapping[str, Any]
    used: dict[str, Any] = field(default_factory=dict)
    # What the calculation assumed beyond them, in sentences.
    notes: list[str] = field(default_factory=list)

    def has(self, *names: str) -> bool:
        return any(name in self.given for name in names)

    def take(self, name: str, default: Any = None) -> Any:
        self.used[name] = self.given.get(name, default)
        if self.used[name] is None:
            raise error(f"this calculation needs {_option(name)}. See `evalspec power --help`.")
        return self.used[name]

    def refuse_unused(self) -> None:
        if unused := [_option(name) for name in self.given if name not in self.used]:
            raise error(f"this calculation does not use {listing(unused, 'or')}. Leave that out.")


def _option(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _to_develop(given: Assumptions) -> list[Criterion]:
    parameters, shrinkage = given.take("parameters"), given.take("shrinkage", 0.9)
    if given.has("rate"):
        rate, follow_up, horizon = map(given.take, ("rate", "follow_up", "horizon"))
        r2 = given.take("r2")
        return riley.develop_time_to_event(parameters, rate, follow_up, horizon, r2, shrinkage)
    if given.has("sd", "mean"):
        mean, sd, r2 = map(given.take, ("mean", "sd", "r2"))
        return riley.develop_continuous(parameters, mean, sd, r2, shrinkage)
    prevalence = given.take("prevalence")
    if given.has("auroc") and not given.has("r2"):
        r2 = given.take("r2", LogOdds.binormal(_auroc(given), prevalence).cox_snell())
        given.notes += [f"The auROC was converted to a Cox-Snell R² of {r2:.3g}.", _BINORMAL]
    else:
        r2 = given.take("r2")
    return riley.develop_binary(parameters, prevalence, r2, shrinkage)


def _auroc(given: Assumptions) -> float:
    if (auroc := float(given.take("auroc"))) < 0.501:
        raise error("a model with an auROC of 0.5 predicts nothing. Give a higher --auroc.")
    return auroc


def _to_validate(given: Assumptions) -> list[Criterion]:
    slope_width = given.take("slope_width", 0.2)
    if given.has("rate"):
        setting = map(given.take, ("rate", "follow_up", "horizon", "lp_sd"))
        rate, follow_up, horizon, sd = setting
        oe_width = given.take("oe_width", 0.2)
        return riley.validate_time_to_event(rate, follow_up, horizon, sd, oe_width, slope_width)
    if given.has("sd"):
        r2, sd, r2_width = given.take("r2"), given.take("sd"), given.take("r2_width", 0.1)
        mean_width = given.take("mean_width", 0.2 * sd)
        return riley.validate_continuous(r2, sd, r2_width, slope_width, mean_width)
    prevalence, auroc = given.take("prevalence"), _auroc(given)
    if given.has("risk_beta"):
        if not all(0.01 <= shape <= 1e6 for shape in given.take("risk_beta")):
            raise error("give --risk-beta two shapes from 0.01 to 1,000,000.")
        log_odds = LogOdds.of_beta_risks(*given.take("risk_beta"))
    elif given.has("lp_mean", "lp_sd"):
        log_odds = LogOdds.normal(given.take("lp_mean"), given.take("lp_sd"))
    else:
        log_odds = LogOdds.binormal(auroc, prevalence)
        given.notes.append(_BINORMAL)
    criteria = [
        riley.for_oe_ratio((1 - prevalence) / prevalence, given.take("oe_width", 0.2)),
        riley.for_slope(riley.logistic_slope_variance(log_odds), slope_width),
        riley.for_auroc(auroc, prevalence, given.take("auroc_width", 0.1)),
    ]
    if given.has("threshold"):
        implied = log_odds.sensitivity_and_specificity(threshold := given.take("threshold"))
        sensitivity = given.take("sensitivity", implied[0])
        specificity = given.take("specificity", implied[1])
        width = given.take("net_benefit_width", 0.2)
        criteria += [riley.for_net_benefit(prevalence, threshold, sensitivity, specificity, width)]
    return criteria


def sample_size(purpose: str, options: Mapping[str, Any], as_json: bool) -> str:
    """`purpose` is "develop" or "validate"."""
    given = Assumptions(options)
    criteria = (_to_develop if purpose == "develop" else _to_validate)(given)
    given.refuse_unused()
    used, n = given.used, max(criterion.n for criterion in criteria)
    proportion = used["rate"] * used["follow_up"] if "rate" in used else used.get("prevalence")
    events = proportion and ceil(round(n * proportion, 6))
    ratio = (n * (proportion or 1) / used["parameters"]) if "parameters" in used else None
    if not as_json:
        return "\n".join(_lines(purpose, criteria, given.notes, n, events, ratio))
    found = {
        "purpose": purpose,
        "n": n,
        "events": events,
        "events_per_parameter": ratio if events else None,
        "criteria": [criterion._asdict() for criterion in criteria],
        "assumptions": used,
    }
    return json.dumps(found, indent=1)


def _lines(
    purpose: str,
    criteria: list[Criterion],
    notes: list[str],
    n: int,
    events: int | None,
    ratio: float | None,
) -> Iterator[str]:
    having = f", with {count(events, 'event')}" if events else ""
    each = f" ({ratio:.1f} per parameter)" if ratio else ""
    yield f"To {purpose} the model, the minimum sample size is {n:,} participants{having}{each}."
    yield "It is the largest of the sizes that give:"
    width = len(f"{n:,}")
    yield from (f"  {criterion.n:>{width},}  {criterion.aim}" for criterion in criteria)
    yield from notes
    if purpose == "validate":
        yield "The model is assumed to be well calibrated."
    yield "Participants are assumed to be independent, so clustered data need more."

"""Fills the fields that stored results lack. Only here is a fact read back from a sentence.

The sentences are those of version 0.1.0, which never change.
"""

import json
import re
from functools import lru_cache
from typing import TypeVar

from evalspec.core.messages import COUNT, Message, Statement
from evalspec.results.checks import CheckSummary
from evalspec.results.claims import Claim
from evalspec.results.records import (
    Comparison,
    Confusion,
    Curve,
    Estimate,
    Finding,
    Records,
    SubgroupDifference,
    slice_name,
)
from evalspec.results.thresholds import ThresholdRule

Sliced = TypeVar("Sliced", Estimate, Comparison, SubgroupDifference, Curve)
_TARGET = r"(?P<target>\d[\d.e+-]*)"
_SENTENCE_END = re.compile(r"(?:(?<=[.?])|(?<=[.?][”\"]))(?<!\bal\.)(?<!e\.g\.) (?=[A-Z`“])")
_COUNT = re.compile(r"(?<= )(?:0|[1-9]\d{0,2}(?:,\d{3})*)(?:\.\d)?(?= [a-z])")
_RULES = {
    r"The model's own labels": "label",
    r"The class with the highest score": "highest_score",
    r"The default for a probability": "default",
    r"Fixed by the spec": "fixed",
} | {
    rf"Chosen on (?P<chosen_on>.*), for {goal}(?P<at_deployment> at deployment)?": aim
    for aim, goal in {
        "youden": "the largest sum of sensitivity and specificity",
        "sensitivity": rf"the highest PPV at a sensitivity of at least {_TARGET}",
        "specificity": rf"the highest sensitivity at a specificity of at least {_TARGET}",
        "ppv": rf"the highest sensitivity at a PPV of at least {_TARGET}",
        "cost_ratio": rf"the least cost, with a miss as costly as {_TARGET} false alarms",
    }.items()
}
# The checks of version 0.1.0, which did not describe them: title, type, problem and sides.
_CHECKS = {
    "label_sources": ("Incorporation bias", "label",
        "a model or its predictors informed the outcome labels", "Labelled with predictions",
        "Labelled without"),
    "shuffled_labels": ("Permuted outcomes", "label",
        "a model predicts the outcome when trained on permuted outcomes", "True outcomes",
        "Permuted outcomes"),
    "group_prior": ("Prediction from group membership", "feature",
        "group membership alone predicts the outcome"),
    "single_feature": ("Proxy for the outcome", "feature",
        "a single predictor almost determines the outcome"),
    "feature_baseline": ("Suspect predictors alone", "feature",
        "suspect predictors alone perform almost as well as a model", "Model",
        "Suspect predictors alone"),
    "feature_ablation": ("Removal of suspect predictors", "feature",
        "a model depends on suspect predictors", "All predictors", "Without suspect predictors"),
    "within_group": ("Confounding by group", "feature",
        "discrimination is lower within groups than overall", "Overall", "Within groups"),
    "training_cutoff": ("Training cutoff", "temporal",
        "test outcomes were known before a model was trained", "Whole test set",
        "After the cutoff"),
    "feature_dates": ("Timing of predictors", "temporal",
        "a predictor was measured after the time of prediction", "Whole test set",
        "Without late measurements"),
    "temporal_drift": ("Performance over time", "temporal", "discrimination is lower in later data",
        "Earlier half", "Later half"),
    "duplicates": ("Duplicate records", "benchmark", "records are duplicated"),
    "related_rows": ("Related training and test data", "benchmark",
        "test data are related to the data used for development"),
    "split_gap": ("Random versus stricter split", "benchmark",
        "discrimination is lower on a grouped or temporal split", "Random split", "Stricter split"),
    "training_overlap": ("Overlap with a model's training data", "benchmark",
        "a model was trained on part of the test set", "Whole test set", "Not in training data"),
    "benchmark_selection": ("Selection bias", "benchmark",
        "the selection of the test set or of a model favours that model"),
}  # fmt: skip
_GRIMM = ("Grimm et al. 2015",)
_PROPERTIES: dict[str, dict[str, object]] = {
    **{name: {"routine": True} for name in ("within_group", "split_gap", "temporal_drift")},
    **{name: {"examines": "declarations"} for name in ("label_sources", "benchmark_selection")},
    "single_feature": {"examines": "predictors"},
    "shuffled_labels": {"bounds_difference": False},
    "group_prior": {"sources": _GRIMM, "repeats_baseline": True},
    "duplicates": {"overlap": "copy"},
    "related_rows": {"overlap": "relative"},
    "training_overlap": {"sources": _GRIMM, "overlap": "training_data"},
}


def migrated(records: Records) -> Records:
    slices = _slices(records)
    return records.model_copy(
        update={
            **{
                field: [_with_slice(found, slices) for found in getattr(records, field)]
                for field in ("estimates", "comparisons", "gaps", "curves")
            },
            "confusions": [*map(_with_rule, records.confusions)],
            "claims": [*map(_with_checks, records.claims)],
            "checks": records.checks or {name: _described(name) for name in _CHECKS},
            "findings": [_with_applicability(found, records) for found in records.findings],
        }
    )


@lru_cache(1024)
def released_message(text: str) -> Message:
    return Message(
        *(
            Statement(_COUNT.sub(COUNT, sentence), _counts(sentence), _is_advice(place, sentence))
            for place, sentence in enumerate(_SENTENCE_END.split(text))
        )
    )


def _is_advice(place: int, sentence: str) -> bool:
    """A later sentence that names a key of the spec, or a message that states no fact."""
    return "`" in sentence and (place > 0 or sentence.startswith("This needs "))


def _counts(sentence: str) -> tuple[float, ...]:
    return tuple(json.loads(number.replace(",", "")) for number in _COUNT.findall(sentence))


def _slices(records: Records) -> dict[tuple[str, str | None], dict[str, str]]:
    """By task and `subgroup`: the fields that say what it names."""
    found: dict[tuple[str, str | None], dict[str, str]] = {}
    for task in records.tasks:
        for part in (part for split in task.splits for part in split.subgroups):
            for group in part.groups:
                level = group.removeprefix(f"{part.name}=")
                found[task.name, group] = {"subgroup_by": part.name, "subgroup_level": level}
        for field, names in (("outcome", task.tracks), ("outcome_class", task.classes)):
            found |= {(task.name, slice_name(**{field: name})): {field: name} for name in names}
    return found


def _with_slice(found: Sliced, slices: dict[tuple[str, str | None], dict[str, str]]) -> Sliced:
    if "subgroup_by" in found.model_fields_set:
        return found
    named = slices.get((found.task, found.subgroup), {})
    return found.model_copy(update={k: v for k, v in named.items() if hasattr(found, k)})


def _described(check: str) -> CheckSummary:
    title, leakage, problem, *sides = _CHECKS[check]
    fields = {"title": title, "leakage": leakage, "problem": problem, "sides": sides or ("", "")}
    return CheckSummary.model_validate(fields | _PROPERTIES.get(check, {}))


def _with_rule(found: Confusion) -> Confusion:
    for pattern, aim in () if found.threshold_rule else _RULES.items():
        if match := re.fullmatch(rf"{pattern}\.", found.rule):
            fields = match.groupdict()
            there = {"aim": aim, "at_deployment": bool(fields.get("at_deployment"))}
            rule = ThresholdRule.model_validate(fields | there)
            return found.model_copy(update={"threshold_rule": rule})
    return found


def _with_checks(claim: Claim) -> Claim:
    if "caveat_checks" in claim.model_fields_set:
        return claim
    checks = dict.fromkeys(caveat.partition(": ")[0] for caveat in claim.caveats)
    return claim.model_copy(update={"caveat_checks": [c for c in checks if c in _CHECKS]})


def _with_applicability(found: Finding, records: Records) -> Finding:
    """Without the data, only the checks that bear on most designs are taken to apply."""
    if "applicable" in found.model_fields_set or found.status != "not_assessable":
        return found
    models = (model for task in records.tasks if task.name == found.task for model in task.models)
    applicable = found.check in ("related_rows", "label_sources", "benchmark_selection") or (
        found.check == "training_overlap" and any(model.from_elsewhere for model in models)
    )
    return found.model_copy(update={"applicable": applicable or found.model is not None})

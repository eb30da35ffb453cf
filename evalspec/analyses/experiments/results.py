"""What a study holds beside its tasks: experiments, claims on them, and published values."""

from collections.abc import Callable, Sequence
from math import comb
from pathlib import Path
from typing import NamedTuple

from evalspec.analyses.claims.family import with_test
from evalspec.analyses.claims.task import claim_alpha
from evalspec.analyses.claims.verdicts import (
    Measured,
    asserts_difference,
    claimed_range,
    judge,
    statement,
)
from evalspec.analyses.experiments import benchmark, factorial, learning_curve, sensitivity
from evalspec.analyses.experiments.effects import corrected, t_fields
from evalspec.analyses.experiments.features import ablate_features
from evalspec.analyses.printed.reported import audit_reported
from evalspec.core.errors import error
from evalspec.core.prose import quote, suggest
from evalspec.data.provenance import DataProvenance
from evalspec.data.runs import read_runs
from evalspec.plan.plan import Plan
from evalspec.plan.steps import Step, experiment_step
from evalspec.results.claims import Claim
from evalspec.results.experiments import Effect, ExperimentSummary
from evalspec.spec.claims import OfPair, Reported, Testable
from evalspec.spec.experiments import (
    Benchmark,
    Factorial,
    FeatureFactorial,
    Sensitivity,
    TableExperiment,
)
from evalspec.spec.inference import MultipleTesting
from evalspec.spec.study import Study


class Experiments(NamedTuple):
    results: dict[str, tuple[ExperimentSummary, list[Effect]]]
    claims: list[Claim]
    provenance: DataProvenance


def analyse_experiments(plan: Plan, on_step: Callable[[Step], None]) -> Experiments:
    study, folder = plan.document.study, plan.document.source.folder
    found, policy = Experiments({}, [], DataProvenance()), study.multiple_testing
    with plan.document.locating(""):
        for name, spec in study.experiments.items():
            on_step(experiment_step(plan, name))
            if isinstance(spec, FeatureFactorial):
                task, groups = plan.feature_groups[name]
                found.results[name] = ablate_features(
                    name, spec, groups, plan.tasks[task], policy, found.provenance.warnings
                )
            else:
                found.results[name] = analyse_runs(name, spec, folder, policy, found.provenance)
        for name, claim in study.claims.items():
            if isinstance(claim, Reported):
                found.claims.append(audit_reported(name, claim, policy))
            elif claim.experiment:
                effects = found.results[claim.experiment][1]
                found.claims.append(_judge(name, claim, study, folder, effects))
    return found


def _judge(
    name: str, claim: Testable, study: Study, folder: Path, effects: Sequence[Effect]
) -> Claim:
    experiment, alpha = str(claim.experiment), claim_alpha(study, claim)
    spec, terms = study.experiments[experiment], [effect.term for effect in effects]
    declared = spec
    for field, model in zip(("model", "than"), claim.models, strict=False):
        if model not in terms:
            message = f"the experiment has no {quote(model)}. {suggest(model, terms)}"
            raise error(message, ("claims", name, field))
    if isinstance(spec, FeatureFactorial):
        effect = effects[terms.index(claim.model)]
        if effect.value is not None and effect.se and effect.df:
            effect = effect.model_copy(update=t_fields(effect.value, effect.se, effect.df, alpha))
    else:
        spec = spec.model_copy(update={"against": claim.than} if isinstance(claim, OfPair) else {})
        policy = MultipleTesting(method="none", alpha=alpha)
        again = analyse_runs(experiment, spec, folder, policy, DataProvenance())[1]
        effect = next(found for found in again if found.term == claim.model)
    if isinstance(claim, OfPair):
        part = Measured("The paired difference", effect.gap, effect.gap_low, effect.gap_high)
    else:
        part = Measured("The value", effect.value, effect.low, effect.high)
    higher = spec.kind == "learning_curve" or getattr(spec, "direction", "higher") == "higher"
    record = Claim(
        claim=name,
        statement=statement(claim, "average" if spec.kind == "benchmark" else "value", experiment),
        caveats=[effect.note] if effect.note else [],
        **claim.model_dump(include={"kind", "quote", "source"}),
        **judge(claim, [part], higher, 1 - alpha),
    )
    if isinstance(claim, OfPair) and isinstance(declared, Benchmark):
        if not asserts_difference(claim, record.verdict):
            return record
        if declared.against == "best":
            n_pairs = comb(len(terms), 2)
            [tested] = corrected([effect], study.multiple_testing, n_pairs)
        elif declared.against in claim.models:
            [other] = set(claim.models) - {declared.against}
            tested = effects[terms.index(other)]
        else:
            tested = corrected([*effects, effect], study.multiple_testing)[-1]
    elif spec.kind == "factorial" and _excludes_zero(claim, record, higher):
        tested = effects[terms.index(claim.model)]
    else:
        return record
    return with_test(record, tested.p, tested.p_adjusted, study.multiple_testing.alpha)


def _excludes_zero(claim: Testable, record: Claim, higher: bool) -> bool:
    """Whether the verdict on a term of a factorial design says that the term has an effect."""
    if claim.kind != "at_least":
        return False
    low, high = claimed_range(claim, higher)
    if record.verdict == "supported":
        return not low < 0 < high
    return record.verdict == "contradicted" and low <= 0 <= high


def analyse_runs(
    name: str,
    spec: TableExperiment,
    folder: Path,
    policy: MultipleTesting,
    provenance: DataProvenance,
) -> tuple[ExperimentSummary, list[Effect]]:
    runs = read_runs(spec, folder, ("experiments", name), provenance)
    match spec:
        case Factorial():
            return factorial.analyse(name, spec, runs, policy)
        case Sensitivity():
            return sensitivity.analyse(name, spec, runs, policy)
        case Benchmark():
            return benchmark.analyse(name, spec, runs, policy)
    return learning_curve.analyse(name, spec, runs, policy)

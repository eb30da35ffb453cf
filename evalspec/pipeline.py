"""Takes a plan's steps in order."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple

from evalspec.analyses import overall
from evalspec.analyses.ablation import ablate_features
from evalspec.analyses.auditing import audit_task
from evalspec.analyses.evaluation import Evaluation
from evalspec.analyses.experiment_claims import of_experiment
from evalspec.analyses.performance import SplitEvaluator
from evalspec.analyses.predictions import prepare_models
from evalspec.analyses.row_files import RowFiles
from evalspec.analyses.series import series_points
from evalspec.analyses.strictness import drops
from evalspec.analyses.task_claims import ClaimTester
from evalspec.analyses.tracks import evaluate_tracks
from evalspec.checks.registry import summarise
from evalspec.claims.family import Provisional, settle
from evalspec.claims.reported import audit_reported
from evalspec.data.ledger import Ledger
from evalspec.experiments.analyses import analyse_runs
from evalspec.inference.multiplicity import adjust_family
from evalspec.inference.questions import Scope
from evalspec.inference.remarks import BELOW_CHANCE
from evalspec.inference.rows import HeldOut
from evalspec.inference.sample import Settings
from evalspec.models.out_of_fold import Fits
from evalspec.plan.bind import bind
from evalspec.plan.plan import Plan, Step, TaskPlan
from evalspec.plan.resolve import plan_hash, resolved_spec
from evalspec.plan.summary import summarise_task
from evalspec.plan.validate import Validated
from evalspec.prose import listing
from evalspec.results.experiments import Effect, ExperimentSummary
from evalspec.results.records import (
    FORMAT,
    METHODS_REVISION,
    Caution,
    Choice,
    Comparison,
    Estimate,
    Family,
    Provenance,
    Records,
)
from evalspec.software import versions
from evalspec.spec.claims import Reported
from evalspec.spec.document import Document
from evalspec.spec.experiments import FeatureFactorial
from evalspec.spec.study import Study
from evalspec.threads import Executor


class _Done(NamedTuple):
    found: Evaluation
    files: RowFiles
    warnings: list[str]
    claims: list[Provisional]


def execute(validated: Validated, executor: Executor) -> tuple[Records, list[RowFiles]]:
    plan = bind(validated, executor)
    document, study, steps = plan.document, plan.document.study, plan.steps
    shares = {step: number / (len(steps) + 1) for number, step in enumerate(steps)}

    def on_step(step: Step) -> None:
        executor.show(str(step), shares[step])

    found, warnings, row_files = Evaluation(), list(plan.warnings), []
    policy, ledger = study.multiple_testing, Ledger()
    with document.locating(""):
        analyses = {name: _experiment(plan, name, ledger, on_step) for name in study.experiments}
        for name, claim in study.claims.items():
            if isinstance(claim, Reported):
                found.claims.append(audit_reported(name, claim, policy))
            elif claim.experiment:
                effects, folder = analyses[claim.experiment][1], document.source.folder
                found.claims.append(of_experiment(name, claim, study, folder, effects))
    warnings += [Caution(task=None, message=message) for message in ledger.warnings]
    provisional: list[Provisional] = []
    for name, done in _run_tasks(plan, executor, on_step).items():
        for field, more in vars(done.found).items():
            getattr(found, field).extend(more)
        row_files.append(done.files)
        provisional += done.claims
        warnings += [Caution(task=name, message=message) for message in done.warnings]

    found.comparisons = adjust_family(found.comparisons, policy.method, policy.alpha)
    found.comparisons = [_with_power(c, plan.tasks[c.task]) for c in found.comparisons]
    found.claims += (settle(claim, found.comparisons, policy) for claim in provisional)
    found.claims.sort(key=lambda claim: list(study.claims).index(claim.claim))
    tasks = [summarise_task(task, plan.document.study.report) for task in plan.tasks.values()]
    records = Records(
        format=FORMAT,
        title=study.title,
        spec=resolved_spec(document),
        provenance=_provenance(plan, ledger),
        experiments=[summary for summary, _ in analyses.values()],
        effects=[effect for _, effects in analyses.values() for effect in effects],
        tasks=tasks,
        checks=summarise({n: c for task in plan.tasks.values() for n, c in task.checks.items()}),
        tallies=list(overall.tallies(tasks, found.comparisons)),
        averages=list(overall.averages(tasks, found.estimates)),
        family=Family(method=policy.method, alpha=policy.alpha, n_tests=plan.n_tests),
        warnings=list(dict.fromkeys([*_below_chance(found.estimates), *warnings])),
        **vars(found),
    )
    return records, row_files


def _experiment(
    plan: Plan, name: str, ledger: Ledger, on_step: Callable[[Step], None]
) -> tuple[ExperimentSummary, list[Effect]]:
    on_step(plan.experiment_step(name))
    study = plan.document.study
    spec, policy = study.experiments[name], study.multiple_testing
    if not isinstance(spec, FeatureFactorial):
        return analyse_runs(name, spec, plan.document.source.folder, policy, ledger)
    task, groups = plan.tasks[plan.feature_groups[name][0]], plan.feature_groups[name][1]
    settings = _settings(study, task)
    return ablate_features(name, spec, groups, task, settings, policy, ledger.warnings)


def _run_tasks(plan: Plan, executor: Executor, on_step: Callable[[Step], None]) -> dict[str, _Done]:
    """A task with fits is led from here, where the cache is. One with none goes to a worker."""
    run, tasks = partial(_run_task, plan.document), list(plan.tasks.values())
    may_send = executor.cluster and len(tasks) > 1
    sent = [task for task in tasks if may_send and not _has_long_fits(task)]
    done = dict(zip((task.name for task in sent), executor.map(run, sent), strict=True))
    led = [task for task in tasks if task.name not in done]
    results = executor.overlap(partial(run, on_step=on_step), led)
    done |= zip((task.name for task in led), results, strict=True)
    return {name: done[name] for name in plan.tasks}


def _has_long_fits(task: TaskPlan) -> bool:
    fitted = (step.model for step in task.steps() if step.fits)
    return any(name is None or not task.models[name].trivial for name in fitted)


def _run_task(
    document: Document, task: TaskPlan, on_step: Callable[[Step], None] = lambda step: None
) -> _Done:
    done = _Done(Evaluation(), RowFiles.of(task, document), [], [])
    with document.locating(task.name):
        _take_steps(document.study, task, done, on_step)
    return done


def _take_steps(study: Study, task: TaskPlan, done: _Done, on_step: Callable[[Step], None]) -> None:
    (found, files, warnings, claims), held_out, settings = done, {}, _settings(study, task)
    steps = list(task.steps())

    def fit(step: Step) -> tuple[str, Fits, list[str]]:
        on_step(step)
        name, warned = str(step.model), list[str]()
        return name, task.fit(str(step.split), name, warned), warned

    for split in task.splits:
        fitted, fitting = {}, [s for s in steps if (s.action, s.split) == ("fit", split)]
        for name, fits, warned in task.executor.overlap(
            fit, [] if task.dataset.tracks else fitting
        ):
            fitted[name] = fits
            warnings += warned
        on_step(Step("evaluate", task.name, split))
        if task.dataset.tracks:
            predictions = evaluate_tracks(task, split, settings, found, warnings)
        else:
            held_out[split] = _evaluate(task, split, fitted, settings, found, warnings)
            predictions = {n: [seed.score for seed in fits.seeds] for n, fits in fitted.items()}
        for name, seeds in predictions.items():
            files.predictions.setdefault(name, {})[split] = dict(
                zip(task.models[name].seeds, seeds, strict=True)
            )
    for step in [step for step in steps if step.action == "check"][:1]:
        on_step(step)
    for result in audit_task(task, held_out, settings, warnings):
        found.findings.append(result.finding)
        if result.rows is not None and len(result.rows):
            files.flagged.append((result.finding, result.rows))
    if held_out:
        found.drops += drops(task, held_out, found.findings, found.estimates, settings)
    tester = ClaimTester(study, task, held_out, settings, found)
    for name, claim in study.claims.items():
        if not isinstance(claim, Reported) and claim.task == task.name:
            claims.append(tester.test(name, claim))


def _evaluate(
    task: TaskPlan,
    split: str,
    fitted: dict[str, Fits],
    settings: Settings,
    found: Evaluation,
    warnings: list[str],
) -> HeldOut:
    seeds = {name: fits.seeds for name, fits in fitted.items()}
    models = prepare_models(task, split, seeds, settings.seed)
    evaluator, scope = SplitEvaluator(task, split, models, settings), Scope(task.name, split)
    evaluator.evaluate(found, warnings)
    for name, fits in fitted.items():
        if fits.chosen[0]:
            found.choices.append(
                Choice(task=task.name, split=split, model=name, by_fold=fits.chosen)
            )
        found.points += series_points(
            task, name, fits, evaluator.held_out, settings, scope, warnings
        )
    return evaluator.held_out


def _settings(study: Study, task: TaskPlan) -> Settings:
    chosen, jobs = task.spec.inference.model_dump(exclude={"cluster"}), task.executor.jobs
    return Settings(**chosen, alpha=study.multiple_testing.alpha, seed=study.seed, jobs=jobs)


def _with_power(comparison: Comparison, task: TaskPlan) -> Comparison:
    margin, detectable = task.spec.comparisons.margin, comparison.detectable
    if margin is None or detectable is None or comparison.metric != task.metrics[0].name:
        return comparison
    return comparison.model_copy(update={"underpowered": detectable > margin})


def _below_chance(estimates: list[Estimate]) -> Iterator[Caution]:
    models: dict[str, dict[str, None]] = {}
    for estimate in estimates:
        if estimate.subgroup is None and BELOW_CHANCE in (estimate.note or ""):
            models.setdefault(estimate.task, {})[estimate.model] = None
    for task, names in models.items():
        yield Caution(
            task=task,
            message=f"Below chance: {listing(names)}. Check `direction`; a score is never flipped.",
        )


def _provenance(plan: Plan, experiments: Ledger) -> Provenance:
    inputs = [read for task in plan.tasks.values() for read in task.dataset.ledger.inputs]
    return Provenance(
        plan_hash=plan_hash(plan.document),
        registered_plan=plan.document.study.report.registered_plan,
        seed=plan.document.study.seed,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        inputs=list(dict.fromkeys(inputs + experiments.inputs)),
        versions=versions(),
        methods_revision=METHODS_REVISION,
    )

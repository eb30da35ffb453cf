"""Takes a plan's steps in order."""

import platform
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from importlib.metadata import version

from evalspec.execute.evaluate import SplitEvaluator
from evalspec.execute.evaluation import Evaluation
from evalspec.execute.fits import fit_folds
from evalspec.execute.outputs import prepare_model
from evalspec.execute.rows import RowFiles
from evalspec.inference.multiplicity import adjust_family
from evalspec.inference.remarks import BELOW_CHANCE
from evalspec.inference.sample import Settings
from evalspec.models.held_out import HeldOutScores
from evalspec.plan.plan import Plan, Step, TaskPlan
from evalspec.plan.resolve import plan_hash, resolved_spec
from evalspec.plan.summary import summarise_task
from evalspec.prose import listing
from evalspec.results.records import FORMAT, Caution, Estimate, Family, Provenance, Records
from evalspec.spec.study import Study
from evalspec.version import __version__

_LIBRARIES = ("numpy", "numba", "scipy", "pyarrow", "scikit-learn", "statsmodels")


def execute(
    plan: Plan, jobs: int, on_step: Callable[[Step], None] = lambda step: None
) -> tuple[Records, list[RowFiles]]:
    document, study = plan.document, plan.document.study
    found, warnings = Evaluation(), list(plan.warnings)
    row_files = {name: RowFiles.of(task, document) for name, task in plan.tasks.items()}
    fitted: dict[str, HeldOutScores] = {}
    for step in plan.steps:
        on_step(step)
        task, split, said = plan.tasks[step.task], step.split, list[str]()
        with document.locating(step.task):
            if name := step.model:
                fitted[name] = fit_folds(task, split, name, study.seed, jobs, said)
                row_files[step.task].predictions.setdefault(name, {})[split] = fitted[name].score
            else:
                models = {
                    name: prepare_model(
                        task, split, name, (model.scores.get(split) or fitted[name]), study.seed
                    )
                    for name, model in task.models.items()
                    if model.covers(split)
                }
                SplitEvaluator(task, split, models, _settings(study, task, jobs)).evaluate(
                    found, said
                )
        warnings += [Caution(task=step.task, message=message) for message in said]

    policy = study.multiple_testing
    found.comparisons = adjust_family(found.comparisons, policy.method, policy.alpha)
    records = Records(
        format=FORMAT,
        title=study.title,
        spec=resolved_spec(document),
        provenance=_provenance(plan),
        tasks=[summarise_task(task) for task in plan.tasks.values()],
        family=Family(method=policy.method, alpha=policy.alpha, n_tests=plan.n_tests),
        warnings=list(dict.fromkeys([*_below_chance(found.estimates), *warnings])),
        **vars(found),
    )
    return records, list(row_files.values())


def _settings(study: Study, task: TaskPlan, jobs: int) -> Settings:
    chosen = task.spec.inference.model_dump(exclude={"cluster"})
    return Settings(**chosen, alpha=study.multiple_testing.alpha, seed=study.seed, jobs=jobs)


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


def _provenance(plan: Plan) -> Provenance:
    inputs = [read for task in plan.tasks.values() for read in task.dataset.ledger.inputs]
    versions = {"evalspec": __version__, "python": platform.python_version()}
    return Provenance(
        plan_hash=plan_hash(plan.document),
        seed=plan.document.study.seed,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        inputs=list(dict.fromkeys(inputs)),
        versions=versions | {library: version(library) for library in _LIBRARIES},
    )

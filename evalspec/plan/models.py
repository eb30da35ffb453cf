"""Checks of the models that need no data, and the baselines that they imply."""

from collections.abc import Collection, Iterator
from itertools import pairwise

from evalspec.core.errors import Problem
from evalspec.core.messages import Message, advise
from evalspec.core.plugins import NEEDS_PERMISSION
from evalspec.core.prose import listing, quote, suggest
from evalspec.outcomes import KINDS, supports
from evalspec.results.evidence import POINTS
from evalspec.spec.document import Document
from evalspec.spec.estimators import is_outside_code
from evalspec.spec.fitted import EstimatorModel, ProbeModel, PwmModel, PythonModel
from evalspec.spec.models import ColumnModel, EquationModel, Model, PredictionsModel
from evalspec.spec.study import Task

NOISE = "noise"
_WITHOUT_PREDICTORS = ("constant", "group_mean", "group_size")
_SIMPLE = (*_WITHOUT_PREDICTORS, "nearest_neighbour", "kmer", "pwm")
_CLASSICAL = ("estimator", "python", "kmer", "pwm", "nearest_neighbour")
_ADD_MODEL = "Add one, such as `models: {ours: {column: score}}`"


def control_name(probe: str) -> str:
    return f"{probe}.control"


def with_controls(task: Task) -> Task:
    """Each probe gets a baseline: the same probe, of embeddings that know nothing."""
    controls: dict[str, Model] = {}
    for name, model in task.entries.items():
        if (
            isinstance(model, ProbeModel)
            and model.role == "probe"
            and control_name(name) not in task.entries
        ):
            noise = model.control is None or model.control.path == NOISE
            controls[control_name(name)] = ProbeModel(
                kind="probe",
                label=f"{model.label or name}, control",
                role="noise" if noise else "control",
                embeddings=model.embeddings if noise or not model.control else model.control,
                **model.model_dump(
                    include={"layers", "threshold", "recalibrate", "output"}, exclude_none=True
                ),
            )
    return task.model_copy(update={"baselines": task.baselines | controls})


def regime_of(model: Model) -> str | None:
    is_probe = isinstance(model, ProbeModel) and model.role == "probe"
    return model.regime or ("probe" if is_probe else None)


def check_models(task: Task, allow_code: bool, passed: Collection[str]) -> Iterator[Problem]:
    """`passed` names the estimators that were given to `evalspec.run`."""
    for name in task.models.keys() & task.baselines.keys():
        message = f"{quote(name)} is also under `models`. Rename one."
        yield Problem(message, ("baselines", name), on_name=True)
    for name, model in task.entries.items():
        key = task.key_of(name)
        if isinstance(model, ProbeModel) and model.role != "probe":
            continue
        if model.fitted and not task.splits:
            message = (
                f"a model of kind {model.kind} needs training rows. "
                "Add a split, such as `splits: {cv: {folds: 5}}`."
            )
            yield Problem(message, (*key, "kind"), relies_on=("splits",))
        if isinstance(model, ColumnModel) and model.trained_in not in (None, *task.splits):
            split = str(model.trained_in)
            message = (
                f"there is no split {quote(split)} under `splits`. {suggest(split, task.splits)}"
            )
            yield Problem(message, (*key, "trained_in"), relies_on=("splits", split))
        if isinstance(model, PredictionsModel | ProbeModel) and not (
            task.data.id or task.data.sha256
        ):
            what, at = ("embeddings",) * 2 if model.kind == "probe" else ("predictions", "path")
            message = (
                f"{what} are matched to rows by id, and a row's number changes with any edit. "
                "Set `data.id`, or pin the table with `data.sha256`."
            )
            yield Problem(message, (*key, at), relies_on=("data",))
        if isinstance(model, PwmModel) and not supports(task.data.outcome.kind, "one_score"):
            yield Problem(
                "a single motif cannot distinguish several classes. Use `kmer`.", (*key, "kind")
            )
        if model.kind == "group_size" and not supports(task.data.outcome.kind, "one_score"):
            message = "a single size cannot distinguish several classes. Use `group_mean`."
            yield Problem(message, (*key, "kind"))
        if isinstance(model, EstimatorModel) and (reason := _why_unsuited(model.estimator, task)):
            yield Problem(reason, (*key, "estimator"), relies_on=("data", "outcome"))
        if isinstance(model, PythonModel) and name not in passed and not model.factory:
            message = (
                "there is no estimator. Add `factory: file.py:function`, or pass it in `models`."
            )
            yield Problem(message, (*key, "kind"))
        elif name not in passed and not allow_code and (at := code_key(model) or ""):
            yield Problem(NEEDS_PERMISSION, (*key, at))


def _why_unsuited(estimator: str, task: Task) -> str | None:
    if not supports(task.data.outcome.kind, "censoring"):
        return (
            "a Cox model needs a time-to-event outcome. Use `glm`." * (estimator == "cox") or None
        )
    if estimator in ("cox", "glm", "linear") or is_outside_code(estimator):
        return None
    return (
        "this estimator cannot be fitted to censored times. Use `cox`, `linear` for a ridge Cox "
        "model, or a class of scikit-survival, such as sksurv.ensemble.RandomSurvivalForest."
    )


def code_key(model: Model) -> str | None:
    if isinstance(model, EstimatorModel) and is_outside_code(model.estimator):
        return "estimator"
    return "factory" if isinstance(model, PythonModel) else None


def _is_classical(model: Model) -> bool:
    """A regime marks a network, but only where the class or the code is the user's choice."""
    is_open = isinstance(model, PythonModel) or (
        isinstance(model, EstimatorModel) and "." in model.estimator
    )
    return model.kind in _CLASSICAL and not (is_open and model.regime)


def lint_comparators(task: Task) -> Iterator[str]:
    if not task.models and not any(map(regime_of, task.baselines.values())):
        return
    kinds = {model.kind for model in task.baselines.values()}
    regimes = {name: regime_of(model) for name, model in task.entries.items() if regime_of(model)}
    pretrained = [name for name, regime in regimes.items() if regime != "scratch"]
    controlled = any(getattr(model, "control", None) for model in task.entries.values())
    if pretrained and len(pretrained) == len(regimes) and not controlled:
        yield Message(
            f"The benefit of pretraining was not assessed for {listing(pretrained)}.",
            advise("Add the same network trained from random weights, with `regime: scratch`."),
        )
    classical = any(map(_is_classical, task.entries.values()))
    if regimes and not classical:
        yield Message(
            "The neural networks were not compared with a classical model.",
            advise(
                "Add a baseline such as `kmer`, or an `estimator` of `linear` or "
                "`gradient_boosting`."
            ),
        )
    # Such a model is a simple comparator under whichever key it is listed.
    simple = [model.kind for model in task.models.values() if model.kind in _SIMPLE]
    kinds |= set(simple) if len(task.entries) > 1 else set()
    if not kinds:
        yield "There is no baseline to show whether a simpler method performs as well."
    elif kinds <= set(_WITHOUT_PREDICTORS):
        yield Message(
            "The baselines use no predictors, so outperforming them is weak evidence.",
            advise("Add an established score or a fitted model under `baselines`."),
        )


def check_development(task: Task) -> Iterator[Problem]:
    for name, model in task.entries.items():
        if isinstance(model, EquationModel):
            for at, message in _equation_faults(task, model):
                yield Problem(message, (*task.key_of(name), at), relies_on=("data", "outcome"))
        if isinstance(model, ColumnModel) and task.resamples_of(model.trained_in or ""):
            message = (
                "a bootstrap split refits each model, which scores from elsewhere do not allow. "
                "Name a split with folds."
            )
            yield Problem(message, (*task.key_of(name), "trained_in"))
    for split in filter(task.resamples_of, task.splits):
        key = ("splits", split, "bootstrap")
        if task.entries and not any(model.fitted for model in task.entries.values()):
            message = (
                "the bootstrap corrects the optimism of a model that evalspec fits, and there is "
                "none. Remove this split. For bootstrap confidence intervals, set "
                "`inference: {method: bootstrap}`."
            )
            yield Problem(message, key, relies_on=("models",))
        if task.data.outcome.columns:
            message = "each outcome has its own final model to validate. Make each a task."
            yield Problem(message, key)
        if task.inference.test == "permutation":
            message = (
                "a permutation test would compare apparent values, which are optimistic. Remove "
                "`inference.test`, or use cross-validation."
            )
            yield Problem(message, key)


def _equation_faults(task: Task, model: EquationModel) -> Iterator[tuple[str, str]]:
    outcome = task.data.outcome
    horizons = outcome.horizon or []
    if (usual := KINDS[outcome.kind].link) is None:
        yield "kind", f"an equation gives one score, which a {outcome.kind} outcome cannot use."
    # A logistic equation can give the risk by one horizon.
    elif model.link not in (usual, "identity") and (model.link, usual) != ("logit", "cox"):
        kind = outcome.kind.replace("_", "-")
        yield "link", f"this link does not suit a {kind} outcome. Write {quote(usual)}."
    elif model.link == "logit" and horizons[1:]:
        yield "link", "a logistic equation gives the risk by one horizon. Keep only that horizon."
    elif model.link == "cox":
        given = model.baseline_survival
        if isinstance(given, float) and horizons[1:]:
            example = ", ".join(f"{horizon:g}: ..." for horizon in horizons)
            yield "baseline_survival", f"give one for each horizon, as in {{{example}}}."
        elif absent := [f"{h:g}" for h in horizons if model.survival_at(h) is None]:
            yield "baseline_survival", f"there is none for the horizon {listing(absent)}. Add it."


def check_evidence(task: Task) -> Iterator[Problem]:
    for name, model in task.entries.items():
        if model.evidence is None:
            continue
        key = (*task.key_of(name), "evidence")
        if reason := _why_no_evidence(task, model):
            yield Problem(reason, key, relies_on=("data", "outcome"))
        given = sorted((model.evidence.thresholds or {}).items(), key=lambda own: POINTS[own[0]])
        lower = model.is_inverse
        for (first, a), (second, b) in pairwise(given):
            if a == b or (a > b) != lower:
                side = "lower" if lower else "higher"
                message = (
                    f"{side} scores of this model are more pathogenic, so {second} needs a {side} "
                    f"threshold than {first}. Correct the thresholds, or the model's `direction`."
                )
                yield Problem(message, (*key, "thresholds", second))
                break


def _why_no_evidence(task: Task, model: Model) -> str | None:
    outcome = task.data.outcome
    if outcome.columns or not supports(outcome.kind, "threshold"):
        return "evidence needs one binary outcome: pathogenic or benign. Remove this."
    if model.output == "label":
        return "evidence needs scores, and the model gives only predicted classes. Remove this."
    if model.output == "percent":
        return "thresholds of evidence are in the column's own units. Write `output: score`."
    if task.data.imputation:
        return "no rule pools thresholds over imputations. Assess evidence in a task without them."
    fixed = model.kind == "equation" or (isinstance(model, ColumnModel) and not model.trained_in)
    if task.is_repeated and not fixed:
        return "each repeat gives this model other scores, and so other bands. Remove `repeats`."
    return None


def check_without_models(document: Document, task: Task) -> Iterator[Problem]:
    """Refuses what would have no effect without a model or an outcome."""
    is_audit = not task.entries or document.study.report.audit is not None
    if is_audit and task.splits and document.study.report.checklists:
        message = "a checklist describes a model under study, and there is none. Remove this."
        yield Problem(message, ("report", "checklists"), relies_on=("models",))
    if is_audit and task.splits and document.study.experiments:
        message = "an audit of a split reports no experiments. Move them to a spec of their own."
        yield Problem(message, ("experiments",), relies_on=("models",))
    if task.entries:
        if not task.data.outcome.is_given:
            message = '"outcome" is missing. Add it: the column that the models predict.'
            yield Problem(message, ("data", "outcome"), relies_on=("data",))
        if document.study.report.audit is not None and (task.models or task.subgroups):
            message = "the report of an audit shows only baselines, with no subgroups."
            yield Problem(f"{message} Remove this.", ("report", "audit"))
        return
    if not task.splits or any(other.entries for other in document.tasks.values()):
        alone = "" if task.splits else ", or add `splits` to run the leakage checks alone"
        apart = ", or move this task to a spec of its own, where the checks run alone"
        message = f"there is no model. {_ADD_MODEL}{alone or apart}."
        yield Problem(message, ("models",), relies_on=("baselines",))
        return
    for key in ("metrics", "threshold", "deployment", "subgroups"):
        if getattr(task, key) not in (None, []):
            message = f"this applies to a model, and there is none. {_ADD_MODEL}, or remove this."
            yield Problem(message, (key,), relies_on=("models",))
    if task.data.outcome.columns:
        message = f"many outcomes need a model. {_ADD_MODEL}, or name one `column`."
        yield Problem(message, ("data", "outcome", "columns"), relies_on=("models",))

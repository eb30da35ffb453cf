"""Checks of the models that need no data, and the baselines that they imply."""

from collections.abc import Collection, Iterator

from evalspec.core.errors import Problem
from evalspec.core.plugins import NEEDS_PERMISSION
from evalspec.core.prose import listing, quote, suggest
from evalspec.outcomes import supports
from evalspec.spec.estimators import is_outside_code
from evalspec.spec.fitted import EstimatorModel, ProbeModel, PwmModel, PythonModel
from evalspec.spec.models import ColumnModel, Model, PredictionsModel
from evalspec.spec.study import Task

NOISE = "noise"
_WITHOUT_PREDICTORS = ("constant", "group_mean", "group_size")
_SIMPLE = (*_WITHOUT_PREDICTORS, "nearest_neighbour", "kmer", "pwm")
_CLASSICAL = ("estimator", "python", "kmer", "pwm", "nearest_neighbour")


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
        yield (
            f"The benefit of pretraining was not assessed for {listing(pretrained)}. Add the same "
            "network trained from random weights, with `regime: scratch`."
        )
    classical = any(map(_is_classical, task.entries.values()))
    if regimes and not classical:
        yield (
            "The neural networks were not compared with a classical model. Add a baseline such as "
            "`kmer`, or an `estimator` of `linear` or `gradient_boosting`."
        )
    # Such a model is a simple comparator under whichever key it is listed.
    simple = [model.kind for model in task.models.values() if model.kind in _SIMPLE]
    kinds |= set(simple) if len(task.entries) > 1 else set()
    if not kinds:
        yield "There is no baseline to show whether a simpler method performs as well."
    elif kinds <= set(_WITHOUT_PREDICTORS):
        yield (
            "The baselines use no predictors, so outperforming them is weak evidence. Add an "
            "established score or a fitted model under `baselines`."
        )

"""Binds the models that fit an estimator: on features, on k-mers, or on embeddings."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from inspect import isroutine
from typing import Any

import numpy as np

from evalspec.core.errors import Key, error
from evalspec.core.prose import count, listing, quote
from evalspec.core.seeds import derive_seed
from evalspec.models import estimators
from evalspec.models.bound import BoundModel
from evalspec.models.categories import declared_categories, read_predictors
from evalspec.models.class_weights import class_numbers
from evalspec.models.context import Context
from evalspec.models.embeddings import read_embeddings
from evalspec.models.factory import Factory
from evalspec.models.families import Regression
from evalspec.models.features import Features, RawColumns, read_features
from evalspec.models.fitting import (
    INNER_FOLDS,
    Encoder,
    Learner,
    learner_for,
    params_of,
    takes_sparse,
)
from evalspec.models.probe import Layer, Probe
from evalspec.models.regression import MAX_PARAMETERS
from evalspec.models.sample_weights import cannot_be_weighted, weight_parameters
from evalspec.models.sequence_features import kmer_features, one_hot_features, substitution_features
from evalspec.models.splines import MIN_KNOTS, place_knots
from evalspec.models.trained import may_be_trained
from evalspec.spec.estimators import is_outside_code
from evalspec.spec.fitted import (
    EstimatorModel,
    Fitted,
    KmerModel,
    Kmers,
    OneHot,
    OnFeatures,
    ProbeModel,
    PythonModel,
    Spline,
    Substitution,
)

MAX_DENSE_CELLS = 500_000_000
_TUNED = f"chosen by {INNER_FOLDS}-fold inner cross-validation"


def bind_estimator(name: str, model: EstimatorModel | PythonModel, context: Context) -> BoundModel:
    key, columns = context.task.key_of(name), context.features[name]
    inputs = (name, *columns, *(f for f in model.features if not isinstance(f, str)))
    features = context.once(inputs, lambda: _features(model, columns, context, key))
    remake, self_contained = None, False
    if isinstance(model, EstimatorModel):
        estimator = estimators.build_estimator(model, context.dataset.outcome, key)
        self_contained = not is_outside_code(model.estimator)
    elif name in context.estimators:
        estimator = _passed(name, model, features, context, key)
    else:
        factory = context.once(
            (Factory, name),
            lambda: Factory.read(str(model.factory), context.folder, (*key, "factory")),
        )
        estimator = estimators.configured(context.once(name, factory.call), model, key)
        remake = partial(factory.estimator, model.params)
        self_contained = factory.is_self_contained(model)
    for_later = context.once((Learner, *inputs, repr(model)), dict[object, Any])
    bound = _bound(model, model, estimator, features, context, key, remake, for_later)
    regression = _regression(model, features, context)
    return replace(bound, self_contained=self_contained, regression=regression)


def _regression(
    model: OnFeatures, features: Features | RawColumns, context: Context
) -> Regression | None:
    """For a built-in regression on columns, if it has few enough coefficients to report."""
    outcome, name = context.dataset.outcome, getattr(model, "estimator", None)
    if name not in ("glm", "cox", "linear") or not outcome.link or isinstance(features, RawColumns):
        return None
    on_columns = all(isinstance(feature, str | Spline) for feature in model.features)
    if not on_columns or features.width - len(features.numeric_names) > MAX_PARAMETERS:
        return None
    everyone = np.arange(len(outcome))
    plain = name != "linear" and not model.params and not isinstance(model.tune, dict)
    found = Regression(features, outcome, plain)
    return found if len(list(found.terms(everyone).described())) < len(outcome) else None


def _passed(name: str, model: OnFeatures, features: Encoder, context: Context, key: Key) -> Any:
    given = context.estimators[name]
    if isroutine(given) or isinstance(given, partial):
        given, make = context.once(name, given), given
        # `lambda: model` builds nothing, so it is judged as the object itself is.
        if context.once((name, "again"), make) is not given:
            return estimators.configured(given, model, key)
    estimator = estimators.configured(given, model, key)
    rows = np.arange(min(len(context.dataset), 100))
    if may_be_trained(estimator, features.encode(rows, rows, takes_sparse(estimator))[1]):
        raise error(
            f"this {type(given).__name__} already holds weights that cannot be reset. If it was "
            "trained on these data, every fold would be tested on its training rows. Pass a "
            f"function that builds a new one, as in models={{{quote(name)}: make_model}}.",
            key,
        )
    return estimator


def bind_kmers(name: str, model: KmerModel, context: Context) -> BoundModel:
    key, linear, dataset = context.task.key_of(name), estimators.built_in("linear"), context.dataset

    def read() -> Features:
        block = kmer_features(
            dataset.cells(model.column),
            model.k,
            model.strand,
            True,
            (*key, "column"),
            dataset.provenance.warnings,
        )
        return replace(read_features([], len(dataset)), blocks=[block])

    estimator = estimators.build_estimator(linear, dataset.outcome, key)
    bound = _bound(model, linear, estimator, context.once(name, read), context, key)
    return replace(bound, self_contained=True)


def bind_probe(name: str, model: ProbeModel, context: Context) -> BoundModel:
    key, linear, file = context.task.key_of(name), estimators.built_in("linear"), model.embeddings
    layers = context.once(
        (file.model_dump_json(), *model.layers),
        lambda: read_embeddings(
            file, model.layers, context.dataset, context.folder, (*key, "embeddings")
        ),
    )
    origin = file.path
    if model.role == "noise":
        # One layer of noise is as good as any other.
        shape, origin = (
            max(layer.shape for layer in layers.values()),
            f"Gaussian noise as wide as {origin}",
        )
        random = np.random.default_rng(derive_seed(context.seed, "noise"))
        layers = context.once(name, lambda: {"noise": random.standard_normal(shape, np.float32)})
    estimator = estimators.build_estimator(linear, context.dataset.outcome, key)
    probe = Probe(
        {
            n: _learner(linear, estimator, Layer(values, context.dataset.outcome.weight), context)
            for n, values in layers.items()
        }
    )
    choice = (
        f"one of {count(len(layers), 'layer')} and its penalty"
        if len(layers) > 1
        else "its penalty"
    )
    return BoundModel(
        f"A linear probe of {origin}, with {choice} {_TUNED}.",
        _output(model, next(iter(probe.layers.values())), key),
        predict_fold=probe.predict_fold,
        fits_per_fold=sum(learner.fits_per_fold for learner in probe.layers.values()),
        self_contained=True,
        layers=list(layers),
    )


def _features(
    model: OnFeatures, columns: list[str], context: Context, key: Key
) -> Features | RawColumns:
    dataset = context.dataset
    if isinstance(model, PythonModel) and not model.encode:
        cells = [dataset.cells(column) for column in columns]
        return RawColumns.of(cells, declared_categories(context.task, dataset))
    features = read_predictors(context.task, dataset, columns, (*key, "features"))
    blocks, warnings = [], dataset.provenance.warnings
    for index, feature in enumerate(model.features):
        if isinstance(feature, Kmers):
            at = (*key, "features", index)
            column = dataset.cells(feature.kmer)
            blocks.append(
                kmer_features(column, feature.k, feature.strand, model.scale, at, warnings)
            )
        elif isinstance(feature, OneHot):
            blocks.append(one_hot_features(dataset.cells(feature.one_hot)))
        elif isinstance(feature, Substitution):
            column = dataset.cells(feature.substitution)
            features = features.with_numbers(substitution_features(column, warnings))
        elif isinstance(feature, Spline):
            name = dataset.cells(feature.spline).name
            features = _with_spline(features, name, feature, (*key, "features", index))
    return replace(features, scaled=model.scale, blocks=blocks)


def _with_spline(features: Features, name: str, spline: Spline, key: Key) -> Features:
    if name not in features.numeric_names or name in features.splines:
        fault = "already has a spline" if name in features.splines else "is categorical"
        raise error(f"the column {quote(name)} {fault}. Remove this spline.", key)
    values = features.numbers[:, features.numeric_names.index(name)]
    if isinstance(spline.knots, int) and len(place_knots(values, spline.knots)) < MIN_KNOTS:
        raise error(
            f"the column {quote(name)} has too few distinct values to place {MIN_KNOTS} knots. "
            "Name the column alone, or list the positions of the `knots`.",
            key,
        )
    if isinstance(spline.knots, tuple) and not (
        (values > spline.knots[0]).any() and (values < spline.knots[-1]).any()
    ):
        message = f"no value of {quote(name)} lies among these knots. Give them in its units."
        raise error(message, (*key, "knots"))
    return replace(features, splines={**features.splines, name: spline.knots})


def _learner(model: OnFeatures, estimator: Any, features: Encoder, context: Context) -> Learner:
    outcome = context.dataset.outcome
    candidates, path = estimators.candidates(model, outcome), estimators.path_of(model, outcome)
    return learner_for(outcome)(estimator, features, outcome, candidates, along_path=path)


def _bound(
    entry: Fitted,
    model: OnFeatures,
    estimator: Any,
    features: Features | RawColumns,
    context: Context,
    key: Key,
    remake: Callable[[], Any] | None = None,
    for_later: dict[object, Any] | None = None,
) -> BoundModel:
    learner = _learner(model, estimator, features, context)
    learner = replace(learner, remake=remake, for_later={} if for_later is None else for_later)
    if not takes_sparse(estimator) and features.width * len(context.dataset) > MAX_DENSE_CELLS:
        raise error(
            f"these features are encoded as {features.width:,} columns, which exceeds this "
            f"estimator's limit of {MAX_DENSE_CELLS:,} cells. Remove text columns with many "
            "distinct values, or use `linear`.",
            (*key, "features"),
        )
    known, dataset = params_of(estimator), context.dataset
    if context.task.data.weight and not weight_parameters(estimator):
        raise error(cannot_be_weighted(estimator), key)
    numbers = class_numbers([known, *learner.candidates], dataset, key)
    learner = replace(learner, class_numbers=numbers)
    if not dataset.outcome.classes and not hasattr(estimator, "predict"):
        raise error("this outcome needs an estimator with `predict`. Add the method.", key)
    states = [value for name, value in known.items() if name.endswith("random_state")]
    if len(model.seeds or ()) > 1 and states and all(state is not None for state in states):
        message = (
            "the estimator fixes its random_state, so every seed gives one fit. Set it to None."
        )
        raise error(message, (*key, "seeds"))
    what = estimators.describe(model, estimator, dataset.outcome)
    description = f"{what} on {listing(features.inputs, most=20)}"
    if learner.candidates[1:]:
        description += f", with {listing(learner.candidates[0])} {_TUNED}"
    return BoundModel(
        f"{description}.",
        _output(entry, learner, key),
        predict_fold=learner.predict_fold,
        fits_per_fold=learner.fits_per_fold,
        threaded=learner.thread_safe and learner.gains_from_threads(features.width),
        seeds=model.seeds or (0,),
    )


def _output(model: Fitted, learner: Learner, key: Key) -> str:
    if learner.gives_risks:
        return model.output or "probability"
    if model.output == "probability":
        message = (
            "this estimator does not give probabilities. Remove `output`, or use `recalibrate`."
        )
        raise error(message, (*key, "output"))
    if model.recalibrate in ("temperature", "prevalence"):
        raise error(
            "this estimator does not give probabilities. Use `platt`.", (*key, "recalibrate")
        )
    return "score"

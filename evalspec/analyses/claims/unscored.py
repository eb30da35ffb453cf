"""Fills in a model's missing predictions, so that a claim is also tested on those rows."""

from dataclasses import replace

import numpy as np

from evalspec.core.arrays import Floats
from evalspec.core.seeds import derive_seed
from evalspec.inference.outputs import Outputs
from evalspec.inference.rows import HeldOut
from evalspec.metrics.metric import PredictionType


def scored_proportion(held_out: HeldOut, model: str) -> float:
    outputs = held_out.outputs.get(model)
    return (
        float(outputs.scored[held_out.tested].mean()) if outputs and len(held_out.tested) else 0.0
    )


def with_chance_predictions(held_out: HeldOut, model: str, seed: int) -> HeldOut:
    """Each unscored test row gets the prediction of a scored one, drawn at random."""
    if not 0 < scored_proportion(held_out, model) < 1:
        return held_out
    outputs, tested = held_out.outputs[model], held_out.tested
    scored, source = outputs.scored[tested], np.arange(len(held_out.y))
    random = np.random.default_rng(derive_seed(seed, "unscored"))
    weight = held_out.outcome.take(tested[scored]).weight
    chances = None if weight is None else weight / weight.sum()
    source[tested[~scored]] = random.choice(tested[scored], np.count_nonzero(~scored), p=chances)

    def filled(found: Outputs) -> dict[PredictionType, Floats]:
        return {type_: values[source] for type_, values in found.by_type.items()}

    # The thresholds were chosen without these rows, so their choice cannot be resampled.
    complete = outputs.changed(filled)
    others = [replace(other, choice=None) for other in complete.others]
    complete = replace(complete, choice=None, others=others)
    return replace(held_out, outputs={**held_out.outputs, model: complete})

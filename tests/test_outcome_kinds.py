"""What every kind of outcome must provide."""

from typing import get_args, get_type_hints

import numpy as np
import pytest

from evalspec.models.recalibration import RECALIBRATIONS
from evalspec.outcomes import KINDS, Binary, Continuous, Multiclass
from evalspec.results.summaries import TaskSummary
from evalspec.spec.data import Outcome

BINARY = Binary(np.array([0.0, 1, 1, 0]))
MULTICLASS = Multiclass(np.array([0.0, 2, 2, 1]), ["a", "b", "c"])
CONTINUOUS = Continuous(np.array([0.5, 7, 7, -3]))


def test_specs_and_results_know_the_same_kinds():
    in_spec = get_args(Outcome.model_fields["kind"].annotation)
    in_results = get_args(get_type_hints(TaskSummary)["outcome_kind"])
    assert set(KINDS) == set(in_spec) == set(in_results)
    assert set(Binary.recalibrations) == set(RECALIBRATIONS)


@pytest.mark.parametrize("outcome", [BINARY, MULTICLASS, CONTINUOUS])
def test_a_subset_keeps_its_kind_and_its_classes(outcome):
    part = outcome.take(np.array([1, 2]))
    assert (type(part), part.classes, len(part)) == (type(outcome), outcome.classes, 2)
    assert part.as_scores().shape == (2, *outcome.score_shape)
    assert outcome.varies()
    assert not part.varies()
    assert not outcome.varies(np.arange(0))


def test_strata_are_classes_or_quartiles():
    assert MULTICLASS.strata().tolist() == [0, 2, 2, 1]
    assert Continuous(np.arange(8.0)[::-1]).strata().tolist() == [3, 3, 2, 2, 1, 1, 0, 0]


def test_each_column_of_scores_predicts_one_class_against_the_rest():
    wider = MULTICLASS.with_score_names(["a", "b", "c", "unseen"])
    assert [part.n_positive for part in wider.per_score()] == [1, 1, 2, 0]
    assert BINARY.per_score() == [BINARY]


def test_descriptions_count_events_or_classes():
    assert BINARY.describe()["n_positive"] == 2
    assert MULTICLASS.describe()["classes"] == {"a": 1, "b": 1, "c": 2}
    found = CONTINUOUS.describe()
    assert (found["n_positive"], found["classes"], found["outcome_mean"]) == (None, {}, 2.875)

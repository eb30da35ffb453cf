"""Axes over the two members of a pair. All tables are simulated."""

import numpy as np
import pandas as pd
import pytest

from evalspec.core.threads import Executor
from evalspec.plan.bind import split_task
from evalspec.plan.validate import validate
from tests.helpers import refusal, roles, run, spec

GIVEN = {"s": {"given": "side"}}


def pairs(names):
    """Each training pair's first member is the second member of a test pair, except in the last."""
    first, second = [*names[:8], *names[16:24]], [*names[8:16], *names[:7], names[24]]
    sides = ["train"] * 8 + ["test"] * 8
    return pd.DataFrame(
        {"bait": first, "prey": second, "side": sides, "label": [0, 1] * 8, "good": range(16)}
    )


def proteins():
    random = np.random.default_rng(0)
    return ["".join(random.choice(list("ACDEFGHIKLMNPQRSTVWY"), 120)) for _ in range(25)]


@pytest.mark.parametrize("together", [True, False])
@pytest.mark.parametrize("kind", ["group", "homology"])
def test_a_name_is_the_same_in_either_column(kind, together):
    table = pairs(proteins() if kind == "homology" else [f"P{k}" for k in range(25)])
    columns = {"p": ["bait", "prey"]} if together else {"a": "bait", "b": "prey"}
    axes = {name: {"kind": kind, "column": column} for name, column in columns.items()}
    found = run(table, axes=axes, splits=GIVEN).findings.query("check == 'related_rows'")
    assert list(found.n) == [7] * len(axes)


def test_a_split_keeps_a_name_on_one_side():
    table = pairs([f"P{k}" for k in range(25)])
    for _, role in roles(
        table, {"by": "p", "folds": 3}, axes={"p": {"column": ["bait", "prey"]}}
    ).items():
        train, test = (table[role == side][["bait", "prey"]].stack() for side in ("train", "test"))
        assert not set(train) & set(test)


def merged(**columns):
    table = pd.DataFrame(columns).assign(label=lambda t: t.index % 2, good=0.0)
    content = spec(axes={name: {"column": name} for name in columns})
    first, second = split_task(validate(content, table), "main", Executor()).axes.values()
    return first is second


def test_numbers_that_coincide_by_chance_are_not_one_set_of_names():
    random = np.random.default_rng(1)
    for low, top, other in [(0, 30, 8), (0, 400, 300), (1000, 1400, 1300), (0, 20_000, 20_000)] * 3:
        patient, site = random.integers(low, top, 1000), random.integers(low, other, 1000)
        assert not merged(patient=patient, site=site)
    family = np.arange(300) // 3 * 3
    assert not merged(person=[f"P{k}" for k in range(300)], family=[f"P{k}" for k in family])
    genes = random.choice(10**6, 200, replace=False)
    assert merged(regulator=random.choice(genes, 300), gene=random.choice(genes, 300))
    assert merged(node_a=random.integers(50, size=300), node_b=random.integers(50, size=300))


def test_a_pair_has_no_single_subgroup():
    table, axes = pairs([f"P{k}" for k in range(25)]), {"p": {"column": ["bait", "prey"]}}
    assert "several columns" in refusal(table, axes=axes, subgroups=["p"])

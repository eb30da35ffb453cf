"""Residue properties against values worked out from the published tables, and a real scan."""

import numpy as np
import pandas as pd
import pytest

from evalspec.models.features import Features
from tests.helpers import SHARED, needs_shared, one, refusal, run

MODEL = {"kind": "estimator", "estimator": "linear", "features": {"substitution": "mutant"}}
OUTCOME = {"outcome": {"column": "y", "kind": "continuous"}}
BLOCKS = {"models": {"m": MODEL}, "splits": {"cv": {"folds": 2}}, "metrics": ["rmse"]}
A_TO_W = np.array([-3, -2.7, 139.2, 0, 2.7, 139.2, 0, 1, 0, 0])
K_TO_D = np.array([-1, 0.4, -57.5, -2, 0.4, 57.5, 2, 1, 0, 0])
STOP, OTHER = np.eye(10)[8:]
EXPECTED = {
    "A1W": A_TO_W,
    "p.(Ala12Trp)": A_TO_W,
    "F10F:k-2d": K_TO_D,
    "A1W:K2D": A_TO_W + K_TO_D,
    "p.[Ala1Trp;Lys2Ter]": A_TO_W + STOP,
    "K2*": STOP,
    "p.Arg97ProfsTer23": STOP,
    "K2del": OTHER,
    "K2_A3insG": OTHER,
    "K2X": STOP,
    "*9Q": OTHER,
    "WT": 0 * STOP,
    "p.Lys2=": 0 * STOP,
    "": np.nan * STOP,
}


def scan(mutants):
    table = pd.DataFrame({"mutant": [*mutants] * 4})
    return table.assign(y=np.random.default_rng(0).normal(size=len(table)))


def test_each_kind_of_mutant(monkeypatch):
    seen, encode = [], Features.encode
    monkeypatch.setattr(
        Features, "encode", lambda self, *a, **k: (seen.append(self), encode(self, *a, **k))[1]
    )
    run(scan(EXPECTED), OUTCOME, **BLOCKS)
    np.testing.assert_allclose(seen[0].numbers, [*EXPECTED.values()] * 4, atol=1e-9)


def test_the_cache_sees_another_old_residue():
    def rmse(first, **model):
        blocks = BLOCKS | {"models": {"m": MODEL | model}}
        return run(scan([first, "K2D", "L3P"]), OUTCOME, **blocks).estimates.value[0]

    first = rmse("A1W")
    assert len({first, rmse("Y1W"), rmse("A1W", features={"one_hot": "mutant"})}) == 3
    assert rmse("A1W") == first


@pytest.mark.parametrize(
    ("mutant", "model", "said"),
    [
        ("1W", {}, "lacks a residue"),
        ("A1", {}, "lacks a residue"),
        ("c.12A>G", {}, "is not a mutant"),
        ("A1W", {"features": {"substitution": "y"}}, "is the outcome"),
        ("A1W", {"features": {"substitutions": "mutant"}}, 'Did you mean "substitution"'),
    ],
)
def test_what_is_refused(mutant, model, said):
    blocks = BLOCKS | {"models": {"m": MODEL | model}}
    assert said in refusal(scan([mutant, "K2D"]), OUTCOME, **blocks)


def test_raw_columns_take_no_encoding():
    model = {"kind": "python", "features": MODEL["features"], "encode": False}
    assert "is an encoding" in refusal(scan(["K2D"]), OUTCOME, **BLOCKS | {"models": {"m": model}})


def test_bases_draw_a_warning():
    assert "only A, C, G and T" in str(run(scan(["A1G", "C2T"]), OUTCOME, **BLOCKS).warnings)


@needs_shared
def test_it_carries_over_to_new_stretches_of_tem1():
    table = pd.read_csv(SHARED / "data/tem1/BLAT_ECOLX_Ranganathan2015_labeled.csv")
    found = run(
        table[["mutant"]].assign(y=table["2500"]),
        OUTCOME,
        axes={"residue": {"kind": "position", "column": "mutant"}},
        splits={"cv": {"by": "residue", "folds": 5, "scheme": "contiguous"}},
        models={"m": MODEL},
        baselines={"one_hot": MODEL | {"features": {"one_hot": "mutant"}}},
        metrics=["spearman"],
    )
    assert list(found.estimates.value) == pytest.approx([0.41, 0.23], abs=0.005)
    assert one(found.comparisons).low > 0

"""For any table and split: no related rows lie on two sides, and every row has a role."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components

import evalspec
from tests.helpers import roles, run

N = 150
FORMS = {
    "folds": {"folds": 3},
    "validated": {"folds": 2, "validation": 0.2},
    "share": {"test": 0.3, "validation": 0.2},
    "conditions": {"test": {"day": {"at_least": 85}}, "validation": {"day": {"at_most": 10}}},
    "dropping_train": {"test": {"day": {"at_least": 90}}, "drop": "train"},
    "given": {"given": "fold"},
    "cutoff": {"by": ["time"], "test": {"from": 70}, "validation": {"from": 55}, "gap": 3},
    "forward": {"by": ["time"], "folds": 2},
}


def world(seed, folder):
    """A table, its axes, and for each axis which pairs of rows are related, by brute force."""
    random = np.random.default_rng(seed)
    domains = [set(random.integers(300, size=random.integers(3))) for _ in range(N)]
    residues = [
        set(random.integers(1, 90, size=random.choice([0, 1, 1, 1, 2, 3]))) for _ in range(N)
    ]
    chromosome, start = random.integers(1, 4, N), random.integers(30_000, size=N)
    end = start + random.choice([1, 50, 2500], N, p=[0.5, 0.45, 0.05])
    person, pairs = random.integers(130, size=N), random.integers(160, size=(2, 40))
    table = pd.DataFrame(
        {
            "label": np.arange(N) % 2,
            "good": random.random(N),
            "gene": random.integers(100, size=N),
            "domains": [";".join(f"PF{d}" for d in some) for some in domains],
            "mutant": [":".join(f"A{at}C" for at in some) or "WT" for some in residues],
            "chrom": [random.choice(["chr", "Chr", ""]) + str(c) for c in chromosome],
            "start": start,
            "end": end,
            "person": [f"P{p}" for p in person],
            "day": random.integers(100, size=N),
            "fold": random.integers(3, size=N),
        }
    )
    kin = pd.DataFrame({"ID1": pairs[0], "ID2": pairs[1]}).map("P{}".format).assign(Kinship=0.25)
    kin.to_csv(folder / "kin.txt", sep=" ", index=False)
    link = np.eye(160, dtype=bool)
    link[pairs[0], pairs[1]] = link[pairs[1], pairs[0]] = True
    absent = ~np.isin(np.arange(160), person)
    outside = connected_components(link & absent & absent[:, None])[1]
    through = (link & absent) @ (outside[:, None] == outside) @ (link & absent).T
    near = (start[:, None] < end + 100) & (start < end[:, None] + 100)
    related = {
        "gene": table.gene.to_numpy()[:, None] == table.gene.to_numpy(),
        "domain": np.array([[bool(a & b) for a in domains] for b in domains]),
        "residue": np.array([[bool(a & b) for a in residues] for b in residues]),
        "locus": near & (chromosome[:, None] == chromosome),
        "kin": (link | through)[np.ix_(person, person)],
    }
    place = {"chromosome": "chrom", "start": "start", "end": "end", "size": "2kb", "buffer": 100}
    axes = {
        "gene": {"column": "gene"},
        "domain": {"column": "domains", "separator": ";"},
        "residue": {"kind": "position", "column": "mutant"},
        "locus": {"kind": "region", **place},
        "kin": {"kind": "kinship", "column": "person", "pairs": folder / "kin.txt"},
        "time": {"kind": "time", "column": "day"},
    }
    return table, axes, related


@pytest.mark.parametrize("form", FORMS)
@settings(max_examples=25, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(
    seed=st.integers(0, 2**31),
    by=st.lists(
        st.sampled_from(["gene", "domain", "residue", "locus", "kin"]),
        min_size=1,
        max_size=2,
        unique=True,
    ),
)
def test_related_rows_are_never_on_two_sides(tmp_path, form, seed, by):
    table, axes, related = world(seed, tmp_path)
    try:
        found = roles(table, FORMS[form] | {"by": by + FORMS[form].get("by", [])}, axes=axes)
    except evalspec.EvalspecError:
        assume(False)
    assert found.shape[0] == N
    assert ((found == "test").sum(axis=1) <= 1).all()
    for _, role in found.items():
        train, spare, test = (role.to_numpy() == side for side in ("train", "validation", "test"))
        assert train.any()
        assert test.any()
        for axis in by:
            assert not related[axis][np.ix_(test, train | spare)].any()
            assert not related[axis][np.ix_(spare, train)].any()
        if "by" in FORMS[form]:
            assert (
                table.day[train | spare].max() + FORMS[form].get("gap", 0) < table.day[test].min()
            )


@pytest.mark.parametrize("seed", range(5))
def test_the_audit_counts_what_brute_force_counts(tmp_path, seed):
    table, axes, related = world(seed, tmp_path)
    found = run(table, axes=axes, splits={"s": {"given": "fold"}}).findings
    found = found.query("check == 'related_rows'").set_index("axis")
    apart = table.fold.to_numpy()[:, None] != table.fold.to_numpy()
    for axis, pairs in related.items():
        assert found.value[axis] == pytest.approx((pairs & apart).any(axis=1).mean())


@pytest.mark.parametrize("axis", ["domain", "residue", "locus", "kin"])
def test_folds_do_not_depend_on_the_order_of_rows(tmp_path, axis):
    table, axes, _ = world(0, tmp_path)
    table["id"], split = np.arange(N) // 2, {"by": axis, "folds": 3}
    first, second = (roles(t, split, {"id": "id"}, axes=axes) for t in (table, table[::-1]))
    assert first.equals(second)

"""Known values on the data of Grimm et al. 2015, Meier et al. 2021 and the GUSTO-I trial."""

import numpy as np
import pandas as pd
import pytest

import evalspec
from tests.helpers import SHARED, needs_shared, one

DATA = SHARED / "data"
pytestmark = needs_shared


@pytest.fixture(scope="module")
def grimm():
    folder = DATA / "grimm2015"
    return evalspec.run(
        {
            "evalspec": 1,
            "data": {"outcome": {"column": "True Label", "positive": 1, "negative": -1}},
            "axes": {"protein": {"column": "Ensembl-Protein-ID"}},
            "splits": {"new_proteins": {"by": "protein", "folds": 5}, "random": {"folds": 10}},
            "models": {"fathmm_w": {"column": "FatHMM-W", "direction": "lower"}},
            "baselines": {
                "polyphen2": {"column": "PolyPhen2"},
                "cadd": {"column": "CADD"},
                "prior": {"kind": "group_mean", "by": "protein"},
            },
            "tasks": {
                "exovar": {"data": {"path": folder / "exovar_tool_scores.csv"}},
                "varibench": {"data": {"path": folder / "varibench_selected_tool_scores.csv"}},
            },
        }
    )


@pytest.mark.parametrize(
    ("model", "exovar", "varibench"),
    [("fathmm_w", 0.9168, 0.9376), ("polyphen2", 0.8444, 0.6822), ("cadd", 0.8271, 0.6634)],
)
def test_grimm_aurocs(grimm, model, exovar, varibench):
    wanted = {"model": model, "metric": "auroc", "split": "new_proteins", "aggregation": "pooled"}
    found = [one(grimm.estimates, task=task, **wanted).value for task in ("exovar", "varibench")]
    assert found == pytest.approx([exovar, varibench], abs=5e-5)


def test_the_protein_prior_wins_only_on_a_random_split(grimm):
    wanted = {"task": "varibench", "model": "prior", "metric": "auroc"}
    assert one(grimm.estimates, split="random", **wanted).value == pytest.approx(0.98, abs=0.005)
    assert one(grimm.estimates, split="new_proteins", **wanted).value == 0.5


def test_varibench_has_few_effective_proteins(grimm):
    wanted = {"task": "varibench", "split": "random", "metric": "auroc", "aggregation": "pooled"}
    found = one(grimm.estimates, model="cadd", **wanted)
    assert (found.n_units, round(found.n_effective)) == (4490, 43)
    # From deleting each protein in a plain loop, with 4 degrees of freedom.
    assert (found.low, found.high) == pytest.approx((0.501, 0.795), abs=0.005)


def test_tem1_published_correlations():
    published = {"vae_ensemble": 0.775500, "pairwise": 0.717671, "independent": 0.614151}
    found = evalspec.run(
        {
            "evalspec": 1,
            "data": {
                "path": DATA / "tem1/BLAT_ECOLX_Ranganathan2015_labeled.csv",
                "id": "mutant",
                "outcome": {"column": 2500, "kind": "continuous"},
            },
            "models": {m: {"column": f"mutation_effect_prediction_{m}"} for m in published},
            "metrics": "spearman",
        }
    ).estimates
    assert dict(zip(found.model, found.value, strict=True)) == pytest.approx(published, abs=5e-7)


def test_gusto_by_region():
    small = {"kind": "estimator", "estimator": "glm", "features": ["age", "sysbp", "pulse"]}
    results = evalspec.run(
        {
            "evalspec": 1,
            "data": {"path": DATA / "gusto/gusto.csv.gz", "outcome": "day30"},
            "splits": {"regions": {"by": "regl", "folds": "each"}},
            "models": {"killip": small | {"features": [*small["features"], "Killip"]}},
            "baselines": {"small": small},
            "metrics": [
                "auroc",
                "oe_ratio",
                "net_benefit@0.1",
                {"name": "nri", "cuts": [0.05, 0.2]},
            ],
        }
    )
    regions = results.estimates.query("model == 'killip' and metric == 'oe_ratio'").dropna(
        subset="subgroup"
    )
    assert (len(regions), regions.n_positive.sum()) == (16, 2851)
    assert regions.value.between(0.75, 1.3).all()
    assert one(results.comparisons, metric="nri").low > 0
    [table] = results.records.reclassifications
    up, down = np.triu(table.events, 1).sum(), np.tril(table.events, -1).sum()
    assert one(results.comparisons, metric="nri_events").difference == pytest.approx(
        (up - down) / 2851
    )
    curve = next(c for c in results.records.curves if (c.kind, c.model) == ("decision", "killip"))
    benefit = results.estimates.query("model == 'killip' and metric == 'net_benefit@0.1'").iloc[0]
    assert np.interp(0.1, curve.x, curve.y) == pytest.approx(benefit.value, abs=5e-4)


def study(data, outcome, **blocks):
    models = {"mean": {"kind": "constant"}}
    return evalspec.run(
        {"evalspec": 1, "data": data | {"outcome": outcome}, "models": models, **blocks}
    )


def sizes(results, role):
    return {
        s.name: [getattr(f, f"n_{role}") for f in s.folds] for s in results.records.tasks[0].splits
    }


def test_clingen_forward_in_time():
    later = {"test": {"from": "2022-01-01"}}
    results = study(
        {"path": DATA / "clingen/clingen_dated.csv"},
        "label",
        axes={"date": {"kind": "time", "column": "approval_date"}},
        splits={"later": {"by": "date", **later}, "new": {"by": ["date", "gene"], **later}},
    )
    assert sizes(results, "train") == {"later": [1827], "new": [1827]}
    assert sizes(results, "test") == {"later": [2940], "new": [1478]}


def test_hapmap_families_leak_and_kinship_does_not():
    folder = DATA / "hapmap"
    pairs = [folder / "MXL_ASW.kin", folder / "MXL_ASW.kin0"]
    found = study(
        {
            "path": folder / "HapMapIII_sample_info.txt",
            "id": "IID",
            "where": {"population": ["MXL", "MEX", "ASW"]},
        },
        {"column": "sex", "positive": 2},
        axes={"kin": {"kind": "kinship", "column": "IID", "pairs": pairs, "degree": 1}},
        splits={"families": {"by": "FID"}, "kinship": {"by": "kin"}},
    ).findings
    leak = one(found, split="families", check="related_rows", axis="kin")
    assert (leak.severity, leak.n >= 5) == ("violation", True)
    assert one(found, split="kinship", check="related_rows", axis="kin").value == 0


def test_the_promoters_published_split_overlaps():
    files = {
        side: [DATA / f"promoters/{side}_{kind}.coords.csv.gz" for kind in ("positive", "negative")]
        for side in ("train", "test")
    }
    found = study(
        {"path": files, "extract": {"label": {"column": "file", "pattern": r"_(\w+)\.coords"}}},
        {"column": "label", "positive": "positive"},
        axes={"locus": {"kind": "region", "chromosome": "region", "start": "start", "end": "end"}},
        splits={"published": {"given": "source"}, "windows": {"by": "locus"}},
    ).findings
    assert (
        "4,101 of 4,119 without"
        in one(found, split="published", check="related_rows", axis="locus").message
    )
    assert one(found, split="windows", check="related_rows", axis="locus").value == 0


def test_tem1_by_position():
    results = study(
        {"path": DATA / "tem1/BLAT_ECOLX_Ranganathan2015_labeled.csv", "id": "mutant"},
        {"column": 2500, "kind": "continuous"},
        axes={"residue": {"kind": "position", "column": "mutant"}},
        splits={s: {"by": "residue", "scheme": s} for s in ("random", "modulo", "contiguous")},
    )
    assert all(sum(folds) == 4996 and min(folds) > 980 for folds in sizes(results, "test").values())
    assert set(results.findings.query("check in ('duplicates', 'related_rows')").value) == {0}


def test_gfp_by_position_and_by_mutation_count():
    counts = {
        "train": {"num_mutations": {"at_most": 2}},
        "test": {"num_mutations": {"at_least": 3}},
    }
    results = study(
        {"path": DATA / "gfp/avgfp_eve.csv.gz", "id": "variant"},
        {"column": "score", "kind": "continuous"},
        axes={"residue": {"kind": "position", "column": "variant"}},
        splits={"positions": {"by": "residue"}, "counts": counts},
    )
    [dropped] = results.records.tasks[0].splits[0].dropped
    assert dropped.n + sum(sizes(results, "test")["positions"]) == 51_714
    assert one(results.findings, split="positions", check="related_rows", axis="residue").value == 0
    assert sizes(results, "train")["counts"][0] + sizes(results, "test")["counts"][0] == 51_714


def test_flips_splits_load_from_the_zip():
    sides = {"validation": {"validation": True}, "test": {"set": "test"}}
    results = study(
        {"path": DATA / "flip_gb1/splits.zip", "member": "two_vs_rest.csv", "id": "sequence"},
        {"column": "target", "kind": "continuous"},
        splits={"given": {"given": "set"}, "validated": sides},
    )
    assert sizes(results, "train") == {"given": [424], "validated": [381]}
    assert sizes(results, "test") == {"given": [8309], "validated": [8309]}


def test_deeploc_folds_leave_no_listed_homolog_in_training(tmp_path):
    folder = DATA / "deeploc"
    axes = {"family": {"kind": "homology", "column": "id", "fasta": folder / "subset2000.fasta"}}
    data, outcome = (
        {"path": folder / "subset2000.labels.tsv", "id": "id"},
        {"column": "label", "kind": "multiclass"},
    )
    results = study(data, outcome, axes=axes, splits={"s": {"by": "family"}})
    results.write(tmp_path, pdf=False)
    fold = pd.read_csv(tmp_path / "rows/splits/s.csv").query("role == 'test'").set_index("id").fold
    pairs = pd.read_csv(folder / "subset2000.pairs.tsv", sep="\t")
    leaks = pairs[fold[pairs.a].to_numpy() != fold[pairs.b].to_numpy()]
    assert len({*leaks.a, *leaks.b}) <= 0.002 * 2000
    assert (len(fold), np.ptp(fold.value_counts()) <= 8) == (2000, True)


def test_hashfrags_split_is_audited():
    files = {side: DATA / f"hashfrag/example_{side}_split.fa" for side in ("train", "test")}
    found = study(
        {"path": files, "extract": {"label": {"column": "sequence", "pattern": "^(.)"}}},
        {"column": "label", "kind": "multiclass"},
        axes={"family": {"kind": "homology", "column": "sequence"}},
        splits={"published": {"given": "source"}},
    ).findings
    assert (
        one(found, check="related_rows", axis="family").n,
        one(found, check="duplicates").n,
    ) == (1640, 1616)


def test_tem1_one_hot_model_beside_a_zero_shot_score():
    ridge = {"kind": "estimator", "estimator": "linear", "features": {"one_hot": "mutant"}}
    found = study(
        {"path": DATA / "tem1/BLAT_ECOLX_Ranganathan2015_labeled.csv", "id": "mutant"},
        {"column": 2500, "kind": "continuous"},
        axes={"residue": {"kind": "position", "column": "mutant"}},
        splits={"contiguous": {"by": "residue", "scheme": "contiguous"}, "random": {}},
        models={
            "vae": {"column": "mutation_effect_prediction_vae_ensemble", "regime": "zero_shot"}
        },
        baselines={"ridge": ridge},
    ).estimates.query("model == 'ridge' and metric == 'spearman'")
    assert list(found.value) == pytest.approx([0.23, 0.81], abs=0.01)


@pytest.mark.parametrize(("member", "value"), [("two_vs_rest", 0.594), ("three_vs_rest", 0.755)])
def test_flips_ridge_values(member, value):
    ridge = {
        "kind": "estimator",
        "estimator": "sklearn.linear_model.Ridge",
        "features": {"one_hot": "sequence"},
    }
    found = study(
        {"path": DATA / "flip_gb1/splits.zip", "member": f"{member}.csv"},
        {"column": "target", "kind": "continuous"},
        splits={"given": {"given": "set"}},
        models={"ridge": ridge},
    ).estimates
    assert one(found, metric="spearman").value == pytest.approx(value, abs=0.001)

"""Seeds, probes, regimes and learning curves."""

import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.metrics import roc_auc_score

import evalspec
from tests.helpers import one, refusal, run, spec, variants, write_study

FOREST = {
    "kind": "estimator",
    "estimator": "sklearn.ensemble.ExtraTreesClassifier",
    "features": ["good", "weak"],
    "params": {"n_estimators": 3},
}


def seeded_file(folder, table, spread):
    random = np.random.default_rng(0)
    lines = pd.concat(
        table.assign(
            seed=seed, prediction=table.good + spread * seed * random.normal(size=len(table))
        )
        for seed in range(4)
    )
    lines[["id", "seed", "prediction"]].to_csv(folder / "p.csv", index=False)
    return lines, {"net": {"kind": "predictions", "path": folder / "p.csv"}}


def test_the_estimate_is_the_mean_over_seeds_and_its_interval_includes_their_spread(tmp_path):
    table = variants(3000)
    lines, models = seeded_file(tmp_path, table, 1.0)
    each = lines.groupby("seed").apply(lambda rows: roc_auc_score(rows.label, rows.prediction))
    found = one(run(table, {"id": "id"}, models=models).estimates, metric="auroc")
    assert (found.value, found.seed_sd, found.n_seeds) == pytest.approx(
        (each.mean(), each.std(), 4)
    )
    assert found.high - found.low > 2 * 2.5 * each.sem()


def test_equal_seeds_change_nothing(tmp_path):
    _, models = seeded_file(tmp_path, variants(), 0.0)
    blocks = {
        "baselines": {"weak": {"column": "weak"}},
        "threshold": "youden",
        "metrics": ["auroc", "mcc"],
    }
    seeded, plain = (
        run(data={"id": "id"}, models=models, **blocks),
        run(data={"id": "id"}, **blocks),
    )
    for table in ("estimates", "comparisons"):
        assert getattr(seeded, table).low.tolist() == pytest.approx(
            getattr(plain, table).low.tolist()
        )


def test_an_estimators_seeds_come_back_as_a_file(tmp_path):
    blocks = {"splits": {"cv": {"folds": 3}}, "subgroups": [{"column": "weak", "quantiles": 2}]}
    first = evalspec.run(
        write_study(tmp_path, None, {"id": "id"}, models={"m": FOREST | {"seeds": 3}}, **blocks)
    )
    first.write(tmp_path / "out", pdf=False)
    assert "Variation between random seeds" in (tmp_path / "out/report.html").read_text()
    file = {"kind": "predictions", "path": tmp_path / "out/rows/predictions/m.csv"}
    again = run(data={"id": "id"}, models={"m": file}, **blocks)
    same = ["model", "metric", "subgroup", "value", "seed_sd"]
    assert again.estimates[same].equals(first.estimates[same])
    # The folds of a file cannot be refitted.
    assert set(first.estimates.training_variance) == {"refits"}
    assert set(again.estimates.training_variance) == {"inflated"}
    assert first.estimates.seed_sd.min() > 0


@pytest.mark.parametrize("form", ["npz", "parquet"])
def test_a_probe_finds_its_layer_and_beats_its_control(tmp_path, form):
    table, random = variants(), np.random.default_rng(0)
    layers = {f"layer_{n}": random.normal(size=(400, 6)) for n in (1, 2, 10)}
    layers["layer_2"][:, 0] = table.good
    backwards = {
        "id": table.id[::-1].to_numpy(str),
        **{n: values[::-1] for n, values in layers.items()},
    }
    if form == "npz":
        np.savez(tmp_path / "e.npz", **backwards)
    else:
        pd.DataFrame({name: list(values) for name, values in backwards.items()}).to_parquet(
            tmp_path / "e.parquet"
        )
    blocks = {
        "splits": {"cv": {"folds": 3}},
        "models": {"p": {"kind": "probe", "embeddings": tmp_path / f"e.{form}"}},
    }
    results = run(table, {"id": "id"}, **blocks)
    assert {fold["layer"] for fold in results.records.choices[0].by_fold} == {"layer_2"}
    assert [point.step for point in results.records.points] == [*layers, "noise"]
    assert one(results.comparisons, metric="auroc", reference="p.control").significant
    assert evalspec.run(results.records.spec, data=table).estimates.equals(results.estimates)
    assert "no embedding for 1 row" in refusal(variants(401), {"id": "id"}, **blocks)


def test_pickled_embeddings_are_not_loaded(tmp_path):
    np.savez(tmp_path / "e.npz", id=variants().id.to_numpy(object), layer=np.zeros((400, 2)))
    models = {"p": {"kind": "probe", "embeddings": tmp_path / "e.npz"}}
    assert "numbers or text" in refusal(data={"id": "id"}, splits={"cv": {}}, models=models)


def test_the_gain_from_pretraining_is_a_paired_difference(tmp_path):
    models = {
        "tuned": {"column": "good", "regime": "fine_tuned"},
        "new": {"column": "weak", "regime": "scratch"},
    }
    results = run(models=models, baselines={"b": {"column": "effect"}})
    gain = one(results.comparisons, model="tuned", reference="new", metric="auroc")
    assert (gain.low > 0, gain.in_family) == (True, False)
    results.write(tmp_path, pdf=False)
    assert "Gain from pretraining" in (tmp_path / "report.html").read_text()


def test_a_learning_curve_rises_to_the_models_own_estimate():
    models = {"m": {"kind": "group_mean", "by": "gene", "learning_curve": [0.05, 0.3]}}
    results = run(variants(3000, 100), splits={"cv": {"folds": 3}}, models=models)
    points = results.records.points
    assert [round(point.x) for point in points] == [100, 600, 2000]
    assert (
        points[0].value
        < points[1].value
        < points[2].value
        == one(results.estimates, metric="auroc").value
    )


def test_a_learning_curve_takes_whole_groups():
    table = variants().assign(gene=np.arange(400) // 50)
    models = {"m": {"kind": "constant", "learning_curve": True}}
    points = run(table, splits={"cv": {"by": "gene", "folds": 2}}, models=models).records.points
    assert [point.x for point in points] == [50, 50, 100, 200]


def probing(path, **keys):
    return {"kind": "probe", "embeddings": path, **keys}


def test_probes_of_different_layers_share_one_axis(tmp_path):
    random, path = np.random.default_rng(0), tmp_path / "e.npz"
    layers = {f"layer_{n}": random.normal(size=(400, 2)) for n in (0, 2, 10)}
    np.savez(path, id=variants().id.to_numpy(str), **layers)
    models = {"a": probing(path, layers=[0, 2]), "b": probing(path, layers=[2, 10])}
    results = run(data={"id": "id"}, splits={"cv": {"folds": 2}}, models=models)
    placed = {(p.step, p.x) for p in results.records.points if p.model in models}
    assert placed == {("layer_0", 0), ("layer_2", 1), ("layer_10", 2)}
    results.write(tmp_path / "out", pdf=False)
    figure = next((tmp_path / "out").rglob("layer.svg")).read_text()
    assert all(name in figure for name in layers)


@pytest.mark.parametrize("form", ["npz", "parquet"])
def test_a_probe_does_not_read_the_outcome(tmp_path, form):
    table, path = variants(), tmp_path / f"e.{form}"
    noise, y = np.random.default_rng(0).normal(size=(400, 1)), table.label.to_numpy(float)
    if form == "npz":
        tokens = np.zeros((400, 2, 2))
        np.savez(path, id=table.id.to_numpy(str), e=noise, label=y[:, None], tokens=tokens)
    else:
        pd.DataFrame({"id": table.id, "e": noise[:, 0], "Label": y}).to_parquet(path)
    results = run(data={"id": "id"}, splits={"cv": {"folds": 2}}, models={"p": probing(path)})
    assert one(results.estimates, model="p", metric="auroc").value < 0.65
    said = " ".join(results.warnings)
    assert "named like an outcome" in said
    assert ('"tokens" (3 dimensions' in said) == (form == "npz")


def test_seeds_exclude_a_fixed_random_state():
    model = FOREST | {"seeds": 3, "params": {"random_state": 0}}
    assert "every seed gives one fit" in refusal(splits={"cv": {}}, models={"m": model})
    content = spec(splits={"cv": {}}, models={"m": {"features": "good", "seeds": 3}})
    with pytest.raises(evalspec.EvalspecError, match="every seed gives one fit"):
        evalspec.run(content, data=variants(), models={"m": ExtraTreesClassifier(random_state=0)})


def test_blank_seeds_and_seeds_that_share_no_row_are_refused(tmp_path):
    lines, models = seeded_file(tmp_path, variants(), 1.0)
    lines.assign(seed=lines.seed.where(lines.seed < 3)).to_csv(tmp_path / "p.csv", index=False)
    assert "is not a seed" in refusal(data={"id": "id"}, models=models)
    lines[lines.seed == lines.index % 4].to_csv(tmp_path / "p.csv", index=False)
    assert "under every seed" in refusal(data={"id": "id"}, models=models)


def test_advice_on_seeds_and_opponents_suits_a_fitted_model():
    def said(model):
        models = {"m": model | {"regime": "scratch"}}
        return " ".join(run(splits={"cv": {"folds": 2}}, models=models).warnings)

    linear = said({"kind": "estimator", "estimator": "linear", "features": "good"})
    assert "seed" not in linear
    assert "not compared with a classical" not in linear
    assert "Set `seeds`" in said(FOREST)


def test_probes_of_two_members_of_a_zip_differ(tmp_path):
    table, path = variants(), tmp_path / "e.zip"
    with zipfile.ZipFile(path, "w") as archive:
        for name in ("good", "weak"):
            archive.writestr(f"{name}.csv", table[["id", name]].to_csv(index=False))
    models = {name: probing({"path": path, "member": f"{name}.csv"}) for name in ("good", "weak")}
    found = run(data={"id": "id"}, splits={"cv": {"folds": 2}}, models=models).estimates
    good, weak = (one(found, model=name, metric="auroc").value for name in models)
    assert good > weak + 0.05

import runpy
import shutil

import numpy as np
import pytest

import evalspec
from tests.helpers import ROOT, command, one


def test_the_imbalanced_example():
    example = runpy.run_path(ROOT / "examples/imbalanced/run.py")
    found = example["study"]().estimates.groupby(["model", "metric"]).value.first()
    assert found["at_one_half"][["auroc", "auprc"]].round(3).tolist() == [0.970, 0.771]
    assert found["at_one_half"][["sensitivity", "ppv"]].round(2).tolist() == [0.57, 0.86]
    assert found["for_90_recall", "sensitivity"] == pytest.approx(0.86, abs=0.01)
    benign = example["all_benign"]()
    assert one(benign, metric="accuracy").value == pytest.approx(0.99)
    assert np.isnan(one(benign, metric="ppv").value)


def test_the_round_trip(tmp_path):
    for folder in ("missense", "round_trip"):
        shutil.copytree(
            ROOT / "examples" / folder, tmp_path / folder, ignore=shutil.ignore_patterns("work")
        )
    spec, out = tmp_path / "round_trip/spec.yaml", tmp_path / "out"
    assert command("split", spec, "-o", spec.with_name("work")).exit_code == 0
    runpy.run_path(spec.with_name("train.py"))
    assert command("run", spec, "-o", out, "--no-pdf", "--strict").exit_code == 0
    found = one(evalspec.load_results(out).estimates, model="tuned", metric="auroc")
    assert (found.n_seeds, found.low > 0.6) == (3, True)
    spec.write_text(spec.read_text() + "seed: 1\n")
    refused = command("run", spec, "-o", out)
    assert (refused.exit_code, "it is no test row" in refused.stderr) == (2, True)


def test_the_capsid_study_shows_what_homologs_add():
    drops = {drop.model: drop for drop in evalspec.run(ROOT / "specs/capsid.yaml").records.drops}
    assert drops["neighbour"].high < 0

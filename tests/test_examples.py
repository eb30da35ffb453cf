import runpy

import numpy as np
import pytest

from tests.helpers import ROOT, one


def test_the_imbalanced_example():
    example = runpy.run_path(ROOT / "examples/imbalanced/run.py")
    found = example["study"]().estimates.groupby(["model", "metric"]).value.first()
    assert found["at_one_half"][["auroc", "auprc"]].round(3).tolist() == [0.970, 0.771]
    assert found["at_one_half"][["sensitivity", "ppv"]].round(2).tolist() == [0.57, 0.86]
    assert found["for_90_recall", "sensitivity"] == pytest.approx(0.86, abs=0.01)
    benign = example["all_benign"]()
    assert one(benign, metric="accuracy").value == pytest.approx(0.99)
    assert np.isnan(one(benign, metric="ppv").value)

import json

import numpy as np
import pytest
from statsmodels.stats.multitest import multipletests

import evalspec
from evalspec.models import paths
from evalspec.models.fitting import ClassifierLearner
from evalspec.plan.resolve import plan_hash, resolve
from tests.helpers import command, run, spec, write_study

TWO = {"good": {"column": "good"}, "weak": {"column": "weak"}}
SPLITS = {"genes": {"by": "gene", "folds": 4}, "random": {"folds": 5}}
BASELINES = {"mean": {"kind": "constant"}, "prior": {"kind": "group_mean", "by": "gene"}}


def test_the_plan_counts_fits_and_tests(tmp_path):
    path = write_study(tmp_path, models=TWO, baselines=BASELINES, splits=SPLITS)
    plan = json.loads(command("plan", path, "--json").stdout)
    assert (plan["fits"], plan["tests"], len(plan["steps"])) == (28, 4, 6)
    assert plan["unit"]["main"]["n_units"] == 40


def test_the_hash_follows_meaning_alone():
    def digest(**blocks):
        return plan_hash(resolve(spec(**({"splits": SPLITS, "baselines": BASELINES} | blocks))))

    assert digest() == digest(seed=0, metrics=["AUC", "auprc"])
    assert digest() == digest(baselines=dict(reversed(BASELINES.items())))
    changes = [{}, {"seed": 1}, {"metrics": ["auprc", "auroc"]}]
    changes.append({"splits": dict(reversed(SPLITS.items()))})
    assert len({digest(**change) for change in changes}) == 4


@pytest.mark.parametrize(
    ("comparisons", "n_tests"),
    [
        ({}, 4),
        ({"pairs": "all"}, 6),
        ({"pairs": [["weak", "good"], ["good", "weak"]]}, 1),
        ({"metrics": "all", "splits": "all"}, 16),
        ({"metrics": "average_precision", "splits": ["random"]}, 4),
        ({"pairs": []}, 0),
    ],
)
def test_only_the_declared_family_has_p_values(comparisons, n_tests):
    results = run(models=TWO, baselines=BASELINES, splits=SPLITS, comparisons=comparisons)
    found = results.comparisons
    assert results.records.family.n_tests == found.in_family.sum() == n_tests
    assert list(found.p.notna()) == list(found.in_family)
    assert found.low.notna().all()


@pytest.mark.parametrize(("method", "theirs"), [("holm", "holm"), ("by", "fdr_by")])
def test_one_family_spans_all_tasks(method, theirs):
    tasks = {name: {"data": {"where": {"gene": {"not": name}}}} for name in ("G1", "G2", "G3")}
    found = run(models=TWO, tasks=tasks, multiple_testing={"method": method}).comparisons
    tested = found[found.in_family]
    assert len(tested) == 3
    assert list(tested.p_adjusted) == pytest.approx(multipletests(tested.p, method=theirs)[1])


@pytest.mark.parametrize(
    ("blocks", "warning"),
    [
        ({"inference": {"method": "delong"}}, "DeLong"),
        ({"splits": dict(reversed(SPLITS.items()))}, "does not keep gene together"),
        ({"multiple_testing": {"method": "none"}}, "not corrected"),
        ({"inference": {"test": "permutation", "resamples": 100}, "comparisons": {"pairs": "all"}},
         "smallest p-value"),
    ],
)  # fmt: skip
def test_weak_designs_draw_a_warning(tmp_path, blocks, warning):
    sound = {
        "models": TWO,
        "baselines": BASELINES | {"other": {"column": "effect"}},
        "splits": SPLITS,
    }
    assert not command("validate", write_study(tmp_path, **sound)).stderr
    result = command("validate", write_study(tmp_path, **(sound | blocks)))
    assert result.exit_code == 0
    assert warning in result.stderr


@pytest.mark.parametrize("splits", [{"a": {"by": "gene", "folds": 2}, "b": {"folds": 3}}, {}])
def test_the_plan_counts_the_refits_that_a_run_makes(tmp_path, monkeypatch, splits):
    made, fitted = [], {"kind": "estimator", "estimator": "glm", "features": ["good", "weak"]}
    monkeypatch.setattr(
        ClassifierLearner,
        "_fit_and_score",
        lambda *a: (made.append(1), np.linspace(0, 1, len(a[-1])))[1],
    )
    # The fits along a regularisation path.
    monkeypatch.setattr(paths, "maximise", lambda x, *_: (made.append(1), np.zeros(len(x)))[1])
    checks = [{"kind": f"feature_{k}", "features": "weak"} for k in ("baseline", "ablation")]
    blocks = {"leakage": [*checks, "shuffled_labels"]}
    if splits:
        factorial = {"kind": "factorial", "model": "m", "factors": {"g": "good", "w": "weak"}}
        blocks |= {"splits": splits, "models": {"m": fitted}, "experiments": {"e": factorial}}
    path = write_study(tmp_path, **blocks)
    evalspec.run(path, cache=False)
    printed = command("plan", path).stdout
    assert f"# fits: {len(made)}\n" in printed
    assert ("main, a: experiment e of m, 6 fits" in printed) == bool(splits)


def test_a_simple_model_is_a_baseline_under_either_key():
    def warned(**models):
        found = run(models=models, splits={"cv": {"folds": 2}}).warnings
        return any("There is no baseline" in warning for warning in found)

    mean = {"kind": "group_mean", "by": "gene"}
    assert warned(**TWO)
    assert not warned(**TWO, mean=mean)

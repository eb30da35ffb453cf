"""A cached result is the one that would be computed, and only what changed is computed."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import evalspec
from evalspec.core import cache, software
from evalspec.core.cache import Cache
from evalspec.core.threads import Executor
from evalspec.homology import builtin
from evalspec.homology.definition import Definition
from evalspec.homology.search import related_pairs
from evalspec.models import out_of_fold
from evalspec.models.estimators import built_in
from evalspec.models.factory import Factory
from tests.axes.homology.sequences import families
from tests.helpers import command, spec, variants, write_study

TABLE = variants(120, 12)
BAYES = {"kind": "estimator", "estimator": "sklearn.naive_bayes.GaussianNB", "features": ["weak"]}
OWN = {"kind": "python", "factory": "model.py:make", "features": ["good", "effect"]}
SOURCE = """
from sklearn.linear_model import SGDClassifier

def make():
    return SGDClassifier(loss="log_loss", alpha=0.5, max_iter=3)
"""


@pytest.fixture
def fitted(monkeypatch, tmp_path):
    """The name of the model, for each fold that is fitted."""
    names, fit = [], out_of_fold._Fitter.__call__
    monkeypatch.setattr(
        out_of_fold._Fitter,
        "__call__",
        lambda self, job: (names.append(self.key[-1]), fit(self, job))[1],
    )
    monkeypatch.chdir(tmp_path)
    (tmp_path / "model.py").write_text(SOURCE)
    return names


def found(table=TABLE, own=None, options=None, **blocks):
    usual = {"splits": {"cv": {"by": "gene", "folds": 2}}, "metrics": ["brier"]}
    content = spec(models={"own": OWN | (own or {}), "bayes": BAYES}, **usual | blocks)
    results = evalspec.run(content, data=table, allow_code=True, **options or {})
    return results.records.model_dump(exclude={"provenance"})


def test_a_second_run_fits_nothing_and_repeats_the_warnings(fitted, cache_folder):
    everything = {
        "own": {"learning_curve": [0.5], "recalibrate": "platt", "tune": {"alpha": [0.1, 1]}},
        "leakage": [{"kind": "feature_ablation", "features": "effect"}],
        "experiments": {"e": {"kind": "factorial", "model": "own", "factors": {"g": "good"}}},
    }
    first = found(**everything)
    assert "In the validation of “own”: Maximum number" in str(first["warnings"])
    fitted.clear()
    assert (found(**everything), fitted) == (first, [])
    assert {path.stat().st_mode & 0o77 for path in (cache_folder, *cache_folder.iterdir())} == {0}


BOTH = {"own", "bayes"}


@pytest.mark.parametrize(
    ("change", "refitted"),
    [
        ({"table": TABLE.assign(good=TABLE.good.where(TABLE.index != 7, 9))}, {"own"}),
        ({"table": TABLE.assign(label=TABLE.label ^ (TABLE.index == 7))}, BOTH),
        ({"table": TABLE.assign(gene=TABLE.gene.shift(fill_value="G0"))}, BOTH),
        ({"table": TABLE[1:]}, BOTH),
        ({"own": {"params": {"alpha": 0.01}}}, {"own"}),
        ({"own": {"tune": {"alpha": [0.01, 0.02]}}}, {"own"}),
        ({"own": {"scale": False}}, {"own"}),
        ({"own": {"seeds": [3]}}, {"own"}),
        ({"own": {"recalibrate": "platt"}}, {"own"}),
        ({"seed": 1}, BOTH),
        ({"metrics": ["auroc"], "own": {"label": "Ours"}}, set()),
    ],
)
def test_an_edit_refits_what_it_touches(fitted, change, refitted):
    before = found()
    fitted.clear()
    after = found(**change)
    assert set(fitted) == refitted
    assert after == found(**change, options={"cache": False})
    assert after["estimates"] != before["estimates"]


def test_an_edit_to_the_factory_is_seen_though_its_size_stays(fitted, tmp_path):
    before = found()
    fitted.clear()
    (tmp_path / "model.py").write_text(SOURCE.replace("0.5", "0.1"))
    assert found()["estimates"] != before["estimates"]
    assert set(fitted) == {"own"}


@pytest.mark.parametrize("part", ["evalspec", "evalspec's source", "scikit-learn"])
def test_other_software_refits_all(fitted, monkeypatch, part):
    found()
    other = software.exact_versions() | {part: software.exact_versions()[part] + "1"}
    monkeypatch.setattr(software, "exact_versions", lambda: other)
    found()
    assert len(fitted) == 16


def test_what_may_depend_on_more_is_not_cached(fitted, tmp_path):
    (tmp_path / "model.py").write_text(SOURCE.replace("0.5", "float(open('alpha').read())"))
    passed, results = {"models": {"bayes": LogisticRegression()}}, []
    for alpha in ("0.1", "0.5"):
        (tmp_path / "alpha").write_text(alpha)
        results.append(found(options=passed)["estimates"])
    assert (len(fitted), results[0] != results[1]) == (16, True)


@pytest.mark.parametrize(
    ("line", "params", "cached"),
    [
        ("import numpy as np; open('log', 'a').write('fit')", {}, True),
        ("import helpers", {}, False),
        ("from os import environ", {}, False),
        ("from numpy import loadtxt as take", {}, False),
        ("pd.read_csv('weights.csv')", {}, False),
        ("__import__('helpers')", {}, False),
        ("from sklearn.datasets import *", {}, False),
        ("", {"words__input": "filename"}, False),
    ],
)
def test_which_factories_are_self_contained(line, params, cached):
    factory = Factory("model.py", (SOURCE + line).encode(), "make", ())
    assert factory.is_self_contained(built_in("glm", params=params)) == cached


def test_a_failed_run_keeps_its_finished_folds(fitted, monkeypatch):
    fit = out_of_fold.Learning.fit

    def sixth_fails(self, fold):
        if len(fitted) == 6:
            raise MemoryError
        return fit(self, fold)

    with monkeypatch.context() as patch:
        patch.setattr(out_of_fold.Learning, "fit", sixth_fails)
        with pytest.raises(evalspec.EvalspecError, match=r"bayes.* fold 1 .*MemoryError"):
            found(options={"jobs": 1})
    found()
    assert fitted[6:] == ["bayes"] * 3


def test_damaged_entries_are_computed_again(fitted, cache_folder):
    before = found()
    cut, flipped, replaced, whole, *_ = cache_folder.iterdir()
    cut.write_bytes(cut.read_bytes()[:100])
    flipped.write_bytes(flipped.read_bytes()[:300] + b"damage" + flipped.read_bytes()[306:])
    replaced.write_bytes(whole.read_bytes())
    assert (found(), found(), len(fitted)) == (before, before, 11)


def test_a_cache_that_cannot_be_written_stops_nothing(fitted, cache_folder):
    cache_folder.write_text("a file")
    assert found() == found(options={"cache": False})


def test_no_cache_and_verify_leave_it_alone(fitted, tmp_path, cache_folder):
    models = {"bayes": BAYES, "mean": {"kind": "constant"}}
    path = write_study(tmp_path, TABLE, splits={"cv": {"folds": 2}}, models=models)
    assert command("run", path, "-o", "out", "--no-pdf", "--no-cache").exit_code == 0
    assert not cache_folder.exists()
    evalspec.run(path)
    assert len(list(cache_folder.iterdir())) == 4
    assert (command("verify", "out").exit_code, fitted.count("bayes")) == (0, 12)


def test_writers_at_once_keep_it_whole_and_bounded(monkeypatch, cache_folder):
    monkeypatch.setattr(cache, "MAX_BYTES", 40 * cache.MIN_BYTES)
    cache_folder.mkdir()
    (cache_folder / "mine.txt").write_text("mine")

    def work(store):
        for number in range(100):
            store.save(key := store.key(number), {"a": np.arange(number)})
            kept = store.load(key)
            assert kept is None or list(kept["a"]) == list(range(number))
        return kept

    with ThreadPoolExecutor(2) as pool:
        assert all(pool.map(work, [Cache(), Cache()]))
    assert 20 < len(list(cache_folder.glob("*.entry"))) <= 50
    assert (cache_folder / "mine.txt").exists()


def test_a_search_resumes_by_block_and_sees_every_edit(monkeypatch, cache_folder):
    monkeypatch.setattr(builtin, "TARGET_BLOCK", (2000, 10))
    texts, blocks, search = families(0, "protein", 8, (80, 90), (0, 0.3)), [], builtin._search_block
    monkeypatch.setattr(builtin, "_search_block", lambda *a: (blocks.append(1), search(*a))[1])

    def pairs(texts, identity=0.3, store=Cache):
        blocks.clear()
        found = related_pairs(
            texts, Definition("protein", identity), executor=Executor(1, cache=store())
        )
        return np.array([found.first, found.second, found.identity, found.related]).tolist()

    first = pairs(texts)
    assert len(blocks) == 4
    next(cache_folder.iterdir()).unlink()
    assert (pairs(texts[::-1]), len(blocks)) == (first, 1)
    for edit in ([texts[0][::-1], *texts[1:]], 0.3), (texts, 0.6):
        assert first != pairs(*edit) == pairs(*edit, store=lambda: None)

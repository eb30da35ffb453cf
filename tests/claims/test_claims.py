"""Verdicts from data, and the published audits."""

import shutil

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, ndtr
from sklearn.metrics import roc_auc_score

import evalspec
from tests.helpers import (
    ROOT,
    SHARED,
    command,
    needs_shared,
    one,
    refusal,
    run,
    variants,
    write_study,
)

WEAK = {"weak": {"column": "weak"}}
GENE = {"gene": {"column": "gene"}}


def verdicts(table=None, data=None, *, claims, **blocks):
    named = {f"c{k}": {"model": "good"} | claim for k, claim in enumerate(claims)}
    found = run(table, data, claims=named, **blocks).claims
    return "".join(verdict[0] for verdict in found.verdict), found


def test_a_value_is_judged_at_its_printed_precision():
    table = variants()
    true = roc_auc_score(table.label, table.good)
    texts = f"{true:.2f}", f"{100 * true:.1f}%", f"{true + 0.002:.3f}", "0.60"
    letters, found = verdicts(claims=[{"kind": "value", "value": text} for text in texts])
    assert letters == "sscc"
    assert ("inside" in found.message[2], "outside" in found.message[3]) == (True, True)


def test_intervals_are_bonferroni_and_decide():
    claims = [
        {"kind": "better", "than": "weak"},
        {"kind": "better", "than": "weak", "margin": 0.4},
        {"kind": "non_inferior", "model": "weak", "than": "good", "margin": 0.4},
        {"kind": "at_least", "value": 0.78},
        {"kind": "at_least", "value": 0.6},
    ]
    letters, found = verdicts(claims=claims, baselines=WEAK, axes=GENE)
    assert letters == "scsis"
    wide = run(baselines=WEAK, axes=GENE, inference={"level": 0.99}).comparisons
    assert (found.level[0], found.low[0]) == (0.99, one(wide, metric="auroc").low)


def risks(n=6000):
    random = np.random.default_rng(0)
    risk, site = expit(random.normal(0, 1.5, n)), random.choice([*"abc"], n)
    table = pd.DataFrame({"label": 1 * (random.random(n) < risk), "good": risk, "site": site})
    return table.assign(weak=np.where(site == "c", random.random(n), risk))


def test_calibration_equity_and_a_metric_where_lower_is_better():
    models = {name: {"column": name, "output": "probability"} for name in ("good", "weak")}
    kinds = {"kind": "calibrated"}, {"kind": "equitable", "across": "site"}
    claims = [kind | {"model": model} for kind in kinds for model in models]
    claims += [
        {"kind": "better", "than": "weak", "metric": "brier"},
        {"kind": "at_least", "value": 0.1, "metric": "brier"},
    ]
    letters, found = verdicts(risks(), claims=claims, models=models)
    assert letters == "scscsc"
    assert "site=c" in found.message[3]


def test_a_claim_that_rests_on_a_random_split():
    table = variants(2000).assign(label=lambda t: t.gene.str[1:].astype(int) % 2)
    letters, found = verdicts(
        table,
        claims=[
            {"kind": "at_least", "model": "prior", "value": 0.7},
            {"kind": "generalises", "model": "prior", "across": "genes"},
            {"kind": "generalises", "across": "genes"},
        ],
        baselines={"prior": {"kind": "group_mean", "by": "gene"}},
        splits={"random": {"folds": 5}, "genes": {"by": "gene"}},
    )
    assert (letters[0], letters[2], found.value[1]) == ("s", "n", -0.5)
    assert "supported" not in (found.verdict[1], found.on_stricter_splits[0]["genes"])
    assert "related_rows" in found.caveat_checks[0]


def test_false_claims_are_seldom_supported_across_a_family():
    """Each claim is on its boundary, where it is hardest to refuse."""
    truth, wrong = ndtr(1 / 2), 0
    claims = [{"kind": "at_least", "model": m, "value": f"{truth:.6f}"} for m in ("good", "weak")]
    claims += [
        {"kind": "better", "model": a, "than": b} for a, b in (["good", "weak"], ["weak", "good"])
    ]
    for seed in range(400):
        random = np.random.default_rng(seed)
        gene, y = random.integers(50, size=500), 1 * (random.random(500) < 0.3)
        scores = {
            m: y + random.normal(size=500) + random.normal(size=50)[gene] for m in ("good", "weak")
        }
        table = pd.DataFrame({"label": y, "gene": gene, **scores})
        wrong += (
            "s" in verdicts(table, claims=claims, baselines=WEAK, axes=GENE, metrics="auroc")[0]
        )
    assert wrong / 400 <= 0.05


@pytest.mark.parametrize(
    ("claim", "message"),
    [
        ({"kind": "better", "than": "waek"}, 'Did you mean "weak"'),
        ({"kind": "non_inferior", "than": "weak"}, "needs a `margin`"),
        ({"kind": "value", "value": "high"}, "is not a number"),
        ({"kind": "value", "value": 1, "metric": "rmse"}, "needs a continuous outcome"),
        ({"kind": "value", "value": 86}, "Write 85% or 0.85"),
        ({"kind": "value", "value": 1}, "how it was rounded"),
        ({"kind": "non_inferior", "than": "weak", "margin": 5}, "cannot be 5"),
        ({"kind": "calibrated"}, "not probabilities"),
        ({"kind": "generalises", "across": "all"}, "no other split"),
        ({"kind": "equitable", "across": "ancestry"}, "ancestry"),
        ({"kind": "value", "value": 1, "experiment": "e"}, "no experiment"),
    ],
)
def test_bad_claims(claim, message):
    assert message in refusal(claims={"c": {"model": "good"} | claim}, baselines=WEAK)


def test_strict_and_the_report(tmp_path):
    for value, status in (("0.6", 0), ("0.78", 1)):
        claim = {"kind": "at_least", "model": "good", "value": value, "quote": "<b>Good</b>"}
        spec = write_study(tmp_path, claims={"c": claim})
        assert (
            command("run", spec, "-o", tmp_path / "o", "--no-pdf", "--strict").exit_code == status
        )
    html = (tmp_path / "o/report.html").read_text()
    assert "&lt;b&gt;Good" in html
    assert "Inconclusive" in html.partition("<nav")[0]


def published(name, tmp_path):
    (tmp_path / "data").symlink_to(SHARED / "data")
    return evalspec.run(shutil.copy(ROOT / f"specs/published/{name}.yaml", tmp_path))


@needs_shared
@pytest.mark.parametrize(
    ("name", "expected"), [("proteingym", "si"), ("tem1", "ssss"), ("grimm2015", "s")]
)
def test_published_claims(name, expected, tmp_path):
    found = published(name, tmp_path).claims
    assert "".join(verdict[0] for verdict in found.verdict).startswith(expected)
    if name == "grimm2015":
        assert found.caveat_checks[0] == ["group_prior", "group_size", "within_group"]
        assert found.verdict[1] != "supported"


@needs_shared
@pytest.mark.parametrize(("name", "share"), [("deeploc", 0.092), ("promoters", None)])
def test_published_splits(name, share, tmp_path):
    found = one(published(name, tmp_path).findings, check="related_rows")
    if share:
        assert found.value == pytest.approx(share, abs=0.003)
    else:
        assert "4,101 of 4,119 without" in found.message


def test_a_subgroup_without_test_rows_leaves_equity_open():
    table = risks().assign(side=lambda t: np.where(t.site == "c", "train", "test"))
    claims, models = [{"kind": "equitable", "across": "site"}], {"good": {"column": "weak"}}
    letters, found = verdicts(table, claims=claims, models=models, splits={"s": {"given": "side"}})
    assert (letters, "1 further subgroup could not be" in found.message[0]) == ("i", True)


def test_a_printed_value_may_be_pooled_over_folds():
    table = variants().assign(fold=np.arange(400) % 2, good=lambda t: t.good + 2 * t.fold)
    letters, found = verdicts(
        table,
        claims=[{"kind": "value", "value": f"{roc_auc_score(table.label, table.good):.4f}"}],
        models={"good": {"column": "good", "trained_in": "s"}},
        splits={"s": {"given": "fold"}},
    )
    assert (letters, "within folds is" in found.message[0]) == ("s", True)


def test_a_loss_on_later_rows_is_not_diluted_by_them():
    table = variants(3000).assign(year=np.repeat([2018, 2021], [600, 2400]))
    table["good"] = np.where(table.year < 2020, table.label + 0.2 * table.weak, table.good)
    axes = {"year": {"kind": "time", "column": "year"}}
    splits = {"all": {"folds": 5}, "later": {"by": "year", "test": {"from": 2020}}}
    claims = [{"kind": "generalises", "across": "later"}]
    letters, found = verdicts(table, claims=claims, axes=axes, splits=splits)
    early, late = (roc_auc_score(part.label, part.good) for _, part in table.groupby("year"))
    assert (letters, found.value[0]) == ("c", pytest.approx(late - early))


def test_a_calibration_claim_bears_a_metric_that_is_not_listed():
    claims, models = [{"kind": "calibrated", "metric": "brier"}], {"good": {"column": "p"}}
    models["good"]["output"] = "probability"
    table = variants().assign(p=lambda t: 1 / (1 + np.exp(-t.good)))
    assert "calibration slope" in verdicts(table, claims=claims, models=models)[1].message[0]


def test_equity_across_time_needs_its_periods():
    claims = {"c": {"kind": "equitable", "model": "good", "across": "when"}}
    assert "`cuts`" in refusal(axes={"when": {"kind": "time", "column": "weak"}}, claims=claims)


def test_a_subgroups_value_may_be_pooled_or_a_plain_mean_over_folds():
    table = variants().assign(
        fold=np.arange(400) % 7 % 3, half=np.where(np.arange(400) % 2, "a", "b")
    )
    table["good"] += table.fold
    own = table[table.half == "a"]
    each = [roc_auc_score(part.label, part.good) for _, part in own.groupby("fold")]
    values = np.mean(each), roc_auc_score(own.label, own.good), 0.5
    letters, found = verdicts(
        table,
        claims=[{"kind": "value", "value": f"{v:.5f}", "subgroup": "half=a"} for v in values],
        models={"good": {"column": "good", "trained_in": "s"}},
        splits={"s": {"given": "fold"}},
        subgroups=["half"],
    )
    assert (letters, "plain mean over 3 folds" in found.message[0]) == ("ssc", True)

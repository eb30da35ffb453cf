"""Scores, sequences and categories in the forms in which they arrive. The data are simulated."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import brier_score_loss, roc_auc_score

from tests.helpers import one, refusal, run, variants

CV = {"cv": {"folds": 3}}


@pytest.mark.parametrize("spell", [float, "{}%".format])
def test_risks_in_percent(spell):
    table = variants().assign(risk=lambda rows: (100 * expit(rows.good)).round(1))
    expected = brier_score_loss(table.label, table.risk / 100)
    assert "output: percent" in refusal(
        table, models={"m": {"column": "risk", "output": "probability"}}
    )
    models = {"m": {"column": "risk", "output": "percent"}}
    found = run(table.assign(risk=table.risk.map(spell)), models=models, metrics=["brier"])
    assert found.estimates.value[0] == pytest.approx(expected)


def test_infinite_scores_are_ranked_but_have_no_mean():
    table = variants()
    expected = roc_auc_score(table.label, table.good.clip(-1.5, 1.5))
    table["good"] = table.good.where(table.good.abs() < 1.5, np.inf * table.good)
    models = {"m": {"column": "good", "recalibrate": "platt"}}
    found = run(table, models=models, metrics=["auroc", "calibration_slope"]).estimates
    assert found.value[0] == pytest.approx(expected)
    assert found.value[1] == pytest.approx(1, abs=0.2)
    assert "cohens_d needs finite" in refusal(table, metrics=["auroc", "cohens_d"])
    assert "`adjust` needs finite" in refusal(table, models={"m": models["m"] | {"adjust": "weak"}})


@pytest.mark.parametrize("form", ["[{}]", "tensor([{}])", "np.float32({})"])
def test_a_printed_list_of_scores_is_a_list(form):
    table = variants()
    models = {"m": {"column": "good", "reduce": "max"}}
    found = run(table.assign(good=table.good.map(form.format)), models=models).estimates
    assert found.value[0] == pytest.approx(roc_auc_score(table.label, table.good))


def sense_and_antisense(letter):
    """Positives hold a motif, and negatives its reverse complement."""
    random, label = np.random.default_rng(0), np.arange(90) % 2
    flanks = ["".join(random.choice(list("ACGT"), 12 + n % 3)) for n in range(90)]
    motifs = np.where(label, "TGCATGT", "ACATGCA")
    texts = [(f[:6] + m + f[6:]).replace("T", letter) for f, m in zip(flanks, motifs, strict=True)]
    return pd.DataFrame({"label": label, "seq": texts})


@pytest.mark.parametrize("kind", ["kmer", "pwm", "feature", "file"])
def test_rna_is_read_on_one_strand_and_dna_on_both(kind, tmp_path):
    rows = (" ".join("9" if base == letter else "0" for base in "TGCATGT") for letter in "ACGT")
    (tmp_path / "motif.txt").write_text(">M\n" + "\n".join(rows))

    def auroc(letter, **strand):
        model = {
            "feature": {"kind": "estimator", "estimator": "linear", "tune": False}
            | {"features": {"kmer": "seq", "k": 5} | strand},
            "file": {"kind": "pwm", "column": "seq", "path": str(tmp_path / "motif.txt")} | strand,
        }.get(kind, {"kind": kind, "column": "seq"} | strand)
        return run(sense_and_antisense(letter), models={"m": model}, splits=CV).estimates.value[0]

    assert min(auroc("U"), auroc("T", strand="forward")) > 0.95
    assert max(auroc("T"), auroc("U", strand="both")) < 0.75


def test_centre_codes_are_categories_when_the_spec_says_so():
    table = variants().assign(centre=lambda rows: 11001 + rows.gene.str[1:].astype(int) % 8)

    def adjusted(rows, data=None, **blocks):
        found = run(rows, data, models={"m": {"column": "good", "adjust": "centre"}}, **blocks)
        return one(found.estimates, metric="adjusted_odds_ratio_per_sd").value, found.warnings

    expected = pytest.approx(adjusted(table.assign(centre="C" + table.centre.astype(str)))[0])
    assert adjusted(table, {"categorical": "centre"})[0] == expected
    assert adjusted(table, axes={"centre": {"column": "centre"}})[0] == expected
    assert adjusted(table, {"categorical": []})[0] != expected
    unrelated = table.assign(centre=np.arange(len(table)) % 8)
    assert "data.categorical" in str(adjusted(unrelated)[1])
    model = {"kind": "estimator", "estimator": "glm", "features": "centre"}
    assert "may be codes" in refusal(table, models={"m": model}, splits=CV)
    assert 'no column "center"' in refusal(table, {"categorical": "center"})


def test_small_codes_that_a_line_cannot_adjust_for_are_refused():
    table = variants().assign(centre=np.arange(400) % 8 + 1)
    outcome = {"outcome": {"column": "effect", "kind": "continuous"}}
    models = {"m": {"column": "good", "adjust": "centre"}}
    uneven = table.assign(effect=table.effect + 2 * (table.centre % 2))
    assert "may be codes" in refusal(uneven, outcome, models=models)
    trend = table.assign(effect=table.effect + table.centre)
    assert run(trend, outcome, models=models).estimates.value.notna().all()


def test_round_doses_are_quantities():
    table = variants().assign(dose=np.resize([1000, 1250, 1500], 400))
    model = {"kind": "estimator", "estimator": "glm", "features": ["good", "dose"]}
    assert run(table, models={"m": model}, splits=CV).estimates.value[0] > 0.7


def test_declared_categories_are_counted_in_table_1():
    table = variants().assign(centre=np.arange(400) % 8 + 1)
    model = {"kind": "estimator", "estimator": "glm", "features": "centre"}
    results = run(table, {"categorical": "centre"}, models={"m": model}, splits=CV)
    (centre,) = results.records.tasks[0].characteristics.variables
    assert [counts[0] for counts in centre.levels.values()] == [50] * 8


def test_nothing_is_recalibrated_on_the_test_period():
    table = variants().assign(day=np.arange(400), late=lambda t: t.good.where(t.index >= 200))
    models = {
        "late": {"column": "late", "recalibrate": "platt"},
        "good": {"column": "good", "recalibrate": "platt"},
    }
    found = run(
        table,
        models=models,
        axes={"day": {"kind": "time", "column": "day"}},
        splits={"forward": {"by": "day", "test": 0.5}},
        metrics=["auroc", "brier"],
    ).estimates
    found = found[found.subgroup.isna()]
    withheld = one(found, model="late", metric="brier")
    assert np.isnan(withheld.value)
    assert "before the test period" in withheld.note
    assert one(found, model="good", metric="brier").value < 0.25


def test_a_declared_category_that_gives_the_outcome_away_is_flagged():
    table = variants().assign(ward=lambda t: 2 * (t.index % 4) + t.label)
    model = {"kind": "estimator", "estimator": "linear", "features": "ward", "tune": False}
    results = run(table, {"categorical": "ward"}, models={"m": model}, splits=CV)
    assert one(results.findings, check="single_feature").status == "flagged"

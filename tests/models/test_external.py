"""Scores and predictions that were made elsewhere."""

import pandas as pd
import pytest

import evalspec
from tests.helpers import command, one, refusal, run, variants, write_study

SPLITS = {"genes": {"by": "gene", "folds": 4}, "random": {"folds": 3}}
MODELS = {"net": {"kind": "predictions", "path": "net.csv"}, "good": {"column": "good"}}


@pytest.fixture
def study(tmp_path):
    table = variants()
    table.loc[:1, "id"] = ["=1+1", "-12A>G"]
    path = write_study(tmp_path, table, {"id": "id"}, splits=SPLITS, models=MODELS)
    assert command("split", path, "-o", tmp_path).exit_code == 0
    folds = pd.concat(
        pd.read_csv(tmp_path / f"rows/splits/{name}.csv").assign(split=name) for name in SPLITS
    )
    score = folds.id.str.lstrip("'").map(table.set_index("id").good)
    lines = folds.assign(prediction=score + 100 * folds.fold)

    def submit(edit=lambda tested: tested):
        edit(lines[lines.role == "test"]).to_csv(tmp_path / "net.csv", index=False)
        return evalspec.run(path)

    return submit


def test_the_round_trip_is_evaluated_within_folds(study):
    found = study(lambda lines: lines.sample(frac=1, random_state=0))
    assert (found.comparisons.difference == 0).all()
    assert (found.estimates.n == 400).all()


@pytest.mark.parametrize(
    ("edit", "complaint"),
    [
        (lambda lines: lines.assign(fold=(lines.fold + 1) % 3), "its role is train"),
        (lambda lines: lines.assign(fold=lines.fold + 1), "numbered from 0"),
        (lambda lines: pd.concat([lines, lines[:1]]), "more than once"),
        (lambda lines: lines.replace({"id": {"v00007": "w7"}}), "not in the data"),
        (lambda lines: lines.replace({"split": {"genes": "gene"}}), 'Did you mean "genes"'),
        (lambda lines: lines.drop(columns="fold"), 'needs a column "fold"'),
        (lambda lines: lines.drop(columns="split"), 'needs a column "split"'),
        (lambda lines: lines.drop(columns="prediction"), 'no column "prediction"'),
        (lambda lines: lines.assign(prediction=None), "predicts none"),
    ],
)
def test_predictions_are_checked_against_the_folds(study, edit, complaint):
    with pytest.raises(evalspec.EvalspecError, match=complaint):
        study(edit)


def test_missing_predictions_are_counted(study):
    found = study(lambda lines: lines[lines.split == "genes"][10:])
    wanted = {"model": "net", "metric": "auroc"}
    assert one(found.estimates, split="genes", **wanted).n == 390
    assert "no predictions" in one(found.estimates, split="random", **wanted).note
    assert any("10 test rows" in warning for warning in found.warnings)


def test_row_numbers_need_a_pinned_table():
    assert "sha256" in refusal(models={"net": MODELS["net"]})


def test_a_runs_own_predictions_read_back(tmp_path):
    blocks = {"splits": SPLITS, "models": {"net": {"kind": "group_mean", "by": "gene"}}}
    first = evalspec.run(write_study(tmp_path, data={"id": "id"}, **blocks))
    first.write(tmp_path / "out", pdf=False)
    blocks["models"] = {"net": {"kind": "predictions", "path": "out/rows/predictions/net.csv"}}
    second = evalspec.run(write_study(tmp_path, data={"id": "id"}, **blocks))
    # Only the fitted model can be refitted, so the confidence intervals differ.
    assert second.estimates.value.equals(first.estimates.value)


def test_trained_in_confines_a_column_to_its_split():
    found = run(splits=SPLITS, models={"m": {"column": "good", "trained_in": "genes"}}).estimates
    assert one(found, split="genes", metric="auroc").aggregation == "within_folds"
    assert found[found.split == "random"].value.isna().all()


def test_direction():
    table = variants().assign(good=lambda table: -table.good)
    lower = run(table, models={"good": {"column": "good", "direction": "lower"}})
    assert lower.records.estimates == run().records.estimates
    assert "Below chance: good" in run(table).warnings[0]


def test_a_reversed_score_has_no_error_metric():
    data = {"outcome": {"column": "effect", "kind": "continuous"}}
    models = {"m": {"column": "good", "direction": "lower"}}
    assert run(data=data, models=models, metrics="rmse").estimates.value.isna().all()


def test_probabilities_are_checked():
    assert "not a probability" in refusal(models={"m": {"column": "good", "output": "probability"}})

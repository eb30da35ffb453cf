import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from tests.helpers import one, refusal, run, variants


def labelled(*labels):
    return variants().assign(label=np.resize(np.array(labels, object), 400))


def test_every_row_is_counted_once():
    table = labelled("Pathogenic", "benign", "VUS", "", "PATHOGENIC").assign(
        stars=np.resize([0, 1, 2, np.nan], 400)
    )
    table.loc[1, "id"] = "-"
    outcome = {"column": "label", "positive": "Pathogenic", "exclude": "VUS"}
    data = {"id": "id", "outcome": outcome, "where": {"stars": {"at_least": 1}}}
    task = run(table, data).records.tasks[0]
    assert {left.reason: left.n for left in task.excluded} == {
        "stars must be at least 1": 200,
        'the outcome is "VUS"': 40,
        "the outcome is missing": 40,
        "the id is missing": 1,
    }
    assert (task.n_read, task.n, task.n_positive) == (400, 119, 80)


def test_a_label_in_no_list_is_an_error_with_its_count():
    table = labelled(
        "Pathogenic", "Benign", "Conflicting_classifications_of_pathogenicity", "Benign"
    )
    for negative in ([], ["Benign"]):
        outcome = {"column": "label", "positive": "Pathogenic", "negative": negative}
        assert 'pathogenicity" (100 rows)' in refusal(table, {"outcome": outcome})


@pytest.mark.parametrize("labels", [(1, -1), (1, 2), ("yes", "no")])
def test_the_positive_class_is_never_guessed(labels):
    assert "`positive`" in refusal(labelled(*labels))


def test_one_class_is_an_error():
    assert "same outcome" in refusal(labelled(1))


@pytest.mark.parametrize(
    ("condition", "query"),
    [
        ({"gene": "G1"}, "gene == 'G1'"),
        ({"gene": ["G1", "G2"]}, "gene in ['G1', 'G2']"),
        ({"gene": {"not": "G1"}}, "gene != 'G1'"),
        ({"weak": {"at_least": 0, "at_most": 2}}, "0 <= weak <= 2"),
        ({"weak": {"present": False}}, "weak != weak"),
    ],
)
def test_where(condition, query):
    table = variants(1000)
    table.loc[::7, "weak"] = np.nan
    found = run(table, {"where": condition}).estimates
    pd.testing.assert_frame_equal(found, run(table.query(query)).estimates)


def test_a_where_value_that_no_row_has():
    assert "no row is left" in refusal(data={"where": {"gene": "G999"}})
    assert "G999" in run(data={"where": {"gene": {"not": "G999"}}}).warnings[0]


def test_ids_stay_text_and_an_allele_may_be_a_dash():
    table = variants(4).assign(id=["007", "7", "8", "8"], alt=["A", "A", "-", "T"])
    table["label"] = [0, 1, 0, 1]
    assert run(table, {"id": ["id", "alt"]}).records.tasks[0].n == 4


class TestJoin:
    def join(self, tmp_path, other):
        other.to_csv(tmp_path / "other.csv", index=False)
        return {"join": [{"path": tmp_path / "other.csv", "key": "id"}]}

    def test_unmatched_rows_are_kept_and_counted(self, tmp_path):
        table = variants()
        data = self.join(tmp_path, table[["id", "good"]][:99:-1])
        results = run(table.drop(columns="good"), data)
        assert results.records.tasks[0].joins[0].n_unmatched == 100
        expected = one(run(table[100:]).estimates, metric="auroc").value
        assert one(results.estimates, metric="auroc").value == expected

    def test_a_repeated_key(self, tmp_path):
        data = self.join(tmp_path, variants()[["id"]].iloc[[0, 1, 0]])
        assert "other.csv:4" in refusal(data=data)

    def test_a_column_in_both_tables(self, tmp_path):
        assert "each have" in refusal(data=self.join(tmp_path, variants()[["id", "good"]]))

    def test_no_match(self, tmp_path):
        assert "no row finds" in refusal(data=self.join(tmp_path, pd.DataFrame({"id": ["x"]})))


def test_a_repeated_header_matters_only_if_it_is_used():
    table = variants()[["label", "gene", "weak", "id", "good"]]
    table.columns = ["label", "gene", "score", "id", "score"]
    assert "2 columns named" in refusal(table, models={"m": {"column": "score"}})
    found = run(table, models={"good": {"column": {"name": "score", "after": "id"}}})
    pd.testing.assert_frame_equal(found.estimates, run().estimates)


def test_single_precision_columns_meet_their_own_values():
    table = variants().assign(af=np.resize([0.01, 0.1], 400))
    table.loc[:9, "good"] = -999.9
    data = {"where": {"af": {"at_least": 0.01, "at_most": 0.1}}, "missing": -999.9}
    assert run(table.astype({"af": "float32", "good": "float32"}), data).estimates.n[0] == 390


def test_a_decimal_matches_however_it_is_spelt():
    table = variants().assign(k=np.resize(["0.50", ".5", "5e-1", "0.05"], 400))
    assert run(table, {"where": {"k": 0.5}}).records.tasks[0].n == 300


def test_none_and_minus_can_be_classes():
    for positive, negative in (("+", "-"), ("severe", "None")):
        data = {"outcome": {"column": "label", "positive": positive}}
        assert run(labelled(positive, negative), data).records.tasks[0].n == 400
    assert '"None" (' in refusal(labelled("severe", "mild", "None"), data)


def test_an_outcome_of_numbers_can_be_cut_in_two():
    table = variants().assign(effect=lambda t: t.effect.round(), call=lambda t: 1 * (t.good > 0))
    table.loc[:9, "effect"] = np.nan
    models = {"good": {"column": "good"}, "call": {"column": "call", "output": "label"}}
    outcome = {"column": "effect", "positive_if": {"at_least": 2}}
    found = run(table, {"outcome": outcome}, models=models, metrics=["auroc", "sensitivity"])
    rows = table.dropna(subset="effect")
    positive = rows.effect >= 2
    auroc = one(found.estimates, model="good", metric="auroc")
    assert (auroc.n, auroc.value) == (390, pytest.approx(roc_auc_score(positive, rows.good)))
    sensitivity = one(found.estimates, model="call", metric="sensitivity").value
    assert sensitivity == pytest.approx(rows.call[positive].mean())


def test_a_declared_gap_is_no_group_however_it_is_saved():
    table = variants().assign(site=np.resize(["-999.0", "1.0", "2.0", "3.0"], 400))
    found = run(table, {"missing": ["-999"]}, axes={"site": {"column": "site"}})
    assert found.records.tasks[0].axes[0].n_missing == 100


def test_an_outcome_with_brackets_in_its_name_is_no_pattern():
    table = variants().rename(columns={"effect": "IC50 [nM]"})
    outcome = {"columns": ["IC50 [nM]", "weak"], "kind": "continuous"}
    models = {"m": {"column": {"IC50 [nM]": "good", "weak": "good"}}}
    assert len(run(table, {"outcome": outcome}, models=models).records.tasks[0].tracks) == 2

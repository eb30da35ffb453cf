"""What the report says."""

import re

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from evalspec.core.messages import COUNT, Message, advise, counted
from evalspec.report.advice import Advice
from evalspec.report.exhibits import Cell, Row
from evalspec.report.notes import Notes
from tests.helpers import one, run, variants
from tests.report.text import report_text

WORDS = {"observations": "participants", "event": "died"}


@pytest.fixture(scope="module")
def validation():
    """Risks that are twice too high, and missing for half of those who died."""
    random = np.random.default_rng(0)
    table = variants(2000)
    risk = random.uniform(0.05, 0.9, len(table))
    table["label"] = (random.random(len(table)) < risk / 2).astype(int)
    table["risk"] = risk
    table.loc[table.index[table.label == 1][::2], "risk"] = np.nan
    results = run(
        table,
        models={"score": {"column": "risk", "output": "probability"}},
        baselines={"weak": {"column": "weak"}},
        metrics=["c_statistic", "oe_ratio", "net_benefit@0.1"],
        report=WORDS,
    )
    return table, results, report_text(results.records)


def test_the_first_page_is_a_structured_abstract(validation):
    _, results, text = validation
    leads = [line.partition(".")[0] for line in text["summary"].splitlines()[1:7]]
    assert leads == [
        "Design", "Participants", "Discrimination", "Calibration", "Clinical utility", "Comparison",
    ]  # fmt: skip
    ratio = one(results.estimates, model="score", metric="oe_ratio")
    assert f"O/E ratio was {ratio.value:.3f} (95% CI {ratio.low:.3f} to" in text["summary"]
    assert "risks were too high on average" in text["summary"]
    assert "The C statistic was" in text["summary"]
    assert "net benefit at a 10% risk threshold" in text["summary"]


def test_the_counts_are_those_analysed(validation):
    table, _, text = validation
    lost, events = table.risk.isna().sum(), table.label.sum()
    for section in ("summary", "data", "methods"):
        assert f"Of 2,000 participants, {events} ({events / 2000:.1%}) died." in text[section]
        assert (
            f"including {lost} of the {events} events, leaving {2000 - lost:,} participants"
            in text[section]
        )
        assert "had a missing outcome or prediction" not in text[section]


def test_keys_of_the_spec_appear_only_in_the_closing_sections(validation):
    *_, text = validation
    assert list(text)[-1] == "notes"
    with_keys = {name for name, section in text.items() if "`" in section}
    assert {"notes"} <= with_keys <= {"notes", "provenance", "checklists"}


def test_folds_are_numbered_from_one():
    text = report_text(run(splits={"s": {"folds": 3}}).records)
    assert re.findall(r"^\| (\d) \|", text["splits"], re.MULTILINE) == ["1", "2", "3"]


def test_a_check_that_cannot_apply_is_not_listed_as_unchecked():
    records = run().records
    unmade = [f for f in records.findings if f.status == "not_assessable"]
    for applicable in (True, False):
        findings = [f.model_copy(update={"applicable": applicable}) for f in unmade]
        text = report_text(records.model_copy(update={"findings": findings}))
        assert ("could not check" in text["summary"]) == applicable
        assert ("checks that could not be run" in text["leakage"]) == applicable
        assert "raised no concern" not in text["summary"]


def test_advice_is_kept_with_its_reason():
    advice = Advice()
    message = Message(
        "Only `one` seed was used (Li et al. 2020).",
        advise("Set `seeds`."),
        "The test is too liberal.",
    )
    assert advice.take(message) == message.replace(" Set `seeds`.", "")
    assert advice.reasons == {"Set `seeds`.": "Only `one` seed was used (Li et al. 2020)."}


def test_footnotes_that_differ_only_in_a_count_are_merged():
    cells = [Cell("1", note=counted(f"There are only {COUNT} events.", n)) for n in (12, 3, 28, 7)]
    cells.append(
        Cell(
            "1", note=Message(counted(f"There are only {COUNT} events.", 9), "Model 2 is constant.")
        )
    )
    notes = Notes([Row(cells)])
    assert notes.lines == [("a", "There are only 3 to 28 events."), ("b", "Model 2 is constant.")]
    assert [*map(notes.mark, cells)] == ["a", "a", "a", "a", "a,b"]


def test_a_fixed_score_leads_with_the_same_estimate_beside_a_fitted_model():
    blocks = {"splits": {"s": {"folds": 5}}, "metrics": ["auprc"]}
    beside = run(baselines={"constant": {"kind": "constant"}}, **blocks)
    alone = one(run(**blocks).estimates)
    assert f"auPRC was {alone.value:.3f} (95% CI" in report_text(beside.records)["summary"]


def test_stored_results_are_not_described_by_later_methods():
    records = run(threshold="youden", metrics=["sensitivity"]).records
    earlier = records.provenance.model_copy(update={"methods_revision": 1})
    widened = "widened to allow for its choice"
    assert widened in report_text(records)["methods"]
    assert widened not in report_text(records.model_copy(update={"provenance": earlier}))["methods"]


def test_messages_use_the_studys_own_terms():
    table = variants(600, 60)
    table.loc[:50, "good"] = np.nan
    results = run(
        table,
        models={"ours": {"column": "good", "output": "logit", "label": "Nursing observations"}},
        baselines={"weak": {"column": "weak", "label": "Weak score"}},
        metrics=["c_statistic", "brier"],
        claims={"wins": {"kind": "better", "model": "ours", "than": "weak"}},
        report=WORDS,
    )
    text = " ".join(report_text(results.records, skip=["provenance"]).values())
    assert "“Nursing observations” has predictions for 549 of 600 test participants" in text
    assert "The scores of “Weak score” are not probabilities" in text
    assert not re.search("auROC|(?<!Nursing )observations", text)


def test_the_updated_model_has_its_coefficients():
    table = variants(3000)
    table["reversed"] = -2 * table.good
    results = run(
        table,
        models={
            "logit": {"column": "good", "output": "logit", "recalibrate": "platt"},
            "score": {"column": "reversed", "direction": "lower", "recalibrate": "platt"},
        },
        metrics=["auroc", "calibration_slope"],
    )
    for found, column in zip(results.records.recalibrations, ["good", "reversed"], strict=True):
        fit = LogisticRegression(C=1e9, tol=1e-8).fit(table[[column]], table.label)
        # Platt's targets lie a little inside 0 and 1.
        expected = fit.intercept_[0], fit.coef_[0, 0]
        assert (found.intercept, found.slope) == pytest.approx(expected, abs=0.01)
        assert (
            f"slope of {found.slope:#.4g}".replace("-", "−")
            in (report_text(results.records)["calibration"])
        )


@pytest.mark.parametrize(
    ("split", "phrase"),
    [
        ({"folds": 4}, "without each pair"),
        ({"folds": 2}, "on half of the training"),
        ({"by": "day", "folds": 3}, "on half of the training"),
        ({"test": 0.3}, "conditional on the fitted"),
    ],
)
def test_the_methods_say_how_training_enters_the_variance(split, phrase):
    results = run(
        variants(300).assign(day=np.arange(300)),
        axes={"day": {"kind": "time", "column": "day"}},
        splits={"only": split},
        models={"glm": {"kind": "estimator", "estimator": "glm", "features": ["good"]}},
    )
    methods = report_text(results.records)["methods"]
    ways = "without each pair|on half of the training|conditional on the fitted"
    assert re.findall(ways, methods) == [phrase]


def test_the_summary_says_why_a_significant_difference_does_not_support_a_claim():
    table = variants(1000)
    table.loc[300:, "good"] = np.nan
    results = run(
        table,
        models={"ours": {"column": "good"}},
        claims={"high": {"kind": "at_least", "model": "ours", "value": 0.65}},
    )
    assert "It held where the model had predictions" in report_text(results.records)["summary"]

"""Fields that results of version 0.1.0 lack."""

import gzip
import json

import pytest

from evalspec.results.store import load_records
from evalspec.results.thresholds import ThresholdRule
from tests.results.test_released import RELEASES

RULES = {
    "Fixed by the spec.": ThresholdRule(aim="fixed"),
    "The model's own labels.": ThresholdRule(aim="label"),
    "The class with the highest score.": ThresholdRule(aim="highest_score"),
    "The default for a probability.": ThresholdRule(aim="default"),
    "Chosen on validation rows, for the largest sum of sensitivity and specificity.": ThresholdRule(
        aim="youden", chosen_on="validation rows"
    ),
    "Chosen on the other test units, in 5 parts, for the highest PPV at a sensitivity of at least "
    "0.95.": ThresholdRule(
        aim="sensitivity", target=0.95, chosen_on="the other test units, in 5 parts"
    ),
    "Chosen on training rows, for the least cost, with a miss as costly as 1e+06 false alarms at "
    "deployment.": ThresholdRule(
        aim="cost_ratio", target=1e6, chosen_on="training rows", at_deployment=True
    ),
}


@pytest.fixture
def stored():
    return json.loads(gzip.decompress((RELEASES[0] / "results.json.gz").read_bytes()))


def loaded(content, folder):
    (folder / "results.json").write_text(json.dumps(content))
    return load_records(folder)


def test_threshold_rules(stored, tmp_path):
    stored["confusions"] = [stored["confusions"][0] | {"rule": rule} for rule in RULES]
    assert {c.rule: c.threshold_rule for c in loaded(stored, tmp_path).confusions} == RULES


def test_the_checks_behind_caveats(stored, tmp_path):
    stored["claims"][0]["caveats"] = ["group_prior: A.", "group_prior: B.", "Split a: looser."]
    assert loaded(stored, tmp_path).claims[0].caveat_checks == ["group_prior"]


def test_which_unmade_checks_could_matter(stored, tmp_path):
    unmade = stored["findings"][0] | {"status": "not_assessable", "model": None}
    stored["findings"] = [
        unmade | {"check": "label_sources"},
        unmade | {"check": "feature_dates"},
        unmade | {"check": "feature_dates", "applicable": True},
    ]
    assert [f.applicable for f in loaded(stored, tmp_path).findings] == [True, False, True]

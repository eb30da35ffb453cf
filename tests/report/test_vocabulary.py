"""The study's own words."""

import pytest

from evalspec.plan.resolve import plan_hash, resolve, resolved_spec
from evalspec.report.vocabulary import Vocabulary

SPEC = {"evalspec": 1, "data": {"path": "a.csv", "outcome": "y"}, "models": {"m": {"column": "s"}}}


@pytest.mark.parametrize(
    "pair",
    ["participants participant", "sequences sequence", "biopsies biopsy", "women woman",
     "classes class", "batches batch", "cases case", "SNPs SNP"],
)  # fmt: skip
def test_one_observation_is_singular(pair):
    plural, singular = pair.split()
    assert Vocabulary(plural).count(1) == f"1 {singular}"
    assert Vocabulary(plural).count(1200, "test") == f"1,200 test {plural}"


def test_a_synonym_is_kept_for_the_report_and_out_of_the_hash():
    plain = resolve(SPEC | {"metrics": ["auroc"]})
    report = {"observations": "participants", "event": "died", "variables": {"age": "Age, years"}}
    worded = resolve(SPEC | {"metrics": ["C-statistic"], "report": report})
    assert not worded.problems
    assert plan_hash(worded) == plan_hash(plain)
    spec = resolved_spec(worded)
    assert Vocabulary.of_spec(spec) == Vocabulary(**report, metrics={"auroc": "C statistic"})
    assert resolved_spec(resolve(spec)) == spec

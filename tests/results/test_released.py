"""Specs and results that were stored with a release. Their files are never edited."""

import gzip
import json
from pathlib import Path

import pytest

import evalspec
from evalspec.plan.resolve import plan_hash, resolve
from tests.helpers import command

RELEASES = sorted(Path(__file__).with_name("released").iterdir())
SLICE = {"outcome", "outcome_class", "subgroup_by", "subgroup_level"}
# What the migration supplies.
ADDED = {
    "checks": True,
    "confusions": {"__all__": {"threshold_rule"}},
    "claims": {"__all__": {"caveat_checks"}},
    "findings": {"__all__": {"applicable"}},
} | {field: {"__all__": SLICE} for field in ("estimates", "comparisons", "gaps", "curves")}


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_they_open_whole(release, tmp_path):
    stored = gzip.decompress((release / "results.json.gz").read_bytes())
    (tmp_path / "results.json").write_bytes(stored)
    records = evalspec.load_results(tmp_path).records
    assert all(json.loads(stored).values())
    assert records.model_dump(mode="json", exclude_unset=True, exclude=ADDED) == json.loads(stored)
    for found in (found for found in records.estimates if found.subgroup):
        parts = {"outcome": found.outcome, "class": found.outcome_class}
        parts |= {found.subgroup_by: found.subgroup_level}
        assert [f"{key}={level}" for key, level in parts.items() if level] == [found.subgroup]
    assert command("report", tmp_path, "--no-pdf").exit_code == 0
    for spec in (release / "spec.yaml", records.spec):
        document = resolve(spec)
        assert not document.problems
        # A plan that was registered must keep its hash.
        assert plan_hash(document) == records.provenance.plan_hash

"""Edited results give a report or a clear error."""

import json
import random

import pytest

import evalspec
from evalspec.report import write
from tests.fuzz.results import edited, is_rendered
from tests.helpers import command, run


def test_edited_results_are_rendered_or_refused(monkeypatch):
    # Drawing is slow.
    monkeypatch.setattr(write, "_figures", lambda study: {})
    stored = run().records.model_dump_json()
    assert 0 < sum(is_rendered(edited(stored, random.Random(seed))) for seed in range(25)) < 25


def test_records_that_contradict_one_another_are_refused(tmp_path):
    stored = run().records.model_dump(mode="json")
    stored["tasks"][0]["models"][0]["name"] = "other"
    stored["spec"]["report"] = None
    (tmp_path / "results.json").write_text(json.dumps(stored))
    for name in "report", "verify":
        done = command(name, tmp_path)
        assert (done.exit_code, "If the file was edited" in done.stderr) == (2, True)
    assert [path.name for path in tmp_path.iterdir()] == ["results.json"]
    with pytest.raises(evalspec.EvalspecError, match="If the file was edited"):
        evalspec.load_results(tmp_path).write(tmp_path / "copy", pdf=False)

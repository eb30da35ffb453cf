"""No item of a checklist is marked as reported unless the report holds it."""

import numpy as np
import pytest

from evalspec.report.sections import Report, build_sections, reviewers
from evalspec.report.sections.checklists import full_checklists
from evalspec.report.study import StudyView
from tests.helpers import run, variants

GLM = {"m": {"kind": "estimator", "estimator": "glm", "features": ["good", "weak"]}}
SITE = {"site": {"column": "site"}}
STRATUM = {"site": {"column": "site", "role": "stratum"}}
AUTHORS = "for the authors"


def study_of(table=None, **blocks):
    table = variants() if table is None else table
    table = table.assign(
        site=np.resize(["A", "B", "C", "D"], 400),
        half=np.resize(["train", "test"], 400),
        risk=1 / (1 + np.exp(-table.good)),
    )
    return StudyView(run(table, **blocks).records)


def statuses(**blocks):
    study = study_of(**blocks)
    tables = full_checklists(study, build_sections(study, {})).values()
    return {row.cells[0].text: row.cells[2].text for table in tables for row in table.rows}


@pytest.mark.parametrize(
    ("blocks", "expected"),
    [
        ({"title": "run 3"}, {"1": AUTHORS, "20c": AUTHORS, "23a": "reported", "20b": AUTHORS}),
        ({"axes": SITE}, {"12d": AUTHORS, "23b": AUTHORS, "24": "not applicable"}),
        ({"axes": STRATUM, "subgroups": ["site"]}, {"12d": AUTHORS, "23b": AUTHORS}),
        ({"axes": SITE, "subgroups": ["site"]}, {"12d": "reported", "23b": "reported"}),
        (
            {"axes": STRATUM, "splits": {"s": {"by": "site", "folds": "each"}}, "models": GLM},
            {"12d": "reported", "23b": "reported", "20c": AUTHORS},
        ),
        ({"splits": {"s": {"given": "half"}}, "models": GLM}, {"20c": "reported"}),
        ({"splits": {"s": {"given": "half"}}, "subgroups": ["site"]}, {"20c": AUTHORS}),
        (
            {"models": {"m": {"column": "risk", "recalibrate": "platt"}}, "metrics": ["brier"]},
            {"12f": "reported", "24": "reported"},
        ),
        (
            {"axes": {"half": {"column": "half"}}, "report": {"checklists": ["tripod_ai", "dome"]}},
            {"23a": AUTHORS, "E4": AUTHORS},
        ),
    ],
)
def test_items_follow_the_analysis(blocks, expected):
    found = statuses(**blocks)
    assert {item: found[item] for item in expected} == expected


def test_tripod_is_the_default_and_can_be_turned_off():
    default, off = study_of(), study_of(report={"checklists": []})
    assert default.records.provenance.plan_hash == off.records.provenance.plan_hash
    anchors = [{section.anchor for section in build_sections(own, {})} for own in (default, off)]
    assert anchors[0] - anchors[1] == {"checklists", "probast"}
    assert len(statuses()) == 52


def test_the_evidence_for_reviewers_gives_the_numbers_analysed():
    table = variants()
    table.loc[:99, "good"] = np.nan
    _, printed = reviewers.blocks(Report(study_of(table, models={"good": {"column": "good"}}), {}))
    facts = {row.cells[0].text: row.cells[2].text for row in printed.rows}
    assert "does not establish whether" in facts["4.1"]
    assert f"300 observations ({table.label[100:].sum()} events" in facts["4.2"]
    assert "left out 100 for good" in facts["4.3"]
    assert "Calibration or overall fit: not assessed." in facts["4.7"]

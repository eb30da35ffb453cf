"""Figures that depend on the horizon are drawn for each."""

import numpy as np

from evalspec.report.figures.drawings import draw_figures
from evalspec.report.sections import build_sections
from evalspec.report.study import StudyView
from tests.survival.test_studies import COX, cohort, run


def test_the_report_has_the_forest_plot_of_centres_and_the_instability_plot():
    table = cohort().assign(site=np.arange(400) % 5)
    pooled = [{"column": "site", "pool": True}]
    results = run(table, models={"m": COX}, splits={"b": {"bootstrap": 50}}, subgroups=pooled)
    study = StudyView(results.records)
    blocks = (b for section in build_sections(study, draw_figures(study)) for b in section.blocks)
    assert {"meta-analysis-1-1", "instability-b"} <= {b.name for b in blocks if b.kind == "figure"}

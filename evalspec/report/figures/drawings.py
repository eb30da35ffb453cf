"""Draws a report's figures. Only this is imported late, as matplotlib is slow to load."""

from collections.abc import Iterable

from evalspec.report.exhibits import Figure
from evalspec.report.figures import (
    calibration,
    centres,
    curves,
    decisions,
    evidence,
    experiments,
    flow,
    forests,
    homology,
    instability,
    series,
    survival,
)
from evalspec.report.figures.canvas import house_style, pens
from evalspec.report.sections import Figures
from evalspec.report.study import StudyView
from evalspec.report.tables.experiments import effects_of

_PLACES = {
    "flow": [flow.flow_figures],
    "estimates": [forests.estimate_forests],
    "identities": [homology.identity_figures],
    "series": [series.series_figures],
    "outcomes": [series.outcome_figures],
    "instability": [instability.instability_figures],
    "drops": [forests.split_difference_forests],
    "curves": [curves.curve_figures],
    "reliability": [calibration.calibration_figures],
    "decisions": [decisions.decision_figures],
    "evidence": [evidence.evidence_figures],
    "centres": [centres.centre_forests],
    "subgroups": [forests.subgroup_forests, calibration.subgroup_figures],
    "differences": [forests.difference_forests],
    "follow-up": [survival.incidence_figures, survival.auc_figures],
}
# Of a time to event, the others are drawn for each horizon.
_ONCE = ("flow", "identities", "follow-up")


def draw_figures(study: StudyView) -> Figures:
    records = study.records
    curve_models = (e.factors["Model"] for e in records.experiments if e.kind == "learning_curve")
    pen = pens([*_models(study), *(model for some in curve_models for model in some)])
    drawn: dict[tuple[str, str], list[Figure]] = {}
    with house_style():
        for whole in study.in_full:
            for place, drawings in _PLACES.items():
                for view in [whole] if place in _ONCE else whole.at_horizons:
                    drawn[view.key, place] = [f for draw in drawings for f in draw(view, pen)]
        for found in records.experiments:
            effects = effects_of(records, found)
            drawn[found.name, "experiment"] = experiments.draw(found, effects, pen)
    return drawn


def _models(study: StudyView) -> Iterable[str]:
    """Those that crowded figures show come first, so that their colours differ."""
    for most in (4, 8, 16, None):
        for view in study.in_full:
            yield from (model.name for model in view.drawn(most or len(view.task.models)))

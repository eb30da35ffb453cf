"""Fills the templates. Users' text is only ever a value in them, and is escaped."""

import re
from collections.abc import Sequence
from importlib.resources import files
from itertools import count
from typing import Any

import yaml
from jinja2 import Environment, FunctionLoader, StrictUndefined
from markupsafe import Markup, escape

from evalspec.report import (
    claims,
    comparison_tables,
    decision_tables,
    design_tables,
    estimate_tables,
    experiment_tables,
    findings,
    leakage_tables,
    subgroup_tables,
    training_tables,
    wording,
)
from evalspec.report.exhibits import Figure
from evalspec.report.view import TaskView, task_views
from evalspec.results.records import Records

# By task, then by the place in the report.
Figures = dict[str, dict[str, list[Figure]]]


def render_report(records: Records) -> tuple[str, list[Figure]]:
    views = task_views(records)
    figures, of_experiments = _draw(views), _draw_experiments(records)
    html = _render(
        "report.html",
        records,
        views,
        figures=figures,
        experiment_figures=of_experiments,
        sections=_sections(records, figures),
    )
    places = (*figures.values(), of_experiments)
    return html, [figure for place in places for drawn in place.values() for figure in drawn]


def _sections(records: Records, figures: Figures) -> dict[str, str]:
    """The title of each section that has something to show, by the name of its template."""
    drawn = {place for places in figures.values() for place, some in places.items() if some}
    trained = any(e.n_seeds > 1 for e in records.estimates) or any(
        m.regime for t in records.tasks for m in t.models
    )
    sections = (
        ("claims", "Claims", records.claims),
        ("summary", "Summary", records.tasks or records.experiments),
        ("data", "Data and splits", records.tasks),
        ("leakage", "Leakage", records.tasks),
        ("models", "Models", records.tasks),
        ("estimates", "Estimates", records.tasks),
        ("training", "Training", trained or "series" in drawn),
        ("across", "Across outcomes and tasks", "tracks" in drawn or records.averages),
        ("calls", "Calls", records.confusions),
        ("calibration", "Calibration", "reliability" in drawn),
        ("utility", "Clinical utility", "decisions" in drawn),
        ("subgroups", "Subgroups", records.gaps),
        ("comparisons", "Comparisons", records.tasks),
        ("experiments", "Experiments", records.experiments),
        ("definitions", "Definitions", records.tasks),
        ("provenance", "Provenance", True),
    )
    return {name: title for name, title, shown in sections if shown}


def render_notebook(records: Records) -> str:
    return _render("notebook.html", records, task_views(records))


def as_yaml(spec: dict[str, Any]) -> str:
    return yaml.safe_dump(
        spec, sort_keys=False, allow_unicode=True, default_flow_style=None, width=40
    )


def _draw(views: Sequence[TaskView]) -> Figures:
    # matplotlib is slow to import, and a notebook's summary does without it.
    from evalspec.report import curves, forests, homology, risk_curves, series
    from evalspec.report.canvas import house_style, pens

    places = {
        "estimates": [forests.estimate_forests],
        "identities": [homology.identity_figures],
        "series": [series.series_figures],
        "tracks": [series.track_figures],
        "drops": [forests.drop_forests],
        "curves": [curves.curve_figures],
        "reliability": [risk_curves.reliability_figures],
        "decisions": [risk_curves.decision_figures],
        "subgroups": [forests.subgroup_forests, risk_curves.subgroup_reliability_figures],
        "differences": [forests.difference_forests],
    }
    pen = pens(model.name for view in views for model in view.task.models)
    with house_style():
        return {
            view.task.name: {
                place: [figure for draw in drawings for figure in draw(view, pen)]
                for place, drawings in places.items()
            }
            for view in views
        }


def _draw_experiments(records: Records) -> dict[str, list[Figure]]:
    from evalspec.report.canvas import house_style
    from evalspec.report.experiment_figures import draw

    with house_style():
        return {
            e.name: draw(e, experiment_tables.effects_of(records, e)) for e in records.experiments
        }


def _with_code(message: str) -> Markup:
    """Messages mark the spec's keys with backticks."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(message))))


def _render(template: str, records: Records, views: Sequence[TaskView], **more: Any) -> str:
    folder = files("evalspec.templates")
    environment = Environment(
        loader=FunctionLoader(lambda name: (folder / name).read_text(encoding="utf-8")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["with_code"] = _with_code
    environment.globals |= {"next_table": count(1).__next__, "next_figure": count(1).__next__}
    return environment.get_template(template).render(
        records=records,
        views=views,
        design=design_tables,
        estimates=estimate_tables,
        decisions=decision_tables,
        leakage=leakage_tables,
        findings=findings,
        claims=claims,
        experiments=experiment_tables,
        training=training_tables,
        subgroups=subgroup_tables,
        comparisons=comparison_tables,
        wording=wording,
        as_yaml=as_yaml,
        **more,
    )

"""Fills the templates. Users' text is only ever a value in them, and is escaped."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from itertools import count
from typing import Any

import yaml
from jinja2 import Environment, FunctionLoader, StrictUndefined
from markupsafe import Markup, escape

from evalspec.report import design_tables, result_tables, wording
from evalspec.report.exhibits import Figure
from evalspec.report.view import TaskView, task_views
from evalspec.results.records import Records


@dataclass(frozen=True)
class TaskFigures:
    estimates: list[Figure]
    curves: list[Figure]
    differences: list[Figure]

    def all(self) -> list[Figure]:
        return [*self.estimates, *self.curves, *self.differences]


def render_report(records: Records) -> tuple[str, list[Figure]]:
    views = task_views(records)
    figures = _draw(views)
    html = _render("report.html", records, views, figures=figures)
    return html, [figure for drawn in figures.values() for figure in drawn.all()]


def render_notebook(records: Records) -> str:
    return _render("notebook.html", records, task_views(records))


def as_yaml(spec: dict[str, Any]) -> str:
    return yaml.safe_dump(
        spec, sort_keys=False, allow_unicode=True, default_flow_style=None, width=40
    )


def _draw(views: Sequence[TaskView]) -> dict[str, TaskFigures]:
    # matplotlib is slow to import, and a notebook's summary does without it.
    from evalspec.report.canvas import house_style, pens
    from evalspec.report.curves import curve_figures
    from evalspec.report.forests import difference_forests, estimate_forests, group_forests

    pen = pens(model.name for view in views for model in view.task.models)
    with house_style():
        return {
            view.task.name: TaskFigures(
                [*estimate_forests(view, pen), *group_forests(view, pen)],
                list(curve_figures(view, pen)),
                list(difference_forests(view, pen)),
            )
            for view in views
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
        results=result_tables,
        wording=wording,
        as_yaml=as_yaml,
        **more,
    )

"""Each model in full, as coefficients and as an equation, and its internal validation."""

import re
from collections.abc import Iterator
from math import exp
from typing import Any

from evalspec.core.prose import listing
from evalspec.report import development, formats, wording
from evalspec.report.blocks import Block, Listing, Paragraph
from evalspec.report.exhibits import Cell, Table, value_cell
from evalspec.report.sections import Report
from evalspec.report.study import task_heading
from evalspec.report.view import TaskView
from evalspec.results.development import Coefficient, FinalModel

MAX_IN_FULL = 4
_PREDICTIONS = {
    "logit": "The predicted risk is 1 / (1 + exp(−LP)), where LP is the linear predictor.",
    "identity": "The prediction is the linear predictor.",
    "cox": "The predicted risk is 1 − S^exp(LP), where S is the baseline survival at the horizon "
    "and LP is the linear predictor.",
}
_RATIOS = {"logit": "Odds ratio", "cox": "Hazard ratio"}
_ESTIMATION = {
    "maximum_likelihood": "",
    "separation": "The likelihood had no maximum, so it was penalised, and the confidence "
    "intervals are approximate.",
    "penalised": "The coefficients are shrunk or reweighted, so they have no confidence intervals.",
    "recalibration": "The coefficients include the recalibration.",
}


def blocks(report: Report) -> Iterator[Block]:
    for view in report.study.in_full:
        yield from task_heading(view)
        for own in view.at_horizons:
            yield from optimism_tables(own)
            yield from report.drawn(own, "instability")
        for model in view.drawn(MAX_IN_FULL):
            entry = view.entry(model.name)
            if entry.get("kind") == "equation":
                yield from _equation(f"The equation of {view.name(model.name)}.", entry)
        leads = [model.name for model in view.leads]
        finals = sorted(view.final_models, key=lambda final: final.model not in leads)
        for final in finals[:MAX_IN_FULL]:
            yield from _final(view, final)
        if finals[MAX_IN_FULL:]:
            yield Paragraph("The other final models are in results.json.")


def _final(view: TaskView, final: FinalModel) -> Iterator[Block]:
    yield coefficients_table(view, final)
    yield Paragraph(final.note or "")
    each = [(v, f) for v in view.at_horizons for f in v.final_models if f.model == final.model]
    # Only a recalibration makes the equation itself depend on the horizon.
    alike = final.estimation != "recalibration"
    for own, found in each[:1] if alike else each:
        if found.linear_predictor is None or (found.link == "cox" and not found.baseline_survival):
            continue
        which = "final" if found.n else "updated"
        same = [f for _, f in each] if alike else [found]
        entry: dict[str, Any] = {"link": found.link, "linear_predictor": found.linear_predictor}
        if found.link == "cox":
            entry["baseline_survival"] = {f.horizon: f.baseline_survival for f in same}
        when = own.at_horizon * (not alike)
        yield from _equation(f"The {which} equation of {view.name(found.model)}{when}.", entry)


def _equation(lead: str, entry: dict[str, Any]) -> Iterator[Block]:
    """As the entry of a spec, with a line for each term."""
    yield Paragraph(_PREDICTIONS[entry["link"]], "lead-in", lead)
    lines = ["kind: equation", f"link: {entry['link']}"]
    if isinstance(survival := entry.get("baseline_survival"), dict):
        pairs = (f"{float(horizon):.12g}: {own:.12g}" for horizon, own in survival.items())
        lines.append(f"baseline_survival: {{{', '.join(pairs)}}}")
    elif survival:
        lines.append(f"baseline_survival: {survival}")
    terms = re.split(r"\n| (?=[-+−] \d[\d.e+-]* ?[*×])", entry["linear_predictor"].strip())
    yield Listing("\n".join([*lines, "linear_predictor: >-", *(f"  {t.strip()}" for t in terms)]))


def coefficients_table(view: TaskView, final: FinalModel) -> Table:
    ratio = _RATIOS.get(final.link) if final.n else None
    table = Table(
        view.titled(
            f"{'coefficients' if final.n else 'recalibration'} of {view.name(final.model)}"
        ),
        " ".join(filter(None, _caption(view, final))),
        ["Term", "Coefficient", *["Standard error"] * bool(final.variance), *filter(None, [ratio])],
    )
    columns = [term.column for term in final.coefficients]
    for term in sorted(final.coefficients, key=lambda term: columns.index(term.column)):
        limits = [] if term.low is None or term.high is None else [term.low, term.high]
        if term.value is None:
            note = "The term was left out, because it is constant or collinear with earlier terms."
            cells = [Cell(formats.NOTHING, note=note)]
        else:
            cells = [_cell(term.value, limits)]
        cells += [_cell(term.se, []) if term.se else Cell("")] * bool(final.variance)
        # A term of a spline has no meaning on its own.
        alone = term.column and term.form not in ("linear", "spline")
        if ratio and term.value is not None and (alone or term.column not in (None, *final.knots)):
            ends = [exp(min(limit, 700)) for limit in limits]
            cells.append(_cell(exp(min(term.value, 700)), ends, like=term.value))
        elif ratio:
            cells.append(Cell(""))
        table.add(_label(view, term), *cells)
    return table


def _cell(value: float, limits: list[float], like: float | None = None) -> Cell:
    """To three significant digits. A ratio near 1 has enough to show how far it is from 1."""
    size = max(map(abs, [value, *limits])) if like is None else min(value, 10 * abs(like))
    places = formats.places_for(size) if like is None else min(formats.places_for(size), 5)
    aside = formats.between(limits, places)
    return Cell(formats.number(value, places), aside, has_interval=bool(limits))


def _label(view: TaskView, term: Coefficient) -> str:
    if term.column is None:
        return term.term
    name = view.words.variable(term.column)
    if term.form == "spline":
        return f"{name}: nonlinear term {len(term.term) - len(term.column)}"
    if term.form == "linear":
        return name
    against = f" (versus {term.reference})" if term.reference else ""
    return f"{name}: {term.level or 'missing'}{against}"


def _caption(view: TaskView, final: FinalModel) -> Iterator[str]:
    if final.n is None:
        yield "The update is fitted to all the data used for recalibration."
        return
    yield development.parameters(view, final)
    if any(not split.bootstrap and len(split.folds) == 1 for split in view.task.splits):
        yield "It includes the test data, so it is not the fit that the test set evaluated."
    if view.task.weights:
        yield "The fit used the sampling weights."
    if final.variance:
        yield (
            f"Values in parentheses are {view.level} confidence intervals, "
            f"from {development.standard_errors(view, final)}."
        )
    yield _ESTIMATION[final.estimation]
    if final.n_imputations > 1:
        yield f"Coefficients are pooled over {final.n_imputations:,} imputations by Rubin's rules."
    if final.chosen:
        chosen = listing(f"{name} = {value}" for name, value in final.chosen.items())
        yield f"Inner cross-validation chose {chosen}."
    for column, knots in final.knots.items():
        places = listing(f"{knot:.5g}".replace("-", "−") for knot in knots)
        yield f"The spline of {view.words.term(column)} has knots at {places}."
    if final.imputed:
        medians = (f"{view.words.term(c)} by {median:.5g}" for c, median in final.imputed.items())
        yield f"Missing values were replaced: {listing(medians)}."


def optimism_tables(view: TaskView) -> Iterator[Table]:
    for split in development.bootstrap_splits(view):
        table = Table(
            view.titled("apparent and optimism-corrected performance", split, view.listed),
            "Apparent performance is that of the final model in the data that it was fitted to. "
            f"Optimism was estimated by {split.description}. Values in parentheses are "
            f"{view.level} confidence intervals for the final model's "
            f"performance in new {view.words.observations} from the same population."
            + development.cross_validated(view, split)
            + f" {wording.clustering(view)}" * bool(view.task.unit.axes),
            ["Measure", "Apparent", "Optimism", "Corrected"],
        )
        for model in view.task.models:
            each = ((m, view.find(split, model.name, m.name)) for m in view.listed)
            corrected = [(m, e, e.apparent) for m, e in each if e and e.apparent is not None]
            if corrected:
                table.add_heading(model.label)
            for metric, found, apparent in corrected:
                places = formats.decimals(found)
                optimism = None if found.value is None else apparent - found.value
                values = (formats.number(own, places) for own in (apparent, optimism))
                table.add(metric.label, *values, value_cell(found))
        yield table

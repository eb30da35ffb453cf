"""Each regression refitted to all the data, and each fixed model's equation once recalibrated."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from math import exp, log
from typing import Any

import numpy as np

from evalspec.analyses.evaluation import Analysis
from evalspec.analyses.internal_validation import on_all_data
from evalspec.analyses.predictions import prepare_model
from evalspec.core.arrays import Floats, Ints, Mask, renumber
from evalspec.core.messages import Message, advise, join_notes
from evalspec.core.prose import listing
from evalspec.inference.coefficients import StandardErrors, robust_errors
from evalspec.inference.method import t_quantile
from evalspec.models.binding import bind_model
from evalspec.models.bootstrap_fits import develop
from evalspec.models.families import Regression, Solution, family_of, solve, solve_for
from evalspec.models.prediction_types import updated_line
from evalspec.models.single_threaded import single_threaded
from evalspec.models.terms import INTERCEPT, Terms, weighted_sum, write_equation
from evalspec.plan.plan import TaskPlan
from evalspec.results.development import Coefficient, FinalModel
from evalspec.spec.equation import as_name
from evalspec.spec.fitted import OnFeatures, Spline
from evalspec.spec.models import ColumnModel, EquationModel
from evalspec.splits.build import whole_table, without_unusable

Line = tuple[float, float]
# With the warnings of their fits.
Regressions = tuple[list[FinalModel], list[str]]
_COMPETING = (
    "The coefficients are those of the cause-specific hazard of the event. The absolute risk also "
    "depends on the hazard of the competing event, so no single baseline survival gives it."
)
_ISOTONIC = "The equation gives the predictions before their isotonic recalibration."
_ONE_CLUSTER = (
    "The terms of {} have no confidence intervals, nor has the intercept, because a level occurs "
    "in only one cluster."
)


def _has_final_models(task: TaskPlan) -> bool:
    return bool(task.models) and not (task.dataset.outcome_columns or task.context.repeat)


def fit_regressions(task: TaskPlan) -> Regressions:
    found, warnings = list[FinalModel](), list[str]()
    for name in task.models if _has_final_models(task) else ():
        own = _with_shared_knots(task, name)
        if regression := own.models[name].regression:
            used = without_unusable(whole_table(len(task.dataset)), task.axes).tested
            with single_threaded():
                found += _FinalFit(own, name, regression, np.flatnonzero(used), warnings).record()
    return found, warnings


def add_final_models(analysis: Analysis, regressions: Regressions | None = None) -> None:
    """`regressions` are given if they were fitted ahead."""
    task, into = analysis.task, analysis.records
    if not _has_final_models(task):
        return
    fitted, warnings = regressions or fit_regressions(task)
    into.final_models += fitted
    analysis.warnings += warnings
    primary = task.spec.split_names[0]
    for found in into.recalibrations:
        if found.split == primary and found.intercept is not None and found.slope is not None:
            into.final_models += _recalibrated(task, found.model, (found.intercept, found.slope))


def _with_shared_knots(task: TaskPlan, name: str) -> TaskPlan:
    """Under multiple imputation, the final splines have knots that all imputations share."""
    entry, knots = task.spec.entries[name], task.context.kept.get((name, "final knots"))
    if not knots or not isinstance(entry, OnFeatures):
        return task
    features = [
        own.model_copy(update={"knots": tuple(knots[column])})
        if isinstance(own, Spline) and (column := task.dataset.cells(own.spline).name) in knots
        else own
        for own in entry.features
    ]
    model = bind_model(name, entry.model_copy(update={"features": features}), task.context)
    return replace(task, models=task.models | {name: model})


@dataclass(frozen=True)
class _FinalFit:
    task: TaskPlan
    name: str
    regression: Regression
    rows: Ints
    warnings: list[str]

    @cached_property
    def terms(self) -> Terms:
        return self.regression.terms(self.rows)

    @cached_property
    def design(self) -> Floats:
        matrix = self.terms.matrix
        return matrix if len(self.rows) == matrix.shape[1] else matrix.take(self.rows, axis=1)

    def record(self) -> Iterator[FinalModel]:
        task, outcome = self.task, self.task.dataset.outcome.take(self.rows)
        recalibration = task.recipe(self.name).recalibrate
        plain = self.regression.unpenalised
        score, chosen, line = self._developed() if recalibration or not plain else (None, {}, None)
        if plain:
            found = solve(self.design, outcome, np.ones(len(outcome)))
        elif score is None or not (recovered := solve_for(self.design, outcome, score)):
            return
        else:
            found = recovered
        estimation = "maximum_likelihood" if found.converged else "separation"
        fields = _counts(task, self.rows, int(found.estimable.sum()) - 1) | {
            "model": self.name,
            "estimation": "recalibration" if line else estimation if plain else "penalised",
        }
        rare = {c: None for c, own in self._levels if task.small_cells.is_small(own)}
        if rare:
            note = Message(
                "The coefficients are withheld, because they would describe a level of "
                f"{listing(rare)} that few people have.",
                advise("Merge the rare levels, or lower `report.min_cell`."),
            )
            yield FinalModel(**fields, coefficients=[], linear_predictor=None, note=note)
            return
        errors = self._errors(found) if plain and not line else None
        values = found.coefficients * (line[1] if line else 1)
        values[0] += line[0] if line else 0
        notes = [_ISOTONIC] * (recalibration == "isotonic")
        notes += [_ONE_CLUSTER.format(listing(self._in_one_cluster))] * bool(
            errors and self._in_one_cluster
        )
        coefficients = list(self._coefficients(values, found.estimable, errors))
        if (follow_up := outcome.follow_up) is not None:
            # Centred, since the survival where all predictors are 0 can round to 1.
            at_mean = float(values @ self.design.mean(axis=1))
            fields["centring"], coefficients = float(values[0]) - at_mean, coefficients[1:]
            notes += [_COMPETING] * follow_up.has_competing_risks
            fields["baseline_survival"] = (
                None if follow_up.has_competing_risks else _survival(at_mean)
            )
        final = FinalModel(
            **fields,
            coefficients=coefficients,
            linear_predictor=None,
            variance=errors.variance if errors else None,
            knots=self.terms.knots,
            imputed=self.terms.imputed,
            chosen=chosen,
            note=join_notes(*notes),
        )
        yield with_equation(final)

    def _developed(self) -> tuple[Floats, dict[str, str], Line | None]:
        """By the model's own estimator. It is the fit that a bootstrap split validates."""
        task, name = self.task, self.name
        split = max(task.splits, key=lambda own: bool(task.spec.resamples_of(own)))
        model = replace(task.models[name].for_many_fits(), seeds=task.models[name].seeds[:1])
        cluster, tuning = np.full(len(task.dataset), -1), bool(task.recipe(name).recalibrate)
        cluster[self.rows] = 0
        [found] = develop(task.training(split), name, model, cluster, None, tuning, self.warnings)
        assert found.scores is not None
        line = None
        if tuning:
            whole = on_all_data(task, split, self.rows)
            ready = prepare_model(whole, split, name, [found.scores], task.settings.seed)
            line = (
                updated_line(ready.recipe, ready.fitter) if ready.fitter.calibration_sets else None
            )
        return found.scores.score[self.rows], found.chosen, line

    @cached_property
    def _levels(self) -> list[tuple[str, Ints]]:
        return list(self.terms.level_rows(self.rows))

    @cached_property
    def _in_one_cluster(self) -> list[str]:
        """The predictors with a level in only one cluster, which cannot show its variance."""
        clustering = self.task.clustering
        if not clustering.summary.axes:
            return []
        axes = [clustering.of_rows, *clustering.crossed]
        levels = [(column, rows) for column, rows in self._levels if len(rows)]
        return list({c: None for c, rows in levels if any(np.ptp(a[rows]) == 0 for a in axes)})

    def _errors(self, found: Solution) -> StandardErrors:
        task = self.task
        design = self.design if found.estimable.all() else self.design[found.estimable]
        outcome, clustering = task.dataset.outcome.take(self.rows), task.clustering.take(self.rows)
        covariance, influence = family_of(outcome).curvature(
            design, found.coefficients[found.estimable]
        )
        independent = clustering.one_way and renumber(clustering.of_rows).max() + 1 == len(outcome)
        if independent and outcome.weight is None:
            df = np.inf if outcome.has_risks else len(outcome) - len(design)
            return StandardErrors(np.sqrt(np.diag(covariance)), np.full(len(design), df), "model")

        def refit(kept: Mask) -> Floats:
            if not outcome.varies(kept):
                return np.full(len(design), np.nan)
            start, ones = found.coefficients[found.estimable], np.ones(np.count_nonzero(kept))
            own = solve(design[:, kept], outcome.take(kept), ones, start)
            return np.where(own.estimable, own.coefficients, np.nan)

        return robust_errors(influence, clustering, refit)

    def _coefficients(
        self, values: Floats, estimable: Mask, errors: StandardErrors | None
    ) -> Iterator[Coefficient]:
        upper, places = (1 + self.task.settings.level) / 2, np.cumsum(estimable) - 1
        unsure = {None, *self._in_one_cluster} if self._in_one_cluster else set()
        for k, term in enumerate(self.terms.described()):
            known = {"value": float(values[k])} if estimable[k] else {}
            if known and errors and term.column not in unsure and errors.se[places[k]] > 0:
                se, value = float(errors.se[places[k]]), known["value"]
                half_width = t_quantile(upper, float(errors.df[places[k]])) * se
                known |= {"se": se, "low": value - half_width, "high": value + half_width}
            yield term.model_copy(update=known)


def with_equation(final: FinalModel) -> FinalModel:
    """With the linear predictor that its coefficients give."""
    intercepts = (term.value for term in final.coefficients if term.form == "intercept")
    constant = next(intercepts, final.centring) or 0.0
    if final.original_predictor:
        slope = final.coefficients[-1].value or 0.0
        text = weighted_sum(constant, [(slope, final.original_predictor)]).removeprefix("0 + ")
    else:
        text = write_equation(constant, final.coefficients, final.knots, final.imputed)
    return final.model_copy(update={"linear_predictor": text})


def _survival(log_hazard: float) -> float:
    return exp(-exp(min(log_hazard, 100)))


def _counts(task: TaskPlan, rows: Ints, n_parameters: int) -> dict[str, Any]:
    outcome = task.dataset.outcome.take(rows)
    events, limiting = outcome.limiting_counts()
    return {
        "task": task.name,
        "link": outcome.link,
        "n": len(rows),
        "n_events": events,
        "n_parameters": n_parameters,
        "events_per_parameter": limiting / n_parameters if n_parameters else None,
    }


def _recalibrated(task: TaskPlan, name: str, line: Line) -> Iterator[FinalModel]:
    if not (original := _original_scale(task, name)):
        return
    (text, offset), (intercept, slope) = original, line
    intercept += slope * offset
    slope_term = Coefficient(term="Original linear predictor", form="linear", value=slope)
    coefficients, baseline = [INTERCEPT.model_copy(update={"value": intercept}), slope_term], None
    if task.dataset.outcome.follow_up is not None:
        coefficients, baseline = [slope_term], _survival(intercept)
    final = FinalModel(
        task=task.name,
        model=name,
        link="logit" if baseline is None else "cox",
        estimation="recalibration",
        coefficients=coefficients,
        linear_predictor=None,
        baseline_survival=baseline,
        original_predictor=text,
    )
    yield with_equation(final)


def _original_scale(task: TaskPlan, name: str) -> tuple[str, float] | None:
    """What a fixed model's recalibration is linear in: an expression, plus a constant."""
    entry, follow_up = task.spec.entries[name], task.dataset.outcome.follow_up
    if isinstance(entry, EquationModel):
        at_zero = follow_up and entry.survival_at(follow_up.horizon)
        text, output = f"({entry.linear_predictor.strip()})", entry.output
        if at_zero:
            return text, log(-log(at_zero))
    elif isinstance(entry, ColumnModel) and task.models[name].fixed and not entry.reduce:
        by_horizon = task.context.class_columns.get(name)
        column = by_horizon[str(task.context.part)] if by_horizon else entry.column
        if not isinstance(column, str):
            return None
        text, output = as_name(column) + "/100" * (entry.output == "percent"), entry.output
        if entry.direction == "lower" and output != "score":
            text = f"(-{text})" if output == "logit" else f"(1 - {text})"
    else:
        return None
    if output == "score":
        return text, 0.0
    if follow_up is None:
        return text if output == "logit" else f"logit({text})", 0.0
    return f"log(log(1 + exp({text})))" if output == "logit" else f"log(-log(1 - {text}))", 0.0

"""The performance measures, for the Methods section."""

from collections.abc import Iterator

from evalspec.core.prose import listing, the
from evalspec.report import evidence, follow_up, formats
from evalspec.report.methods import MAX_MODELS, TaskMethods
from evalspec.report.view import TaskView
from evalspec.results.summaries import MetricSummary


class MeasureMethods(TaskMethods):
    def sentences(self) -> Iterator[str]:
        view, task = self.view, self.view.task
        listed = [metric for metric in task.metrics if metric.form in ("listed", "adjusted")]
        cited, verb = set[str](), "measured performance by"
        for shared in (True, False):
            if named := [
                self._named(m, cited) for m in listed if (m.name in self.common) == shared
            ]:
                yield f"We {verb} {listing(named, most=100)}."
                verb = "also estimated"
        yield from self._options()
        if len(view.listed) > 1:
            yield f"The primary measure was {the(view.primary.words)}."
        if any(split.combines_fits for split in task.splits):
            yield from self._across_folds()
        yield from _regression_measures(view)
        yield from evidence.methods(view, self.cite)
        if task.deployment_prevalence is not None and (
            view.confusions or any(metric.form == "deployed" for metric in task.metrics)
        ):
            yield (
                "To estimate performance at deployment, non-events were reweighted to give a "
                f"prevalence of {formats.level(task.deployment_prevalence)}."
            )
        if self.revised and any(metric.excludes_certain_risks for metric in task.metrics):
            yield "Calibration regressions excluded any predicted risks of exactly 0 or 1."
        if task.follow_up:
            yield from follow_up.censoring_methods(view, task.follow_up)
        elif view.has_curves("calibration"):
            source = " from a sandwich variance and the jackknife" * bool(task.weights)
            source = " from the cluster jackknife" if task.unit.axes else source
            yield (
                "Calibration curves were estimated by logistic regression on a restricted cubic "
                "spline of the log odds of the predicted risk, with pointwise Wald confidence "
                f"bands{source}."
            )
        if view.has_curves("reliability") and not task.follow_up:
            yield (
                "Observed risks in groups of predicted risk are shown with Wilson intervals "
                f"{self.cite('Wilson 1927')}."
            )
        if parts := [view.words.term(part.label) for _, part in view.partitions()]:
            yield f"Performance was also estimated in subgroups by {listing(dict.fromkeys(parts))}."
        if view.subgroup_differences and view.task.tracks:
            yield (
                "The difference between a subgroup and the whole sample was averaged over "
                "outcomes, with a paired jackknife confidence interval."
            )
        elif view.subgroup_differences:
            yield (
                "The difference between a subgroup and the whole sample has a confidence interval "
                f"that allows for their correlation {self.cite('Zou 2007')}."
            )
        if any(part.n_withheld for _, part in view.partitions()):
            yield (
                "Results that would describe, directly or by subtraction, a group of fewer than "
                f"{view.words.count(self.min_cell)} were suppressed."
            )

    def _options(self) -> Iterator[str]:
        if self.view.task.classes:
            yield (
                "Measures that are defined for two classes were computed for each class against "
                "the rest, and averaged with equal weights."
            )
        for chosen in (m for m in self.view.spec.get("metrics", ()) if isinstance(m, dict)):
            if levels := chosen.get("within"):
                within, *outer = levels if isinstance(levels, list) else [levels]
                counted = "pairs" if chosen["weights"] == "pairs" else self.view.words.observations
                how = "equally" if chosen["weights"] == "equal" else f"by their number of {counted}"
                if outer:
                    steps = "".join(f"then by {level}, " for level in outer[1:])
                    how += f", first by {outer[0]}, {steps}and then overall"
                least = f" with at least {self.view.words.count(chosen['min_rows'])}"
                yield (
                    f"Measures within {within} were averaged over the groups"
                    f"{least * (chosen['min_rows'] > 1)} in which they were defined, weighted "
                    f"{how}."
                )
            elif bins := chosen.get("bins"):
                equal = "width" if chosen["binning"] == "width" else "size"
                yield f"The ECE used {bins} bins of equal {equal}."
            elif cuts := chosen.get("cuts"):
                yield (
                    f"The NRI used risk categories divided at {listing(map(formats.level, cuts))}."
                )

    def _named(self, metric: MetricSummary, cited: set[str]) -> str:
        """With any abbreviation spelled out, and those of its sources that are not yet `cited`."""
        works = [work for work in metric.source.split("; ") if work and work not in cited]
        cited.update(works)
        defined = metric.definition if metric.topic == "custom" else metric.expansion
        aside = "; ".join(filter(None, [defined, self.cite(*works)[1:-1]]))
        return f"{the(metric.words)}{f' ({aside})' * bool(aside)}"

    def _across_folds(self) -> Iterator[str]:
        view = self.view
        rules = {metric.fold_rule for metric in view.listed}
        if rules - {"pooled"}:
            what = view.outcome.ranking
            equally = self.revised and "unweighted" in rules
            unweighted = " (equally for average precision)" * equally
            yield (
                f"Because the scores of different fits are not on a common scale, {what} was "
                f"estimated within each fold and averaged, with folds weighted by size{unweighted}."
            )
            if "percentiles" in rules:
                yield "Measures of the top-ranked predictions pooled the within-fold percentiles."
            if not all(model.fitted for model in view.task.models):
                yield (
                    "Existing predictions were evaluated on all folds together, and within folds "
                    "for their comparison with a fitted model."
                )
        if "pooled" in rules:
            yield "Other measures were computed from the pooled out-of-fold predictions."


def _regression_measures(view: TaskView) -> Iterator[str]:
    metrics = [metric for metric in view.listed if metric.takes_covariates]
    by_covariates: dict[str, list[str]] = {}
    for model in view.task.models if metrics else ():
        terms = listing(map(view.words.term, model.adjusted_for))
        by_covariates.setdefault(terms, []).append(view.name(model.name))
    for terms, names in by_covariates.items():
        yield (
            f"For {listing(names, most=MAX_MODELS)}, the {listing(m.words for m in metrics)} came "
            f"from regressions fitted to the evaluation data, with "
            f"{f'{terms} as covariates' if terms else 'no covariates'}."
        )
    if any(by_covariates) and any(metric.argument is None for metric in metrics):
        yield "An R² with covariates is the increase over the covariates alone."
    for prevalence in filter(None, dict.fromkeys(m.population_prevalence for m in metrics)):
        yield f"The liability scale assumed a population prevalence of {formats.level(prevalence)}."

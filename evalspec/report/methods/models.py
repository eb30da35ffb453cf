"""The models and their validation, for the Methods section."""

from collections.abc import Iterator

from evalspec.core.prose import listing
from evalspec.report import development, follow_up, formats, weights, wording
from evalspec.report.methods import MAX_MODELS, TaskMethods
from evalspec.results.summaries import ModelSummary

_RECALIBRATIONS = {
    "platt": "Platt 1999",
    "isotonic": "Zadrozny and Elkan 2002",
    "temperature": "Guo et al. 2017",
    "prevalence": "Janssen et al. 2008",
}
_AT_HORIZON = "van Houwelingen 2000"
_REDUCTIONS = {"mean": "mean", "median": "median", "min": "minimum", "max": "maximum"}


class ModelMethods(TaskMethods):
    def sentences(self) -> Iterator[str]:
        view = self.view
        yield from self._supplied([model for model in view.task.models if not model.fitted])
        primary, *others = view.task.splits
        if view.is_split:
            yield f"{'The primary analysis' if others else 'We'} used {primary.description}."
        yield from (f"We also used {split.description}." for split in others)
        yield from self._trained([model for model in view.task.models if model.fitted])
        yield from development.methods(view, self.cite)
        for found in view.recalibrations:
            if found.split == primary.name:
                weighted = view.task.follow_up and found.method != "isotonic"
                source = self.cite(_AT_HORIZON if weighted else _RECALIBRATIONS[found.method])
                yield wording.recalibration(
                    view, found.model, found.method, found.fitted_on, source
                )
        held_out = not all(metric.takes_covariates for metric in view.listed)
        for model in (model for model in view.task.models if model.adjusted_for and held_out):
            kind = view.outcome.regression
            yield (
                f"The added value of {view.name(model.name)} was estimated by comparing the "
                f"out-of-sample predictions of {kind} regressions on "
                f"{listing(map(view.words.term, model.adjusted_for))} with and without it."
            )
        unpenalised = (
            (m.adjusted_for and held_out) or self.view.entry(m.name).get("estimator") == "glm"
            for m in view.task.models
        )
        if view.task.follow_up:
            if any(m.adjusted_for or self._is_cox(m) for m in view.task.models):
                yield from follow_up.cox_methods(view.task.follow_up, self.cite)
        elif self.revised and view.outcome.has_events and any(unpenalised):
            yield (
                "Any logistic regression whose predictors separated the outcomes was fitted by "
                f"penalised likelihood {self.cite('Firth 1993')}."
            )
        yield from self._thresholds()
        yield from weights.model_methods(view)

    def _is_cox(self, model: ModelSummary) -> bool:
        entry = self.view.entry(model.name)
        built_in = entry.get("estimator") in ("cox", "glm", "linear")
        return built_in or entry.get("kind") in ("kmer", "probe")

    def _names(self, models: list[ModelSummary]) -> str:
        return listing((self.view.name(model.name) for model in models), most=MAX_MODELS)

    def _supplied(self, models: list[ModelSummary]) -> Iterator[str]:
        if columns := [m for m in models if self.view.entry(m.name).get("kind") != "equation"]:
            yield f"We evaluated existing predictions from {self._names(columns)}."
        yield from development.equation_methods(self.view)
        if lower := [m for m in models if self.view.entry(m.name).get("direction") == "lower"]:
            yield (
                f"The scores of {self._names(lower)} were reversed, as lower values indicate the "
                "outcome."
            )
        for key, reduction in _REDUCTIONS.items():
            if reduced := [m for m in models if self.view.entry(m.name).get("reduce") == key]:
                one = self.view.words.observation
                yield f"For {self._names(reduced)}, we used the {reduction} of each {one}'s scores."

    def _trained(self, models: list[ModelSummary]) -> Iterator[str]:
        if elsewhere := [model for model in models if model.from_elsewhere]:
            yield (
                f"We evaluated the held-out predictions of {self._names(elsewhere)}, from training "
                "carried out separately on these splits."
            )
        if not (here := [model for model in models if not model.from_elsewhere]):
            return
        described = [
            f"{self.view.name(m.name)}, {wording.continued(m.description).removesuffix('.')}"
            for m in here[:MAX_MODELS]
        ]
        described += [f"and {len(here) - MAX_MODELS:,} more"] * (len(here) > MAX_MODELS)
        which = "model was" if len(here) == 1 else "models were"
        yield f"The following {which} fitted to each training set: {'; '.join(described)}."
        kinds = {self.view.entry(model.name).get("kind") for model in here}
        entries = [self.view.entry(model.name) for model in here]
        encoded = (entry.get("features", ()) for entry in entries if entry.get("encode", True))
        if any(isinstance(feature, str) for features in encoded for feature in features):
            yield (
                f"Any {'remaining ' * bool(self.view.task.imputation)}missing values of numeric "
                "predictors were replaced by the median, with a "
                "missingness indicator, and categorical predictors were one-hot encoded."
            )
        # Cox models and the unpenalised regressions of a bootstrap never use scikit-learn, and
        # other unpenalised logistic regressions seldom do.
        own = [entry.get("estimator") == "glm" for entry in entries]
        plain = all(e.get("estimator") == "glm" and not e.get("params") for e in entries)
        by_newton = plain and all(split.bootstrap for split in self.view.task.splits)
        if kinds & {"estimator", "kmer", "probe"} and (self.view.task.follow_up or by_newton):
            yield "All preprocessing and hyperparameter tuning used the training data only."
        elif kinds & {"estimator", "kmer", "probe"}:
            yield (
                f"Models were fitted with scikit-learn {self.cite('Pedregosa et al. 2011')}"
                f"{' or an equivalent solver in evalspec' * any(own)}, and all preprocessing "
                "and hyperparameter tuning used the training data only."
            )

    def _thresholds(self) -> Iterator[str]:
        view = self.view
        by_rule: dict[str, list[str]] = {}
        for found in view.confusions:
            if found.split != view.task.splits[0].name or not (rule := found.threshold_rule):
                continue
            if rule.chosen_on:
                source = f" {self.cite('Youden 1950')}" if rule.aim == "youden" else ""
                how = (
                    f"the classification threshold was chosen on {rule.chosen_on} to "
                    f"{rule.goal}{source}"
                )
            elif values := [value for value in found.thresholds if value is not None]:
                how = f"the classification threshold was fixed at {formats.thresholds(values)}"
            elif rule.aim == "highest_score":
                how = "the predicted class was the one with the highest score"
            else:
                continue
            by_rule.setdefault(how, []).append(view.name(found.model))
        for how, names in by_rule.items():
            yield f"For {listing(names, most=MAX_MODELS)}, {how}."

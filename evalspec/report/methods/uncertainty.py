"""The confidence intervals, for the Methods section."""

from collections.abc import Iterator

from evalspec.core.prose import count
from evalspec.report import centres, reruns, weights, wording
from evalspec.report.methods import TaskMethods

# With more clusters than this, the jackknife may delete them in blocks.
MAX_SINGLE_DELETIONS = 256


class UncertaintyMethods(TaskMethods):
    def sentences(self) -> Iterator[str]:
        view, task = self.view, self.view.task
        used = wording.interval_methods(view, task.metrics)
        if "jackknife" in used:
            used["jackknife"] += (
                f" {self.cite('Efron and Stein 1981')}, on a transformed scale for bounded "
                "measures and with Satterthwaite's degrees of freedom "
                f"{self.cite('Satterthwaite 1946')}"
            )
        if "bootstrap" in used:
            works = ["Efron and Tibshirani 1993", *["Field and Welsh 2007"] * bool(task.unit.axes)]
            used["bootstrap"] += f" with {count(task.resamples, 'resample')} {self.cite(*works)}"
            if self.revised:
                used["bootstrap"] += f", using expanded percentiles {self.cite('Hesterberg 2015')}"
        if "residual_bootstrap" in used and self.revised:
            used["residual_bootstrap"] += ", extended to allow for their upward bias"
        if "delong" in used:
            used["delong"] += (
                f" {self.cite('DeLong, DeLong and Clarke-Pearson 1988')} for the area under the "
                "ROC curve, which assumes independence"
            )
        if used:
            yield (
                f"We computed {view.level} confidence intervals (CIs) by "
                f"{', and by '.join(used.values())}."
            )
        yield wording.clustering(view, counted=not view.named)
        yield from weights.interval_methods(view, self.cite)
        if "jackknife" in used and task.unit.n_units > MAX_SINGLE_DELETIONS:
            deleted = "clusters" if task.unit.axes else view.words.observations
            yield f"The jackknife deleted {deleted} singly or, in large samples, in random blocks."
        if task.unit.clustering == "multiway":
            source = self.cite("Cameron, Gelbach and Miller 2011")
            yield f"As these groupings cross, variances used multiway clustering {source}."
        if task.unit.clustering == "dyadic":
            yield "For these paired data, the jackknife deleted all pairs with a given member."
        yield from self._training()
        yield from reruns.repeats(view)
        yield from centres.methods(view, self.cite)
        yield from self._classification()
        if any(found.n_seeds > 1 for found in view.estimates.values()):
            yield (
                "For models trained with several random seeds, estimates are means over seeds, and "
                "confidence intervals and tests include the between-seed variance."
            )

    def _training(self) -> Iterator[str]:
        ways = self.view.training_variances
        refitted = self.view.splits_with("refits")
        if any(split.refits == "pairs" for split in refitted):
            yield (
                "Because the folds of a cross-validation are correlated "
                f"{self.cite('Bates, Hastie and Tibshirani 2024')}, variances included a bound on "
                "their covariance. To estimate it, the folds were taken in adjacent pairs, and "
                "each model was refitted once without each pair."
            )
        if halved := [split for split in refitted if split.refits == "halves"]:
            units = "clusters" if self.view.task.unit.axes else self.view.words.observations
            yield wording.on_splits(
                self.view,
                halved,
                "Variances included a term for the variation between training sets, estimated by "
                f"refitting each model in each fold on half of the training {units}.",
            )
        if refitted and any(
            metric.paired or metric.topic == "threshold" or isinstance(metric.best, float)
            for metric in self.view.task.metrics
        ):
            yield (
                "For measures whose true value varies between training sets, such as sensitivity "
                "at a fixed threshold, that variation was also estimated from the refits."
            )
        if "inflated" in ways:
            which = "Other cross-validated" if "refits" in ways else "Cross-validated"
            yield (
                f"{which} estimates had their variance inflated to allow for the overlap between "
                "training sets, following the corrected resampled t test "
                f"{self.cite('Nadeau and Bengio 2003')}."
            )
        if conditional := self.view.splits_with("conditional"):
            which = "Confidence intervals"
            if any(split in refitted for split in conditional):
                which += " of models that could not be refitted"
            sentence = f"{which} were conditional on the fitted models."
            yield wording.on_splits(self.view, conditional, sentence)

    def _classification(self) -> Iterator[str]:
        view = self.view
        if any(metric.is_proportion for metric in view.on_topic("threshold")):
            yield (
                "Proportions with few effective observations had Clopper–Pearson limits "
                f"{self.cite('Korn and Graubard 1998')}."
            )
        if not self.revised:
            return
        if any(
            found.threshold_rule and found.threshold_rule.chosen_on for found in view.confusions
        ):
            yield "Intervals at a data-driven threshold were widened to allow for its choice."
        classified = {metric.name for metric in view.on_topic("threshold")}
        if any(found.metric in classified for found in view.comparisons):
            yield (
                "Intervals for paired differences in classification were widened where needed to "
                f"cover the score interval for paired proportions {self.cite('Tango 1998')}."
            )

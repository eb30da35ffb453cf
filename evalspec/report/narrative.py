"""One task's results in sentences, for the abstract, the Results paragraph and the terminal."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from evalspec.core.messages import Message
from evalspec.core.prose import count, listing, the
from evalspec.report import (
    centres,
    comparators,
    development,
    evidence,
    follow_up,
    formats,
    reruns,
    weights,
    wording,
)
from evalspec.report.view import TaskView
from evalspec.report.vocabulary import sentence_case
from evalspec.results.records import Comparison, Estimate, Family
from evalspec.results.summaries import MetricSummary, ModelSummary, SplitSummary

MAX_MODELS = 3
MAX_METRICS_IN_BRIEF = 3


@dataclass(frozen=True)
class Narrative:
    view: TaskView
    family: Family
    # For an abstract: fewer metrics of each kind.
    brief: bool = False

    def parts(self) -> dict[str, list[str]]:
        """By the headings of a structured abstract. Those with nothing to say are left out."""
        parts = {self.view.words.heading: list(self.sample())}
        for view in self.view.at_horizons[: 1 if self.brief else None]:
            for lead, found in replace(self, view=view)._results().items():
                if sentences := list(found):
                    period = view.period([view.primary] * (lead == "Comparison")).strip()
                    if period and lead != self._heading:
                        sentences[0] = f"{sentence_case(period)}, {wording.continued(sentences[0])}"
                    parts.setdefault(lead, []).extend(sentences)
        return parts

    @property
    def _heading(self) -> str:
        """What a user's own metric measures is not known."""
        is_own = any(metric.topic == "custom" for metric in self.view.listed)
        return "Performance" if is_own else self.view.outcome.heading

    def _results(self) -> dict[str, Iterator[str]]:
        return {
            self._heading: self.discrimination(),
            "Calibration": self.calibration(),
            "Classification": self._by_model(self._metrics("threshold")),
            "Clinical utility": self._by_model(self._metrics("utility")),
            "Evidence": evidence.results(self.view),
            "Heterogeneity": centres.results(self.view, self.brief),
            "Comparison": self.comparisons(),
        }

    def design(self) -> Iterator[str]:
        view = self.view
        leads = listing((view.name(model.name) for model in view.leads), most=4)
        if view.leads[0].role == "baseline":
            leads = f"the baseline{'s' * (len(view.leads) > 1)} {leads}"
        others = [view.name(model.name) for model in view.task.models if model not in view.leads]
        against = f" against {listing(others, most=4)}" * bool(others)
        if view.is_split:
            yield f"We evaluated {leads}{against}, using {self._split.description}."
        else:
            yield f"We evaluated the existing predictions of {leads}{against}."
        if updated := list(dict.fromkeys(view.name(r.model) for r in view.recalibrations)):
            yield f"We recalibrated {listing(updated, most=4)} on these data."
        yield from reruns.design(view)
        if view.task.unit.axes:
            yield wording.clustering(view, counted=not view.named)

    def sample(self) -> Iterator[str]:
        task, words = self.view.task, self.view.words
        if task.excluded:
            several, were = len(task.excluded) > 1, "was" if task.n_read - task.n == 1 else "were"
            reasons = "; ".join(e.reason + f", n = {e.n:,}" * several for e in task.excluded)
            yield (
                f"Of {words.count(task.n_read)} in the data, {task.n_read - task.n:,} "
                f"{were} excluded{f' ({reasons})' * (not self.brief)}."
            )
        included = words.count(task.n, "remaining" * bool(task.excluded))
        included = f"the {included}" if task.excluded else included
        if task.tracks:
            yield f"We analysed {count(len(task.tracks), 'outcome')} in {included}."
        elif task.follow_up:
            yield from follow_up.sample(self.view, task.follow_up, included)
        elif task.n_positive is not None:
            event = words.event
            if task.n_positive == 1 and event.startswith("were "):
                event = "was" + event.removeprefix("were")
            yield f"Of {included}, {_part(task.n_positive, task.n)} {event}."
        elif task.classes:
            sizes = (f"{name} ({n:,})" for name, n in task.classes.items())
            yield (
                f"We analysed {included} in {len(task.classes)} classes: {listing(sizes, most=6)}."
            )
        else:
            mean, sd = (formats.significant(x) for x in (task.outcome_mean, task.outcome_sd))
            outcome, weighted = words.term(task.outcome), "weighted " * bool(task.weights)
            yield f"Among {included}, the {weighted}mean of “{outcome}” was {mean} (SD {sd})."
        yield from weights.sample(self.view)
        if not task.tracks:
            yield from self._analysed()
        if not self.brief:
            yield from development.lead_parameters(self.view)

    def _analysed(self) -> Iterator[str]:
        view, words = self.view, self.view.words
        tested, events = self._split.n_tested, self._split.n_tested_events
        if tested < view.task.n:
            yield f"The test data comprised {words.count(tested)}{self._events(events, tested)}."
        partial = [
            (m, e)
            for m in view.task.models
            if (e := self.view.primary_estimate(m)).n and e.coverage < 1
        ]
        alike: dict[tuple[int, int | None, int], list[str]] = {}
        for model, found in ((m, e) for m, e in partial if m in self._leads):
            counts = found.n, found.n_positive, found.n_undefined
            alike.setdefault(counts, []).append(view.name(model.name))
        for (n, n_positive, n_undefined), names in alike.items():
            if n_undefined:
                yield self._undefined(names, n, n_undefined, tested)
                continue
            lost = ""
            if events and n_positive is not None:
                lost = f", including {events - n_positive:,} of the {count(events, 'event')}"
                lost += follow_up.by_horizon(view)
            yield (
                f"Predictions of {listing(names)} were {'each ' * (len(names) > 1)}missing for "
                f"{_part(tested - n, tested)}{lost}, leaving {words.count(n)} for analysis."
            )
        by_size: dict[int, list[str]] = {}
        for model, found in ((m, e) for m, e in partial if m not in self._leads):
            by_size.setdefault(found.n, []).append(view.name(model.name))
        if by_size and not self.brief:
            rest = (f"{n:,} for {listing(names, most=4)}" for n, names in by_size.items())
            undefined = any(e.n_undefined for m, e in partial if m not in self._leads)
            yield (
                f"{'The' if undefined else 'Because of missing predictions, the'} number of "
                f"{words.observations} analysed was {listing(rest, most=4)}."
            )

    def _undefined(self, names: list[str], n: int, n_undefined: int, tested: int) -> str:
        view, n_missing = self.view, tested - n - n_undefined
        missing = f"predictions were missing for {_part(n_missing, tested)}, and " * (n_missing > 0)
        reason = f"the {view.primary.words} was undefined for {_part(n_undefined, tested)}"
        return (
            f"For {'each of ' * (len(names) > 1)}{listing(names)}, {missing}{reason}, leaving "
            f"{view.words.count(n)} for analysis."
        )

    def missing_values(self) -> Iterator[str]:
        task, words = self.view.task, self.view.words
        lacking = [
            f"{words.term(variable.name)} in {_part(variable.missing[0], task.n)}"
            for variable in task.characteristics.variables
            # Entries with no description are missing predictions, which are stated above.
            if variable.missing[0] and (variable.quartiles or variable.levels or variable.n_values)
        ]
        yield from reruns.stacked_table(self.view)
        if lacking:
            yield f"Values were missing for {listing(lacking, most=8)}."
        complete = all(self.view.primary_estimate(model).coverage == 1 for model in task.models)
        if complete and not (task.excluded or task.tracks or task.imputation or lacking):
            yield f"No {words.observation} had a missing outcome or prediction."

    def _events(self, n_positive: int | None, n: int) -> str:
        if n_positive is None or not self.view.outcome.has_events:
            return ""
        event = self.view.words.event + follow_up.by_horizon(self.view)
        return f"; {_part(n_positive, n)} of these {event}"

    def discrimination(self) -> Iterator[str]:
        view = self.view
        few = len(view.task.models) <= MAX_MODELS + 1
        for model in self._leads:
            if (found := self.view.primary_estimate(model)).value is None:
                what = f"{the(view.primary.words, first=True)} of {view.name(model.name)}"
                yield Message(f"{what} could not be estimated.", found.note)
        for metric in self._metrics("ranking", "continuous", "effect", "custom"):
            models = view.task.models if few and metric == view.primary else self._leads
            yield from self._by_metric(metric, models, self._split)
        yield from development.optimism_results(view)
        yield from self._range()
        for split in view.task.splits[1 : MAX_MODELS + 1]:
            for sentence in self._by_metric(view.primary, self._leads, split):
                yield f"Using {split.description}, {wording.continued(sentence)}"

    def _by_metric(
        self, metric: MetricSummary, models: Sequence[ModelSummary], split: SplitSummary
    ) -> Iterator[str]:
        view = self.view
        found = [view.estimate(split, model.name, metric.name) for model in models]
        if not (found := [estimate for estimate in found if estimate.value is not None]):
            return
        values = [
            f"{formats.with_limits(e) if index else wording.with_ci(view, e)} for "
            f"{view.name(e.model)}{f' (mean of {e.n_seeds} seeds)' * (e.n_seeds > 1)}"
            for index, e in enumerate(found)
        ]
        what = metric.words + view.period([metric])
        if view.task.tracks:
            what += f", averaged over {self._outcomes([e.n_groups or 0 for e in found])},"
        elif found[0].n_groups:
            what += f", averaged over {formats.span([e.n_groups or 0 for e in found])} groups,"
        chance = ""
        if metric.chance_is_prevalence and found[0].chance is not None and len(found) == 1:
            level = formats.number(found[0].chance, formats.decimals(found[0]))
            chance = f", against a chance level of {level}"
        yield f"{the(what, first=True)} was {listing(values)}{chance}."

    def _range(self) -> Iterator[str]:
        view = self.view
        valued = [
            e for model in view.leads if (e := self.view.primary_estimate(model)).value is not None
        ]
        if len(view.leads) > MAX_MODELS and len(valued) > 1:
            ordered = sorted(valued, key=lambda found: found.value or 0)
            low, high = (
                f"{formats.point(ordered[k])} for {view.name(ordered[k].model)}" for k in (0, -1)
            )
            yield (
                f"Across {len(valued):,} models, {the(view.primary.words)} ranged from {low} to "
                f"{high}."
            )

    def calibration(self) -> Iterator[str]:
        # Those that show in which direction a model is miscalibrated come first.
        metrics = [m for m in self.view.listed if m.topic == "calibration"]
        metrics.sort(key=lambda m: (m != self.view.primary, isinstance(m.best, str)))
        return self._by_model(metrics[: MAX_METRICS_IN_BRIEF if self.brief else None])

    def _by_model(self, metrics: Sequence[MetricSummary]) -> Iterator[str]:
        view = self.view
        for model in self._leads:
            found = ((m, view.estimate(self._split, model.name, m.name)) for m in metrics)
            if not (valued := [(metric, e) for metric, e in found if e.value is not None]):
                continue
            values = [
                f"{the(m.words)} was "
                f"{formats.with_limits(e) if index else wording.with_ci(view, e)}"
                for index, (m, e) in enumerate(valued)
            ]
            condition = self._threshold(model) * (metrics[0].topic == "threshold")
            sentence = f"For {view.name(model.name)}{condition}, {listing(values, most=20)}"
            if (first := valued[0][1]).chance is not None and metrics[0].topic == "utility":
                default = formats.number(first.chance, formats.decimals(first))
                at = " at the first of these thresholds" * (len(valued) > 1)
                sentence += f"; the better of treating all and treating none gave {default}{at}"
            yield f"{sentence}."
            if faults := dict.fromkeys(filter(None, (_miscalibration(*pair) for pair in valued))):
                yield f"Its predicted risks were {listing(faults)}."

    def _threshold(self, model: ModelSummary) -> str:
        own = (
            c for c in self.view.confusions if (c.split, c.model) == (self._split.name, model.name)
        )
        each = (c.thresholds if c.final_threshold is None else [c.final_threshold] for c in own)
        chosen = {value for values in each for value in values if value is not None}
        if not chosen:
            return ""
        which = "a threshold" if len(chosen) == 1 else "thresholds"
        return f" at {which} of {formats.thresholds(chosen)}"

    def comparisons(self) -> Iterator[str]:
        stated = set()
        for model in self._leads:
            closest = comparators.strongest(self.view, model.name)
            if closest and (closest.reference, closest.model) not in stated:
                stated.add((closest.model, closest.reference))
                yield self._comparison(closest)
            yield from self._added_value(model)

    def _comparison(self, found: Comparison) -> str:
        view = self.view
        model, other = view.name(found.model), self._comparator(found)
        details = [
            f"difference in {view.primary.words} {formats.point(found)}, {wording.ci(view, found)}"
        ]
        if view.task.tracks:
            details.append(f"over {self._outcomes([found.n_groups or 0])}")
        elif found.coverage < 1:
            details.append(
                view.words.count(found.n) + " with both predictions" * (not found.n_undefined)
            )
        if (
            view.is_fixed(found.model) != view.is_fixed(found.reference)
            and self._split.combines_fits
        ):
            details[0] = "within-fold " * (view.primary.fold_rule != "pooled") + details[0]
        if found.p_adjusted is None:
            outcome = "was not tested"
            return f"The comparison of {model} with {other} {outcome} ({'; '.join(details)})."
        details.append(wording.p_statement(found, self.family))
        outcome = "not significantly different"
        if found.significant:
            outcome = f"significantly {comparators.verdict(view, found)}"
        elif found.p is not None and found.p <= self.family.alpha:
            outcome += " after adjustment for multiplicity"
        return (
            f"Compared with {other.removesuffix(',')}, {model} was {outcome} "
            f"({'; '.join(details)})."
        )

    def _comparator(self, found: Comparison) -> str:
        view = self.view
        role = {entry.name: entry.role for entry in view.task.models}
        wanted = role[found.reference]
        peers = sum(role[c.reference] == wanted for c in comparators.of_model(view, found.model))
        if peers < 2:
            return view.name(found.reference)
        every = sum(own == wanted for name, own in role.items() if name != found.model)
        others = "baselines" if wanted == "baseline" else "other models"
        compared = " compared" * (peers < every)
        return f"{view.name(found.reference)}, the strongest of the {peers} {others}{compared},"

    def _added_value(self, model: ModelSummary) -> Iterator[str]:
        if not model.adjusted_for:
            return
        view, name = self.view, self.view.name(model.name)
        covariates = listing(map(view.words.term, model.adjusted_for), most=6)
        gains = [c for c in view.gains(self._split.name, model.name) if c.difference is not None]
        for gain in gains[:1]:
            what = view.metric(gain.metric).words
            if view.task.tracks:
                what += f", averaged over {self._outcomes([gain.n_groups or 0])},"
            change = wording.with_ci(view, gain)
            yield f"Adding {name} to {covariates} changed {the(what)} by {change}."
        metric = next(metric for metric in view.task.metrics if metric.form == "adjusted")
        effect = view.estimates.get((self._split.name, model.name, metric.name, "pooled", None))
        if effect and effect.value is not None:
            yield f"{the(metric.words, first=True)} of {name} was {wording.with_ci(view, effect)}."
        elif not gains:
            yield f"The value that {name} adds to {covariates} could not be estimated."

    def _outcomes(self, sizes: Sequence[int]) -> str:
        total = len(self.view.task.tracks)
        every = count(total, "outcome")
        return every if min(sizes) == total else f"{formats.span(sizes)} of {every}"

    def _metrics(self, *topics: str) -> list[MetricSummary]:
        found = [metric for metric in self.view.listed if metric.topic in topics]
        return found[: MAX_METRICS_IN_BRIEF if self.brief else None]

    @property
    def _split(self) -> SplitSummary:
        return self.view.task.splits[0]

    @property
    def _leads(self) -> list[ModelSummary]:
        """Of many models, the first stands for the rest: to pick the best would flatter it."""
        leads = self.view.leads
        return leads if len(leads) <= MAX_MODELS else leads[:1]


def _miscalibration(metric: MetricSummary, found: Estimate) -> str:
    if isinstance(metric.best, str) or found.low is None or found.high is None:
        return ""
    below, above = metric.deviations or ("", "")
    return below if found.high < metric.best else above if found.low > metric.best else ""


def _part(part: int, whole: int) -> str:
    return f"{part:,} ({formats.percent(part / whole)})"

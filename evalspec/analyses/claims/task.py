"""Measures what each claim is about, with intervals that hold for all claims together."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np

from evalspec.analyses.added_value import adjusted_effect
from evalspec.analyses.claims.family import Provisional
from evalspec.analyses.claims.unscored import scored_proportion, with_chance_predictions
from evalspec.analyses.claims.verdicts import Measured, asserts_difference, judge, statement
from evalspec.analyses.evaluation import Analysis, Evaluation
from evalspec.analyses.many_outcomes import mean_over_outcomes
from evalspec.analyses.reruns import pool_findings, pool_records
from evalspec.analyses.strictness import add_drops, loosest_first
from evalspec.analyses.subgroups import add_grouping
from evalspec.axes.subgroups import Grouping
from evalspec.core.messages import Message
from evalspec.core.prose import count, duration, in_sentence, suggest, the
from evalspec.inference.estimands import Estimand
from evalspec.inference.rows import HeldOut
from evalspec.inference.sample import Settings
from evalspec.metrics.builtin import ADJUSTED_EFFECTS, OF_CALIBRATED_CLAIM
from evalspec.metrics.metric import Metric
from evalspec.models.single_threaded import single_threaded
from evalspec.plan.claims import metric_named
from evalspec.plan.groupings import all_groupings, grouping_name, groupings_of
from evalspec.plan.plan import TaskPlan
from evalspec.results.claims import Claim
from evalspec.results.records import Comparison, Estimate, Finding
from evalspec.spec.claims import Across, Calibrated, OfValue, Reported, Testable
from evalspec.spec.printed import Printed
from evalspec.spec.study import Study

_AGGREGATIONS = {"pooled": ", pooled over folds,", "within_folds": " within folds"}


def claim_alpha(study: Study, claim: Testable) -> float:
    """The Bonferroni-corrected level. A `value` claim is arithmetic and is not counted."""
    tested = sum(other.kind not in ("value", "reported") for other in study.claims.values())
    return study.multiple_testing.alpha / (1 if claim.kind == "value" else tested)


class _Measurement(NamedTuple):
    parts: list[Measured]
    level: float
    comparison: Comparison | None = None


def judge_claims(
    study: Study, task: TaskPlan, whole: Analysis, runs: Sequence[Sequence[Analysis]]
) -> Iterator[Provisional]:
    """`runs` holds the analysis of each outcome, for each of `task.runs`."""
    for name, claim in study.claims.items():
        if not isinstance(claim, Reported) and claim.task == task.name:
            if task.horizons:
                at = task.horizons.index(claim.horizon) if claim.horizon else 0
                first, findings = runs[0][at].task, whole.records.findings
                yield ClaimTester(study, first, [[r[at]] for r in runs], findings).test(name, claim)
            elif claim.outcome is None:
                yield ClaimTester(study, task, runs, whole.records.findings).test(name, claim)
            else:
                own = [each[task.outcome_names.index(claim.outcome)] for each in runs]
                first, findings = own[0].task, pool_findings(own)
                yield ClaimTester(study, first, [[one] for one in own], findings).test(name, claim)


@dataclass(frozen=True)
class ClaimTester:
    study: Study
    task: TaskPlan
    # A claim is about one outcome, or about the mean of all the task's outcomes.
    # Their analyses are listed for each imputation and repeat.
    runs: Sequence[Sequence[Analysis]]
    findings: Sequence[Finding]

    @property
    def outcomes(self) -> Sequence[Analysis]:
        return self.runs[0]

    def test(self, name: str, claim: Testable) -> Provisional:
        task, split = self.task, str(claim.split)
        alpha = claim_alpha(self.study, claim)
        metric = metric_named(task.metrics, None if isinstance(claim, Calibrated) else claim.metric)
        if isinstance(claim, OfValue) and claim.adjusted:
            metric = ADJUSTED_EFFECTS[task.dataset.outcome.kind]

        asserted: dict[str, Comparison] = {}

        def judged(on: str) -> dict[str, Any]:
            fields, comparison = self._judge(claim, metric, on, alpha)
            if comparison and asserts_difference(claim, fields["verdict"]):
                asserted[on] = comparison.model_copy(update={"horizon": task.horizon})
            return fields

        order = loosest_first(task, self.findings)
        trained = not all(task.models[model].fixed for model in claim.models)
        splits, later = task.spec.splits, order[order.index(split) + 1 :]
        stricter = [on for on in later if trained and not splits[on].random]
        findings = list(self._findings(claim))
        caveats = list(self._missing_predictions(claim, split))
        caveats += (Message(f.message, f.accepted and f"Accepted: {f.accepted}") for f in findings)
        if claim.kind == "generalises" and claim.across not in later:
            caveats.append(
                f"Split {claim.across} is less strict than split {split}, so it is a weak test of "
                "generalisation."
            )
        against = "against " * (claim.kind == "generalises")
        place = [task.name] * (task.name != "main")
        place += [f"{against}split {task.spec.split_label(split)}"] * (len(task.spec.splits) > 1)
        if task.dataset.outcome_columns:
            place.append(f"outcome {claim.outcome}" if claim.outcome else "mean over outcomes")
        if metric.spans_follow_up(task.dataset.outcome):
            place.append("over all follow-up")
        elif task.horizon:
            place.append(f"at {duration(task.horizon, task.spec.data.outcome.unit_of_time)}")
        record = Claim.model_validate(
            claim.model_dump(include={"kind", "quote", "source"})
            | judged(split)
            | {
                "claim": name,
                "horizon": task.horizon,
                "statement": statement(
                    claim, self._words(metric), ", ".join(place), task.spec.label_of
                ),
                "caveats": caveats,
                "caveat_checks": list(dict.fromkeys(finding.check for finding in findings)),
                "on_stricter_splits": {
                    on: judged(on)["verdict"]
                    for on in stricter
                    if claim.kind not in ("value", "generalises")
                },
            }
        )

        return Provisional(record, split, asserted)

    def _judge(
        self, claim: Testable, metric: Metric, split: str, alpha: float
    ) -> tuple[dict[str, Any], Comparison | None]:
        """A claim must also hold on the test rows that its model leaves unscored."""
        parts, level, comparison = self._measure(claim, metric, split, alpha)
        fields = judge(claim, parts, metric.best != "lower", level)
        # A `value` claim is arithmetic, and metrics of the top rows rank unscored rows last.
        if fields["verdict"] != "supported" or claim.kind == "value" or metric.top_ranked:
            return fields, comparison
        if any(self._unscored(claim.model, on) for on in self.task.splits):
            filled = [
                [
                    replace(
                        own,
                        held_out={
                            on: with_chance_predictions(rows, claim.model, self.task.settings.seed)
                            for on, rows in own.held_out.items()
                        },
                    )
                    for own in each
                ]
                for each in self.runs
            ]
            parts = replace(self, runs=filled)._measure(claim, metric, split, alpha).parts
            if judge(claim, parts, metric.best != "lower", level)["verdict"] != "supported":
                fields |= {"verdict": "inconclusive", "fails_where_missing": True}
                fields["message"] = Message(
                    fields["message"],
                    "The claim was not supported when the model's missing predictions were "
                    "replaced with random ones.",
                )
        return fields, comparison

    def _unscored(self, model: str, split: str) -> tuple[int, int] | None:
        """The numbers of scored and of all test observations, if the model scores only some."""
        rows = [own.held_out[split] for own in self.outcomes]
        scored = sum(round(scored_proportion(own, model) * len(own.tested)) for own in rows)
        n = sum(len(own.tested) for own in rows)
        return (scored, n) if 0 < scored < n else None

    def _missing_predictions(self, claim: Testable, split: str) -> Iterator[str]:
        each = ", counted once for each outcome" * self.task.has_many_outcomes
        for model in claim.models:
            if counts := self._unscored(model, split):
                yield (
                    f"{self.task.spec.label_of(model)} has predictions for {counts[0]:,} "
                    f"of {counts[1]:,} test observations{each}."
                )

    def _findings(self, claim: Testable) -> Iterator[Finding]:
        splits = {claim.split, claim.across if claim.kind == "generalises" else None}
        for finding in self.findings:
            touches = finding.model in claim.models if finding.model else finding.split in splits
            if touches and finding.task == self.task.name and self._bears_on(finding, splits):
                yield finding

    def _bears_on(self, finding: Finding, splits: Collection[str | None]) -> bool:
        check = self.task.checks[finding.check]
        serious = finding.severity != "info" or check.bears_on_any_split
        if finding.status != "flagged" or not serious:
            return False
        if check.marks_seen_rows and (
            marks := self.task.evidence[finding.check].get(finding.model)
        ):
            tested = (self.task.splits[split].tested for split in splits if split)
            return any((marks.yes & rows).any() for rows in tested)
        return True

    def _words(self, metric: Metric) -> str:
        """Under the name that the report uses."""
        title = (self.study.report.metrics or {}).get(metric.stem, metric.title)
        return in_sentence(replace(metric, title=title).label)

    def _rows(self, claim: Testable, own: Analysis, split: str, settings: Settings) -> HeldOut:
        """Fixed scores are pooled over folds, as a paper would."""
        fixed = all(self.task.models[model].fixed for model in claim.models)
        rows = replace(own.held_out[split], jackknife=own.task.shared_jackknife(settings))
        return replace(rows, fold=None) if fixed else rows

    def _evaluate(
        self, level: float, analyse: Callable[[Analysis, Settings, Evaluation], None]
    ) -> Evaluation:
        """The records that `analyse` adds for the claim's outcome, or their means over many."""
        found, many = [], self.task.has_many_outcomes
        for outcomes in self.runs:
            each, task = [Evaluation() for _ in outcomes], outcomes[0].task
            for own, into in zip(outcomes, each, strict=True):
                analyse(own, replace(own.task.settings, level=level), into)
            found.append((task, mean_over_outcomes(task.parent or task, each) if many else each[0]))
        return pool_records(found, level)

    def _measure(self, claim: Testable, metric: Metric, split: str, alpha: float) -> _Measurement:
        if isinstance(claim, Across) and claim.kind == "equitable":
            return _Measurement(*self._subgroup_differences(claim, metric, split, alpha))
        if isinstance(claim, Across):
            return _Measurement([self._change(claim, metric, split, 1 - alpha)], 1 - alpha)
        if isinstance(claim, OfValue) and claim.adjusted:
            return _Measurement([self._adjusted(claim.model, split, 1 - alpha)], 1 - alpha)
        if isinstance(claim, OfValue) and claim.subgroup:
            return _Measurement(self._in_subgroup(claim, metric, split, 1 - alpha), 1 - alpha)
        metrics = [metric]
        if isinstance(claim, Calibrated):
            metrics = [metric_named(self.task.metrics, name) for name in OF_CALIBRATED_CLAIM]
        than, level = getattr(claim, "than", None), 1 - alpha / len(metrics)
        estimands = [Estimand(own, claim.model, than, in_family=bool(than)) for own in metrics]
        trained = self.outcomes[0].held_out[split].fold is not None
        folded = trained and self.task.splits[split].n_folds > 1

        def analyse(own: Analysis, settings: Settings, into: Evaluation) -> None:
            rows, scope = self._rows(claim, own, split, settings), own.task.scope(split)
            into.analyse(rows, estimands, settings, scope)
            if claim.kind == "value" and folded and metric.by_fold:
                # A paper may have printed either.
                other = own.held_out[split].fold if rows.fold is None else None
                into.analyse(replace(rows, fold=other), estimands, settings, scope)

        def how(own: Metric, record: Estimate | Comparison) -> str:
            if record.aggregation == "optimism_corrected":
                return ", corrected for optimism,"
            words = _AGGREGATIONS[record.aggregation] * (folded and own.by_fold)
            if self.task.has_many_outcomes and record.n_groups and claim.kind == "value":
                return f"{words.rstrip(',')}, averaged over {count(record.n_groups, 'outcome')},"
            return words

        found = self._evaluate(level, analyse)
        parts = [
            Measured.of(_named(own) + how(own, e), e)
            for own, e in zip(cycle(metrics), found.estimates)
        ]
        parts += (
            Measured.of(f"The paired difference{how(metric, c)}", c) for c in found.comparisons
        )
        if isinstance(claim, OfValue) and _is_unmatched(claim, parts):
            parts += self._mean_over_folds(claim, metric, split)
        return _Measurement(parts, level, next(iter(found.comparisons), None))

    def _mean_over_folds(
        self, claim: OfValue, metric: Metric, split: str, subgroup: str | None = None
    ) -> Iterator[Measured]:
        """As scikit-learn's `cross_val_score` gives it, for any metric."""
        folds = self.task.splits[split]

        def analyse(fold: int, own: Analysis, settings: Settings, into: Evaluation) -> None:
            rows = self._rows(claim, own, split, settings)
            tested = rows.tested[own.task.splits[split].test_fold[rows.tested] == fold]
            if subgroup:
                members = (g.rows.get(subgroup) for g in groupings_of(own.task, split))
                tested = tested[np.isin(tested, next((m for m in members if m is not None), []))]
            rows = replace(rows, tested=tested, fold=None)
            into.analyse(rows, [Estimand(metric, claim.model)], settings, own.task.scope(split))

        # The folds of a bootstrap split would only divide its apparent predictions.
        if folds.n_folds > 1 and not self.task.spec.resamples_of(split):
            each = (self._evaluate(0.95, partial(analyse, k)) for k in range(folds.n_folds))
            if values := [e.value for own in each for e in own.estimates if e.value is not None]:
                yield Measured(f"Its plain mean over {len(values)} folds", float(np.mean(values)))

    def _in_subgroup(
        self, claim: OfValue, metric: Metric, split: str, level: float
    ) -> list[Measured]:
        every = [name for grouping in all_groupings(self.task, split) for name in grouping.rows]
        name = find_subgroup(str(claim.subgroup), every)
        what = _named(metric)
        if name is None:
            shown = [name for grouping in groupings_of(self.task, split) for name in grouping.rows]
            note = f"There is no such subgroup. {suggest(str(claim.subgroup), shown)}"
            return [Measured(what, None, note=note)]
        column, _, value = name.partition("=")
        name = f"{grouping_name(self.task, column)}={value}"

        def analyse(pool: bool, own: Analysis, settings: Settings, into: Evaluation) -> None:
            task, rows = own.task, self._rows(claim, own, split, settings)
            rows = rows.pooled if pool else rows
            for grouping in (g for g in groupings_of(task, split) if name in g.rows):
                estimands, scope = [Estimand(metric, claim.model)], task.scope(split)
                add_grouping(task, grouping, rows, estimands, settings, scope, into)

        def measured(pool: bool, words: str) -> list[Measured]:
            found = self._evaluate(level, partial(analyse, pool)).estimates
            own = (e for e in found if e.subgroup_level == value)
            return [Measured.of(words, e) for e in own]

        if not (parts := measured(False, what)):
            return [Measured(what, None, note="The subgroup's test data are absent or withheld.")]
        # A value that is withheld must not be given in another form.
        if parts[0].value is not None and _is_unmatched(claim, parts):
            pooled = measured(True, "Its value pooled over the folds")
            parts += (own for own in pooled if own.value != parts[0].value)
            parts += self._mean_over_folds(claim, metric, split, name)
        return parts

    def _adjusted(self, model: str, split: str, level: float) -> Measured:
        what = "The effect"
        if model not in self.outcomes[0].held_out[split].outputs:
            return Measured(what, None, note="The model has no scores on this split.")

        def analyse(own: Analysis, settings: Settings, into: Evaluation) -> None:
            rows, scope = own.held_out[split], own.task.scope(split)
            score = rows.outputs[model].by_type["value"]
            # The same fit was made for the estimates, which passed on its warnings.
            with single_threaded():
                into.estimates.append(
                    adjusted_effect(own.task, model, score, rows, settings, scope)
                )

        [found] = self._evaluate(level, analyse).estimates
        return Measured.of(what, found)

    def _change(self, claim: Across, metric: Metric, split: str, level: float) -> Measured:
        what, fixed = "The change", self.task.models[claim.model].fixed
        first, second = (self.task.splits[name].tested for name in (split, claim.across))
        if fixed and (first == second).all():
            note = "The scores are fixed, and the splits test the same rows."
            return Measured(what, None, note=note)
        # The shared rows have the same scores in both, and would hide what is lost on them.
        if apart := fixed and (first & ~second).any() and (first & second).any():
            what = "The change from the rows that only the claim's own split tests"

        def analyse(own: Analysis, settings: Settings, into: Evaluation) -> None:
            rows = {name: self._rows(claim, own, name, settings) for name in (split, claim.across)}
            if apart:
                tested = rows[split].tested
                rows[split] = replace(rows[split], tested=tested[~second[tested]])
            for name, part in rows.items():
                into.analyse(part, [Estimand(metric, claim.model)], settings, own.task.scope(name))
            add_drops(into, rows, into.estimates, metric, settings)

        found = self._evaluate(level, analyse)
        for change in found.drops:
            return Measured.of(what, change)
        own, other = found.estimates
        return Measured(what, None, note=other.note if other.value is None else own.note)

    def _subgroup_differences(
        self, claim: Across, metric: Metric, split: str, alpha: float
    ) -> tuple[list[Measured], float]:
        every = next(
            g
            for g in (*self.task.groupings, *all_groupings(self.task, split))
            if g.name == claim.across
        )
        name, level = grouping_name(self.task, claim.across), 1 - alpha / len(every.rows)

        def grouping_of(task: TaskPlan) -> Grouping:
            return next(g for g in groupings_of(task, split) if g.name == name)

        def analyse(own: Analysis, settings: Settings, into: Evaluation) -> None:
            task, rows = own.task, self._rows(claim, own, split, settings)
            estimands = [Estimand(metric, claim.model)]
            add_grouping(
                task, grouping_of(task), rows, estimands, settings, task.scope(split), into
            )

        into, grouping = self._evaluate(level, analyse), grouping_of(self.task)
        if len(into.gaps) < 2:
            note = f"The test data have fewer than two subgroups by {claim.across}"
            note += " that are large enough to report." if grouping.n_withheld else "."
            return [Measured("The difference between subgroups", None, note=note)], level
        parts = [
            Measured.of(f"The difference between {name}={g.subgroup_level} and all subgroups", g)
            for g in into.gaps
        ]
        if unseen := len(every.rows) - len(into.gaps):
            what = f"The difference for {count(unseen, 'further subgroup')}"
            parts.append(Measured(what, None, note="The test data are absent or withheld."))
        return parts, level


def find_subgroup(wanted: str, names: Sequence[str]) -> str | None:
    """The one of `names`, such as `sex=F`, that a claim means by `sex = f` or by `F` alone."""
    parts = [part.strip().casefold() for part in wanted.split("=", 1)]
    found = [name for name in names if name.casefold().split("=", 1)[-len(parts) :] == parts]
    return found[0] if len(found) == 1 else None


def _named(metric: Metric) -> str:
    return the(in_sentence(metric.label), first=True)


def _is_unmatched(claim: OfValue, parts: Sequence[Measured]) -> bool:
    """Whether it claims a printed value that none of these gives."""
    values = (part.value for part in parts if part.value is not None)
    return claim.kind == "value" and not any(map(Printed.of(claim.value).admits, values))

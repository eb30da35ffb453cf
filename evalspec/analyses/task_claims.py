"""Measures what each claim is about, with intervals that hold for all claims together."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from evalspec.analyses.added_value import adjusted_effect
from evalspec.analyses.evaluation import Evaluation
from evalspec.analyses.strictness import loosest_first
from evalspec.analyses.subgroups import add_grouping
from evalspec.arrays import Floats
from evalspec.claims.family import Provisional
from evalspec.claims.verdicts import Measured, asserts_difference, judge, statement
from evalspec.inference.analysis import analyse
from evalspec.inference.drops import split_drops
from evalspec.inference.questions import Question, Scope
from evalspec.inference.rows import HeldOut, Outputs
from evalspec.inference.sample import Settings
from evalspec.metrics.metric import Metric, View
from evalspec.metrics.table import ADJUSTED_EFFECTS, ADJUSTED_SLOPE
from evalspec.models.single_threaded import single_threaded
from evalspec.plan.claims import CALIBRATION, metric_named
from evalspec.plan.plan import TaskPlan
from evalspec.prose import count, in_sentence
from evalspec.results.claims import Claim
from evalspec.results.records import Comparison, Estimate, Finding
from evalspec.seeds import derive_seed
from evalspec.spec.claims import Across, Calibrated, OfValue, Testable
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


@dataclass(frozen=True)
class ClaimTester:
    study: Study
    task: TaskPlan
    held_out: Mapping[str, HeldOut]
    settings: Settings
    found: Evaluation

    def test(self, name: str, claim: Testable) -> Provisional:
        task, split = self.task, str(claim.split)
        alpha = claim_alpha(self.study, claim)
        metric = metric_named(task.spec, None if isinstance(claim, Calibrated) else claim.metric)
        if isinstance(claim, OfValue) and claim.adjusted:
            metric = ADJUSTED_EFFECTS[task.dataset.outcome.kind]

        asserted: dict[str, Comparison] = {}

        def judged(on: str) -> dict[str, Any]:
            fields, comparison = self._judge(claim, metric, on, alpha)
            if comparison and asserts_difference(claim, fields["verdict"]):
                asserted[on] = comparison
            return fields

        order = loosest_first(task, self.found.findings)
        trained = not all(task.models[model].fixed for model in claim.models)
        splits, later = task.spec.splits, order[order.index(split) + 1 :]
        stricter = [on for on in later if trained and not splits[on].random]
        findings = list(self._findings(claim))
        caveats = list(self._missing_predictions(claim, split))
        caveats += (f.message + f" Accepted: {f.accepted}" * bool(f.accepted) for f in findings)
        if claim.kind == "generalises" and claim.across not in later:
            caveats.append(
                f"Split {claim.across} is less strict than split {split}, so it is a weak test of "
                "generalisation."
            )
        place = [task.name] * (task.name != "main") + [
            f"split {task.spec.split_label(split)}"
        ] * bool(task.spec.splits)
        record = Claim.model_validate(
            claim.model_dump(include={"kind", "quote", "source"})
            | judged(split)
            | {
                "claim": name,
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
        if fields["verdict"] != "supported" or claim.kind == "value" or metric.kernel == "top":
            return fields, comparison
        filled = {
            name: with_chance_predictions(rows, claim.model, self.settings.seed)
            for name, rows in self.held_out.items()
        }
        if any(filled[name] is not rows for name, rows in self.held_out.items()):
            parts = replace(self, held_out=filled)._measure(claim, metric, split, alpha).parts
            if judge(claim, parts, metric.best != "lower", level)["verdict"] != "supported":
                fields["verdict"] = "inconclusive"
                fields["message"] += (
                    " The claim was not supported when the model's missing predictions were "
                    "replaced with random ones."
                )
        return fields, comparison

    def _missing_predictions(self, claim: Testable, split: str) -> Iterator[str]:
        for model in claim.models if self.held_out else ():
            if 0 < (scored := scored_proportion(self.held_out[split], model)) < 1:
                n = len(self.held_out[split].tested)
                yield (
                    f"{self.task.spec.label_of(model)} has predictions for {round(scored * n):,} "
                    f"of {n:,} test observations."
                )

    def _findings(self, claim: Testable) -> Iterator[Finding]:
        splits = {claim.split, claim.across if claim.kind == "generalises" else None}
        for finding in self.found.findings:
            touches = finding.model in claim.models if finding.model else finding.split in splits
            if touches and finding.task == self.task.name and self._bears_on(finding, splits):
                yield finding

    def _bears_on(self, finding: Finding, splits: Collection[str | None]) -> bool:
        marks_rows = finding.check in ("training_cutoff", "training_overlap")
        if marks_rows and (marks := self.task.evidence[finding.check].get(finding.model)):
            tested = (self.task.splits[split].tested for split in splits if split)
            return _is_serious(finding) and any((marks.yes & rows).any() for rows in tested)
        return _is_serious(finding)

    def _words(self, metric: Metric) -> str:
        """Under the name that the report uses."""
        title = (self.study.report.metrics or {}).get(metric.kind.removesuffix("@"), metric.title)
        return in_sentence(replace(metric, title=title).label)

    def _rows(self, claim: Testable, split: str) -> HeldOut:
        """Fixed scores are pooled over folds, as a paper would."""
        fixed = all(self.task.models[model].fixed for model in claim.models)
        return replace(self.held_out[split], fold=None) if fixed else self.held_out[split]

    def _measure(self, claim: Testable, metric: Metric, split: str, alpha: float) -> _Measurement:
        scope, what = Scope(self.task.name, split), f"The {self._words(metric)}"
        if not self.held_out:
            note = "A claim needs a task with one outcome."
            return _Measurement([Measured(what, None, note=note)], 1 - alpha)
        if isinstance(claim, Across) and claim.kind == "equitable":
            return _Measurement(*self._subgroup_differences(claim, metric, scope, alpha))
        if metric in (ADJUSTED_EFFECTS, ADJUSTED_SLOPE):
            return _Measurement([self._adjusted(claim.model, scope, 1 - alpha)], 1 - alpha)
        metrics = [metric]
        if isinstance(claim, Calibrated):
            metrics = [metric_named(self.task.spec, name) for name in CALIBRATION]
        settings = replace(self.settings, level=1 - alpha / len(metrics))
        than = getattr(claim, "than", None)
        questions = [Question(own, claim.model, than, in_family=bool(than)) for own in metrics]
        rows = self._rows(claim, split)
        estimates, comparisons = analyse(rows, questions, settings, scope)
        if isinstance(claim, Across):
            change = self._change(claim, metric, estimates[0], settings)
            return _Measurement([change], settings.level)
        folded = self.held_out[split].fold is not None and self.task.splits[split].n_folds > 1
        if claim.kind == "value" and folded and metric.by_fold:
            # A paper may have printed either.
            other = replace(rows, fold=self.held_out[split].fold if rows.fold is None else None)
            estimates, metrics = (
                estimates + analyse(other, questions, settings, scope)[0],
                2 * metrics,
            )

        def how(own: Metric, aggregation: str) -> str:
            return _AGGREGATIONS[aggregation] * (folded and own.by_fold)

        parts = [
            Measured(
                f"The {in_sentence(own.label)}{how(own, e.aggregation)}",
                e.value,
                e.low,
                e.high,
                e.note,
            )
            for own, e in zip(metrics, estimates, strict=False)
        ]
        for c in comparisons:
            what = f"The paired difference{how(metric, c.aggregation)}"
            parts.append(Measured(what, c.difference, c.low, c.high, c.note))
        return _Measurement(parts, settings.level, next(iter(comparisons), None))

    def _adjusted(self, model: str, scope: Scope, level: float) -> Measured:
        what, rows = "The effect", self.held_out[scope.split]
        if model not in rows.outputs:
            return Measured(what, None, note="The model has no scores on this split.")
        score, settings = rows.outputs[model].views["value"], replace(self.settings, level=level)
        # The same fit was made for the estimates, which passed on its warnings.
        with single_threaded():
            found = adjusted_effect(self.task, model, score, rows, settings, scope)
        return Measured(what, found.value, found.low, found.high, found.note)

    def _change(self, claim: Across, metric: Metric, own: Estimate, settings: Settings) -> Measured:
        what, rows = "The change", {s: self._rows(claim, s) for s in (own.split, claim.across)}
        tested = [self.task.splits[split].tested for split in rows]
        if self.task.models[claim.model].fixed and (tested[0] == tested[1]).all():
            return Measured(
                what, None, note="The scores are fixed, and the splits test the same rows."
            )
        question, scope = Question(metric, claim.model), Scope(own.task, claim.across)
        rest = np.flatnonzero(tested[0] & ~tested[1])
        if self.task.models[claim.model].fixed and len(rest) and (tested[0] & tested[1]).any():
            # The shared rows have the same scores in both, and would hide what is lost on them.
            what = "The change from the rows that only the claim's own split tests"
            rows[own.split] = replace(rows[own.split], tested=rest)
            own = analyse(rows[own.split], [question], settings, Scope(own.task, own.split))[0][0]
        other = analyse(rows[claim.across], [question], settings, scope)[0][0]
        estimates = {(found.split, claim.model): found for found in (own, other)}
        for drop in split_drops(rows, estimates, metric, settings):
            return Measured(what, drop.difference, drop.low, drop.high, drop.note)
        return Measured(what, None, note=other.note if other.value is None else own.note)

    def _subgroup_differences(
        self, claim: Across, metric: Metric, scope: Scope, alpha: float
    ) -> tuple[list[Measured], float]:
        every = next(g for g in self.task.groupings if g.name == claim.across)
        name = self.task.grouping_name(claim.across)
        grouping = next(g for g in self.task.groupings_of(scope.split) if g.name == name)
        settings, into = replace(self.settings, level=1 - alpha / len(every.rows)), Evaluation()
        rows, questions = self._rows(claim, scope.split), [Question(metric, claim.model)]
        add_grouping(self.task, grouping, rows, questions, settings, scope, into)
        if len(into.gaps) < 2:
            note = f"The test data have fewer than two subgroups by {claim.across}"
            note += " that are large enough to report." if grouping.n_withheld else "."
            return [Measured("The difference between subgroups", None, note=note)], settings.level
        parts = [
            Measured(
                f"The difference between {g.subgroup} and all subgroups",
                g.difference,
                g.low,
                g.high,
            )
            for g in into.gaps
        ]
        if unseen := len(every.rows) - len(grouping.rows):
            what = f"The difference for {count(unseen, 'further subgroup')}"
            parts.append(Measured(what, None, note="The test data are absent or withheld."))
        return parts, settings.level


def _is_serious(finding: Finding) -> bool:
    """Overlap in a split kept for contrast matters once a claim rests on that split."""
    by_overlap = finding.check in ("duplicates", "group_prior")
    return finding.status == "flagged" and (finding.severity != "info" or by_overlap)


def scored_proportion(held_out: HeldOut, model: str) -> float:
    outputs = held_out.outputs.get(model)
    return float(outputs.scored[held_out.tested].mean()) if outputs else 0.0


def with_chance_predictions(held_out: HeldOut, model: str, seed: int) -> HeldOut:
    """Each unscored test row gets the prediction of a scored one, drawn at random."""
    if not 0 < scored_proportion(held_out, model) < 1:
        return held_out
    outputs, tested = held_out.outputs[model], held_out.tested
    scored, source = outputs.scored[tested], np.arange(len(held_out.y))
    random = np.random.default_rng(derive_seed(seed, "unscored"))
    source[tested[~scored]] = random.choice(tested[scored], np.count_nonzero(~scored))

    def filled(found: Outputs) -> dict[View, Floats]:
        return {view: values[source] for view, values in found.views.items()}

    # The thresholds were chosen without these rows, so their choice cannot be resampled.
    complete = outputs.changed(filled)
    others = [replace(other, choice=None) for other in complete.others]
    complete = replace(complete, choice=None, others=others)
    return replace(held_out, outputs={**held_out.outputs, model: complete})

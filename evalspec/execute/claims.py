"""Measures what each claim is about, with intervals that hold for all claims together."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from evalspec.claims.verdicts import Measured, judge, statement
from evalspec.execute.added_value import adjusted_effect
from evalspec.execute.confined import confined
from evalspec.execute.evaluation import Evaluation
from evalspec.execute.strictness import loosest_first
from evalspec.execute.subgroups import add_grouping
from evalspec.inference.analysis import analyse
from evalspec.inference.drops import split_drops
from evalspec.inference.questions import Question, Scope
from evalspec.inference.rows import HeldOut
from evalspec.inference.sample import Settings
from evalspec.metrics.metric import Metric
from evalspec.metrics.table import ADJUSTED_ODDS, ADJUSTED_SLOPE
from evalspec.plan.claims import CALIBRATION, metric_named
from evalspec.plan.plan import TaskPlan
from evalspec.prose import count, in_sentence
from evalspec.results.claims import Claim
from evalspec.results.records import Estimate, Finding
from evalspec.spec.claims import Across, Calibrated, OfValue, Testable
from evalspec.spec.study import Study

_AGGREGATIONS = {"pooled": ", pooled over folds,", "within_folds": " within folds"}


def claim_alpha(study: Study, claim: Testable) -> float:
    """Bonferroni's share. A `value` is arithmetic, and takes none."""
    tested = sum(other.kind not in ("value", "reported") for other in study.claims.values())
    return study.multiple_testing.alpha / (1 if claim.kind == "value" else tested)


@dataclass(frozen=True)
class ClaimTester:
    study: Study
    task: TaskPlan
    held_out: Mapping[str, HeldOut]
    settings: Settings
    found: Evaluation

    def test(self, name: str, claim: Testable) -> Claim:
        task, split = self.task, str(claim.split)
        alpha = claim_alpha(self.study, claim)
        metric = metric_named(task.spec, None if isinstance(claim, Calibrated) else claim.metric)
        if isinstance(claim, OfValue) and claim.adjusted:
            metric = ADJUSTED_ODDS if task.dataset.binary else ADJUSTED_SLOPE

        def judged(on: str) -> dict[str, object]:
            parts, level = self._measure(claim, metric, on, alpha)
            return judge(claim, parts, metric.best != "lower", level)

        order = loosest_first(task, self.found.findings)
        trained = not all(task.models[model].fixed for model in claim.models)
        splits, later = task.spec.splits, order[order.index(split) + 1 :]
        stricter = [on for on in later if trained and not splits[on].random]
        caveats = list(self._caveats(claim))
        if claim.kind == "generalises" and claim.across not in later:
            caveats.append(f"Split {claim.across} is looser than {split}, so this asks little.")
        place = [task.name] * (task.name != "main") + [
            f"split {task.spec.split_label(split)}"
        ] * bool(task.spec.splits)
        return Claim.model_validate(
            claim.model_dump(include={"kind", "quote", "source"})
            | judged(split)
            | {
                "claim": name,
                "statement": statement(
                    claim, in_sentence(metric.label), ", ".join(place), task.spec.label_of
                ),
                "caveats": caveats,
                "on_stricter_splits": {
                    on: judged(on)["verdict"]
                    for on in stricter
                    if claim.kind not in ("value", "generalises")
                },
            }
        )

    def _caveats(self, claim: Testable) -> Iterator[str]:
        splits = {claim.split, claim.across if claim.kind == "generalises" else None}
        for finding in self.found.findings:
            touches = finding.model in claim.models if finding.model else finding.split in splits
            if touches and finding.task == self.task.name and self._bears_on(finding, splits):
                accepted = f" Accepted: {finding.accepted}" * bool(finding.accepted)
                yield f"{finding.check}: {finding.message}{accepted}"

    def _bears_on(self, finding: Finding, splits: Collection[str | None]) -> bool:
        evidence = self.task.evidence
        marked = {"training_cutoff": evidence.early, "training_overlap": evidence.seen}
        if marks := marked.get(finding.check, {}).get(str(finding.model)):
            tested = (self.task.splits[split].tested for split in splits if split)
            return _is_serious(finding) and any((marks.yes & rows).any() for rows in tested)
        return _is_serious(finding)

    def _rows(self, claim: Testable, split: str) -> HeldOut:
        """Fixed scores are pooled over folds, as a paper would."""
        fixed = all(self.task.models[model].fixed for model in claim.models)
        return replace(self.held_out[split], fold=None) if fixed else self.held_out[split]

    def _measure(
        self, claim: Testable, metric: Metric, split: str, alpha: float
    ) -> tuple[list[Measured], float]:
        scope, what = Scope(self.task.name, split), f"The {in_sentence(metric.label)}"
        if not self.held_out:
            return [Measured(what, None, note="A claim needs a task with one outcome.")], 1 - alpha
        if isinstance(claim, Across) and claim.kind == "equitable":
            return self._gaps(claim, metric, scope, alpha)
        if metric in (ADJUSTED_ODDS, ADJUSTED_SLOPE):
            return [self._adjusted(claim.model, scope, 1 - alpha)], 1 - alpha
        metrics = [metric]
        if isinstance(claim, Calibrated):
            metrics = [metric_named(self.task.spec, name) for name in CALIBRATION]
        settings = replace(self.settings, level=1 - alpha / len(metrics))
        questions = [Question(own, claim.model, getattr(claim, "than", None)) for own in metrics]
        rows = self._rows(claim, split)
        estimates, comparisons = analyse(rows, questions, settings, scope)
        if isinstance(claim, Across):
            return [self._change(claim, metric, estimates[0], settings)], settings.level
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
        return parts, settings.level

    def _adjusted(self, model: str, scope: Scope, level: float) -> Measured:
        what, rows = "The effect", self.held_out[scope.split]
        if model not in rows.outputs:
            return Measured(what, None, note="The model has no scores on this split.")
        score, settings = rows.outputs[model].views["value"], replace(self.settings, level=level)
        # The same fit was made for the estimates, which passed on its warnings.
        with confined():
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

    def _gaps(
        self, claim: Across, metric: Metric, scope: Scope, alpha: float
    ) -> tuple[list[Measured], float]:
        every = next(g for g in self.task.groupings if g.name == claim.across)
        name = self.task.grouping_name(claim.across)
        grouping = next(g for g in self.task.groupings_of(scope.split) if g.name == name)
        settings, into = replace(self.settings, level=1 - alpha / len(every.rows)), Evaluation()
        rows, questions = self._rows(claim, scope.split), [Question(metric, claim.model)]
        add_grouping(self.task, grouping, rows, questions, settings, scope, into)
        if len(into.gaps) < 2:
            note = f"The test rows have only one {claim.across}"
            note += " that is large enough to show." if grouping.n_withheld else "."
            return [Measured("The gap", None, note=note)], settings.level
        parts = [
            Measured(f"The gap of {g.subgroup} from all rows", g.difference, g.low, g.high)
            for g in into.gaps
        ]
        if unseen := len(every.rows) - len(grouping.rows):
            note = f"There are no test rows, or fewer than {self.task.min_cell}."
            parts.append(Measured(f"The gap of {count(unseen, 'further group')}", None, note=note))
        return parts, settings.level


def _is_serious(finding: Finding) -> bool:
    """Overlap in a split kept for contrast matters once a claim rests on that split."""
    by_overlap = finding.check in ("duplicates", "group_prior")
    return finding.status == "flagged" and (finding.severity != "info" or by_overlap)

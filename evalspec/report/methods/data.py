"""The data and the outcome, for the Methods section."""

from collections.abc import Iterator
from typing import Any

from evalspec.core.prose import listing
from evalspec.report import follow_up, reruns, weights
from evalspec.report.methods import TaskMethods


class DataMethods(TaskMethods):
    def sentences(self) -> Iterator[str]:
        task, words = self.view.task, self.view.words
        yield self._outcome()
        if task.excluded:
            reasons = "; ".join(part.reason for part in task.excluded)
            which = "reasons" if task.excluded[1:] else "reason"
            yield f"We excluded {words.observations} for the following {which}: {reasons}."
        yield from self._variants()
        yield from weights.data_methods(self.view, self.cite)
        for axis in task.axes:
            if axis.kind not in ("group", "time", "chromosome"):
                engine = self.view.spec.get("axes", {}).get(axis.name, {}).get("engine")
                works = ["Smith and Waterman 1981"] * bool(axis.definition)
                works += ["Steinegger and Söding 2017"] * (engine == "mmseqs")
                source = f" {self.cite(*works)}" if works else ""
                yield (
                    f"Two {words.observations} were considered related by {axis.label} when "
                    f"{axis.meaning}{source}."
                )
                yield from filter(None, [axis.definition])
        yield from reruns.missing_data(self.view, self.cite)
        if self.view.lacks_predictions:
            yield (
                "Missing predictions were not imputed. Each model was evaluated on the "
                f"{words.observations} for which it had a prediction, and each pair of models on "
                "those for which both did."
            )

    def _variants(self) -> Iterator[str]:
        matched_by = {join.matched_by for join in self.view.task.joins}
        if "variant" in matched_by:
            yield (
                "Scores were matched to variants by chromosome, position and alleles, after "
                "trimming the bases that both alleles have in common."
            )
        if "substitution" in matched_by:
            yield "Scores were matched to variants by protein and amino acid substitution."

    def _outcome(self) -> str:
        task, words = self.view.task, self.view.words
        outcome = self.view.spec["data"]["outcome"]
        if task.follow_up:
            return follow_up.outcome_methods(self.view, task.follow_up, self.cite)
        if task.tracks:
            return (
                f"Each of {len(task.tracks):,} {task.outcome_kind} outcomes was analysed "
                "separately, and overall results are unweighted means over outcomes."
            ) + (
                " Statistical leakage checks were made for each outcome, with a Bonferroni "
                "correction for the number of outcomes."
                * any(found.n_outcomes for found in self.view.findings)
            )
        if outcome.get("preset"):
            return _clinvar_classes(outcome)
        if self.view.outcome.has_events and words.event != type(words).event:
            return (
                f"The outcome was binary, and {words.those} {words.event} were counted as events."
            )
        if outcome.get("positive") or outcome.get("positive_if"):
            return f"The outcome was binary, with the event defined as {task.outcome}."
        return f"The outcome was the {task.outcome_kind} variable “{words.term(task.outcome)}”."


def _clinvar_classes(outcome: dict[str, Any]) -> str:
    moved = [
        f"{listing([f'“{value}”' for value in outcome[key]], 'or')} were {fate}"
        for key, fate in (
            ("positive", "counted as pathogenic"),
            ("negative", "counted as benign"),
            ("exclude", "excluded"),
        )
        if outcome.get(key)
    ]
    return (
        "Variants classified as pathogenic or likely pathogenic were the events, and were compared "
        "with those classified as benign or likely benign"
        + "".join(
            f"{'; ' if k else ', except that '}those labelled {m}" for k, m in enumerate(moved)
        )
        + "."
    )

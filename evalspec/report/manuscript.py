"""The Methods and Results of a paper. They name and cite what was done, and nothing else."""

from collections.abc import Iterable, Iterator
from itertools import chain

from evalspec.core.messages import Message, facts, statements
from evalspec.core.prose import count, listing
from evalspec.report import claims, formats, wording
from evalspec.report.findings import checks_made, clauses, flagged_groups
from evalspec.report.methods import TaskMethods
from evalspec.report.methods.data import DataMethods
from evalspec.report.methods.measures import MeasureMethods
from evalspec.report.methods.models import ModelMethods
from evalspec.report.methods.uncertainty import UncertaintyMethods
from evalspec.report.narrative import Narrative
from evalspec.report.references import Bibliography
from evalspec.report.study import StudyView
from evalspec.report.summary import across_tasks
from evalspec.report.tables.subgroups import worst_groups
from evalspec.report.view import TaskView
from evalspec.results.checklists import CHECKLISTS

METHODS_FILE, RESULTS_FILE = "methods/paragraph.txt", "methods/results.txt"
BIBTEX_FILE = "methods/references.bib"
MAX_TASKS = 3
MAX_EXCEPTIONS = 6
_CORRECTIONS = {
    "holm": "Holm 1979",
    "bonferroni": "Dunn 1961",
    "bh": "Benjamini and Hochberg 1995",
    "by": "Benjamini and Yekutieli 2001",
}
_EXPERIMENTS = {
    "factorial": "estimated main effects and interactions in a two-level factorial design",
    "sensitivity": "compared the best hyperparameter setting with the others",
    "learning_curve": "compared the training sample sizes that models need for equal performance",
    "benchmark": "compared models by their paired results on the same tasks",
}


class Manuscript:
    def __init__(self, study: StudyView) -> None:
        self._study, self.references = study, Bibliography()
        self._cite = self.references.cite
        self._revised = study.records.provenance.methods_revision > 1
        paragraphs = {
            "Data": self._for_tasks(DataMethods),
            "Models and validation": self._for_tasks(ModelMethods),
            "Performance measures": self._for_tasks(MeasureMethods),
            "Statistical analysis": [
                *self._for_tasks(UncertaintyMethods),
                *self._tests(),
                *self._claims(),
            ],
            "Data leakage": self._leakage(),
            "Experiments": self._experiments(),
            "Software": self._software(),
        }
        # By their run-in headings.
        self.methods = {lead: text for lead, own in paragraphs.items() if (text := " ".join(own))}
        self.results = list(self._results())

    def files(self) -> dict[str, str]:
        methods = "\n".join(f"{lead}. {text}" for lead, text in self.methods.items())
        return {
            METHODS_FILE: "\n\n".join([methods, "\n".join(self.references.entries())]).strip()
            + "\n",
            RESULTS_FILE: "\n".join(self.results) + "\n",
            BIBTEX_FILE: self.references.bibtex(),
        }

    def _for_tasks(self, part: type[TaskMethods]) -> Iterator[str]:
        """A sentence that holds for only some tasks names them."""
        views = self._study.views
        names = [{metric.name for metric in view.task.metrics} for view in views]
        common = set.intersection(*names) if names else set()
        revised = self._revised
        holders: dict[str, list[str]] = {}
        for view in views:
            methods = part(view, self._study.options.min_cell, common, revised, self._cite)
            for sentence in dict.fromkeys(methods.sentences()):
                holders.setdefault(sentence, []).append(view.task.label)
        exceptions = [s for s, tasks in holders.items() if len(tasks) < len(views)]
        untold = sorted(exceptions, key=lambda s: -len(holders[s]))[MAX_EXCEPTIONS:]
        for sentence, tasks in holders.items():
            if len(tasks) == len(views):
                yield sentence
            elif sentence not in untold:
                yield f"In {listing(tasks, most=MAX_TASKS)}, {wording.continued(sentence)}"
        if others := {task for sentence in untold for task in holders[sentence]}:
            yield f"The analysis plan gives further details for {count(len(others), 'task')}."

    def _tests(self) -> Iterator[str]:
        records = self._study.records
        family, tests = records.family, wording.describe_tests(records.comparisons)
        if records.comparisons:
            tested = f", which were tested by {tests} (two-sided)" * bool(tests)
            yield f"Models were compared by paired differences{tested}."
        listed = (metric for view in self._study.views for metric in view.listed)
        biased = {metric.name for metric in listed if metric.chance_is_prevalence}
        if self._revised and any(found.metric in biased for found in records.comparisons):
            yield (
                "Because tied scores lower the average precision of a small sample, the confidence "
                "interval of a difference in it was extended to cover the difference in "
                "tie-averaged average precision."
            )
        if any(found.method == "threshold_bootstrap" for found in records.comparisons):
            yield (
                "Differences at a data-driven threshold used a bootstrap that chose the threshold "
                "again in each resample."
            )
        if family.n_tests:
            corrected = family.n_tests > 1 and family.method in _CORRECTIONS
            source = self._cite(_CORRECTIONS[family.method]) if corrected else ""
            yield wording.describe_family(family, source)
        if family.n_tests > 1:
            yield "Confidence intervals were not adjusted for multiplicity."

    def _claims(self) -> Iterator[str]:
        records = self._study.records
        kinds = [claim.kind for claim in records.claims]
        if tested := sum(kind not in ("value", "reported") for kind in kinds):
            level = formats.level(1 - records.family.alpha)
            how = f"a {level} confidence interval"
            if tested > 1:
                how = (
                    f"simultaneous {level} Bonferroni confidence intervals "
                    f"{self._cite('Dunn 1961')}"
                )
            yield (
                f"The stated {'claim was' if tested == 1 else 'claims were'} assessed using {how}."
            )
            if any(claim.p is not None for claim in records.claims):
                yield (
                    "A verdict that two models differ also required their comparison to be "
                    "significant after any adjustment for multiplicity."
                )
            if self._revised and any(view.lacks_predictions for view in self._study.views):
                yield (
                    "To be supported, a claim about a model with missing predictions also had to "
                    "hold when these were replaced by random predictions."
                )
        if "value" in kinds:
            yield "Published values were recomputed and compared at their published precision."
        if "reported" in kinds:
            yield (
                "Published performance measures were checked for consistency with each other and "
                "with the published sample sizes."
            )

    def _leakage(self) -> Iterator[str]:
        if not (made := checks_made(self._study.records)):
            return
        described = self._study.records.checks
        cited = (work for name, own in described.items() if name in made for work in own.sources)
        works = dict.fromkeys(["Kapoor and Narayanan 2023", *cited])
        checks = clauses(f"whether {c.problem}" for name, c in described.items() if name in made)
        yield f"To look for data leakage {self._cite(*works)}, we checked {checks}."

    def _experiments(self) -> Iterator[str]:
        for experiment in self._study.records.experiments:
            factorial = experiment.kind == "factorial"
            source = f" {self._cite('Box, Hunter and Hunter 2005')}" if factorial else ""
            yield f"In “{experiment.label}”, we {_EXPERIMENTS[experiment.kind]}{source}."
            yield from experiment.notes

    def _software(self) -> Iterator[str]:
        found = self._study.records.provenance
        yield (
            f"Analyses were run with evalspec {found.versions['evalspec']} (analysis plan "
            f"{found.plan_hash[:12]}, random seed {found.seed})."
        )
        if named := [CHECKLISTS[name] for name in self._study.options.checklists]:
            titles = listing(f"{own.title} {self._cite(own.source)}" for own in named)
            yield f"The report lists where it addresses the items of {titles}."

    def _results(self) -> Iterator[str]:
        study = self._study
        if len(study.views) > MAX_TASKS:
            yield " ".join(across_tasks(study).values())
        for view in study.in_full:
            for text in filter(None, (facts(Message(*own)) for own in self._of_task(view))):
                yield f"In {view.task.label}, {wording.continued(text)}" if view.named else text
        for experiment in study.records.experiments:
            yield f"In “{experiment.label}”, {wording.continued(experiment.headline)}"
        if verdicts := [claims.in_results(claim) for claim in study.worded.claims]:
            yield facts(Message(*verdicts))

    def _of_task(self, view: TaskView) -> Iterator[Iterable[str]]:
        """Paragraphs on the sample, performance, subgroups and leakage."""
        narrative = Narrative(view, self._study.records.family)
        sample, *performance = narrative.parts().values()
        yield chain(sample, narrative.missing_values())
        yield chain(*performance)
        yield worst_groups(view.at_horizons[0])
        by_check: dict[str, list[str]] = {}
        for first, *_ in flagged_groups(view):
            if first.severity != "info":
                lead = f"A leakage check found that {view.checks[first.check].problem}."
                by_check.setdefault(first.check, [lead]).append(str(statements(first.message)[0]))
        yield chain(*by_check.values())

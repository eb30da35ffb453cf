"""The first page: a structured abstract, and what threatens its conclusions."""

from collections import Counter
from collections.abc import Iterator, Sequence

from evalspec.core.messages import Message, prefixed
from evalspec.core.prose import count, listing
from evalspec.report import claims, comparators, formats, wording
from evalspec.report.blocks import Block, Box, Heading, Paragraph, Points
from evalspec.report.findings import checks_made, serious_points, unchecked
from evalspec.report.limitations import design_limits
from evalspec.report.narrative import MAX_MODELS, Narrative
from evalspec.report.study import StudyView
from evalspec.report.vocabulary import sentence_case

MAX_TASKS_IN_WORDS = 2
MAX_TASKS_LISTED = 8
MAX_EXPERIMENTS = 4
MAX_VERDICTS = 5
MAX_THREATS = 4


def summary(study: StudyView) -> Iterator[Block]:
    records = study.worded
    in_words = len(study.views) <= MAX_TASKS_IN_WORDS
    parts = _abstract(study) if in_words else across_tasks(study)
    yield from (Paragraph(text, "finding", f"{lead}.") for lead, text in parts.items())
    for experiment in records.experiments[:MAX_EXPERIMENTS]:
        yield Paragraph(experiment.headline, "finding", f"{sentence_case(experiment.label)}.")
    if rest := len(records.experiments[MAX_EXPERIMENTS:]):
        yield Paragraph(f"The Experiments section has {rest:,} more.")
    if records.claims:
        yield Heading("Claims")
        yield Points(_first(claims.verdict_points(records), MAX_VERDICTS, "Claims"), "small")
    if threats := list(_threats(study)):
        yield Box([Heading("Threats to the conclusions"), Points(threats)], "trust")


def _abstract(study: StudyView) -> dict[str, str]:
    by_lead: dict[str, dict[str, list[str]]] = {}
    for view in study.views:
        narrative = Narrative(view, study.records.family, brief=True)
        for lead, sentences in ({"Design": list(narrative.design())} | narrative.parts()).items():
            by_lead.setdefault(lead, {})[view.task.label] = sentences
    return {lead: Message(*_for_tasks(own, len(study.views))) for lead, own in by_lead.items()}


def _for_tasks(by_task: dict[str, list[str]], n_tasks: int) -> Iterator[str]:
    """What holds for every task is said once."""
    first = next(iter(by_task.values()))
    common = [s for s in first if sum(s in own for own in by_task.values()) == n_tasks]
    yield from common
    for task, sentences in by_task.items():
        if own := Message(*(sentence for sentence in sentences if sentence not in common)):
            yield prefixed(f"In {task}, ", own, wording.continued)


def across_tasks(study: StudyView) -> dict[str, str]:
    views, first = study.views, study.views[0]
    leads = dict.fromkeys(view.name(model.name) for view in views for model in view.leads)
    sizes = [view.primary_estimate(view.leads[0]).n for view in views]
    design = (
        f"We evaluated {listing(leads, most=6)} in {len(views):,} tasks, each with "
        f"{formats.span(sizes)} {study.words.observations} analysed."
    )
    means = (
        f"Over {count(found.n_tasks, 'task')}, the mean {first.primary.words} of "
        f"{first.name(found.model)} was {wording.with_ci(first, found)}."
        for found in study.records.averages
        if (found.model, found.metric) == (first.leads[0].name, first.primary.name)
    )
    parts = {"Design": design, "Performance": " ".join(means), "Comparison": " ".join(_wins(study))}
    return {lead: text for lead, text in parts.items() if text}


def _wins(study: StudyView) -> Iterator[str]:
    results: dict[str, Counter[str]] = {}
    for view in study.views:
        closest, outcome = comparators.strongest(view, view.leads[0].name), "not tested"
        if closest and closest.significant:
            outcome = f"significantly {comparators.verdict(view, closest)}"
        elif closest and closest.significant is False:
            outcome = "not significantly different"
        results.setdefault(view.name(view.leads[0].name), Counter())[outcome] += 1
    for model, times in list(results.items())[:MAX_MODELS]:
        if set(times) != {"not tested"}:
            parts = listing(f"{outcome} in {n:,}" for outcome, n in times.most_common())
            yield (
                f"Compared with its strongest comparator in each task, {model} was {parts} of the "
                f"{count(times.total(), 'task')}."
            )


def _threats(study: StudyView) -> Iterator[Paragraph]:
    records = study.worded
    yield from map(Paragraph, filter(None, [claims.registration(records.provenance)]))
    serious = serious_points(study.views)
    warnings = (Paragraph(line, "warning") for line in records.warning_lines())
    yield from _first([*serious, *warnings], MAX_THREATS, "Limitations")
    yield from list(design_limits(study, gravest=True))[:MAX_THREATS]
    yield from map(Paragraph, wording.untested(records.comparisons, records.family))
    leakage = unchecked(study.views)
    if (made := checks_made(records)) and not serious:
        checks = "one leakage check" if len(made) == 1 else f"{len(made)} leakage checks"
        leakage = f"The {checks} that could be run raised no concern. {leakage}".strip()
    if leakage:
        yield Paragraph(leakage)
    if records.experiments:
        yield Paragraph(
            "Each experiment was analysed separately, and its p values were not adjusted for the "
            "tests in other parts of this report."
        )
    if any(claim.kind == "reported" for claim in records.claims):
        yield Paragraph(
            "Published values were checked only for consistency with each other, without the "
            "underlying data. Consistent values can still come from a flawed study."
        )


def _first(items: Sequence[Paragraph], limit: int, section: str) -> list[Paragraph]:
    if len(items) <= limit + 1:
        return list(items)
    return [*items[:limit], Paragraph(f"The {section} section lists {len(items) - limit:,} more.")]

"""Evidence for the analysis domain of PROBAST+AI. The judgements are left to the reviewer."""

from collections.abc import Iterator

from evalspec.core.prose import count, listing, the
from evalspec.report import development, findings, follow_up, formats, reruns, weights
from evalspec.report.analysed import analysed
from evalspec.report.blocks import Block, Paragraph
from evalspec.report.exhibits import Table
from evalspec.report.sections import Report
from evalspec.report.view import TaskView
from evalspec.report.vocabulary import named
from evalspec.results.summaries import ModelSummary

MAX_NAMES = 4


def blocks(report: Report) -> Iterator[Block]:
    study = report.study
    if "tripod_ai" not in study.options.checklists or not study.views:
        return
    yield Paragraph(
        "PROBAST+AI (Moons et al., BMJ 2025;388:e082505) is a tool for assessing the risk of bias "
        "of prediction model studies. The facts below bear on the signalling questions of its "
        "analysis domain for model evaluation, under labels of our own. They are not a rating, and "
        "do not cover its domains of participants, predictors and outcome.",
        "lead-in",
    )
    topics = {
        "Apparent performance": _independence,
        "Sample size": _sample_size,
        "Missing data": _missing_data,
        "Class imbalance": _imbalance,
        "Data leakage": _leakage,
        "Resampling": _resampling,
        "Performance measures": _measures,
    }
    for view in study.in_full:
        table = Table(
            view.titled("evidence for the analysis domain of PROBAST+AI", view.task.splits[0]),
            "",
            ["Question", "Topic", "Evidence"],
            text_columns=3,
        )
        for number, (topic, facts) in enumerate(topics.items(), start=1):
            table.add(f"4.{number}", topic, " ".join(facts(view)))
        yield table


def _names(models: list[ModelSummary]) -> str:
    return listing((named(model.label) for model in models), most=MAX_NAMES)


def _independence(view: TaskView) -> Iterator[str]:
    if here := [m for m in view.leads if m.fitted and not m.from_elsewhere]:
        how = "estimated in data held out from fitting"
        if view.task.splits[0].bootstrap:
            how = "estimated in the development data, and corrected for optimism"
        yield f"Performance of {_names(here)} was {how}."
    if outside := [m for m in view.leads if m.fitted and m.from_elsewhere]:
        yield (
            f"Predictions of {_names(outside)} were supplied as held-out predictions. The training "
            "itself could not be inspected."
        )
    if supplied := [m for m in view.leads if not m.fitted]:
        yield f"Predictions of {_names(supplied)} were supplied with the data or as equations."
    for model in supplied[:MAX_NAMES]:
        overlap = (
            f
            for f in view.findings
            if (view.overlap_of(f), f.model, f.split)
            == ("training_data", model.name, view.task.splits[0].name)
            and f.status != "not_assessable"
        )
        if statuses := {found.status for found in overlap}:
            supplied = [other for other in supplied if other is not model]
            result = "Overlap" if "flagged" in statuses else "No overlap"
            yield f"{result} with the declared development data of {named(model.label)} was found."
    if supplied:
        yield (
            f"The analysis does not establish whether these {view.words.observations} were used to "
            f"develop {_names(supplied)}."
        )
    updated = {found.model for found in view.recalibrations}
    if recalibrated := [model for model in view.leads if model.name in updated]:
        yield (
            f"The recalibration of {_names(recalibrated)} was fitted in this study, and assessed "
            "in data held out from that fit."
        )


def _sample_size(view: TaskView) -> Iterator[str]:
    model, metric = view.leads[0], view.primary
    found = view.primary_estimate(model)
    size = view.words.count(found.n)
    if found.n_positive is not None:
        events, others = found.n_positive, found.n - found.n_positive
        rest = follow_up.by_horizon(view) or f" and {count(others, 'non-event')}"
        size += f" ({count(events, 'event')}{rest})"
    size += f" in {count(found.n_units, 'cluster')}" * bool(view.task.unit.axes)
    yield f"The primary estimate for {named(model.label)} rests on {size}."
    if view.task.weights:
        what = "number of clusters" if view.task.unit.axes else "sample size"
        yield f"After weighting, its effective {what} is {found.n_effective:,.0f}."
    if found.low is None:
        yield "It has no confidence interval."
    else:
        yield (
            f"The {view.level} confidence interval of {the(metric.words)} is "
            f"{formats.limits(found)}."
        )
    yield from development.lead_parameters(view)


def _missing_data(view: TaskView) -> Iterator[str]:
    task, words = view.task, view.words
    if task.excluded:
        reasons = "; ".join(f"{part.reason}, n = {part.n:,}" for part in task.excluded)
        yield f"Of {words.count(task.n_read)}, {task.n_read - task.n:,} were excluded ({reasons})."
    lost = [
        f"{own.n_lost:,} for {view.name(model)}"
        for model, own in analysed(view, task.splits[0]).items()
        if own.n_lost
    ]
    if lost:
        yield (
            f"Each model was evaluated in the {words.observations} for which it had a usable "
            f"prediction, which left out {listing(lost, most=MAX_NAMES)}."
        )
    elif task.tracks:
        yield f"Each outcome was analysed in the {words.observations} in which it was measured."
    else:
        yield f"Every model had a prediction for every test {words.observation}."
    incomplete = [
        f"{words.term(own.name)} ({formats.percent(own.missing[0] / task.n)})"
        for own in task.characteristics.variables
        if own.missing[0] and (own.levels is not None or own.quartiles is not None)
    ]
    if incomplete:
        yield f"Values were missing for {listing(incomplete, most=MAX_NAMES)}."
    yield from reruns.design(view)
    if any(model.from_elsewhere for model in view.leads) and not task.imputation:
        yield "How missing predictors were handled for supplied predictions is not known."


def _imbalance(view: TaskView) -> Iterator[str]:
    task = view.task
    if not view.outcome.has_risks:
        yield f"The outcome is {task.outcome_kind}."
        return
    if task.follow_up:
        yield from follow_up.sample(view, task.follow_up, view.words.count(task.n))
    elif task.n_positive is not None:
        where = " in the sample" * bool(task.weights)
        prevalence = formats.percent(task.n_positive / task.n)
        yield f"The prevalence of the outcome{where} was {prevalence}."
    yield from weights.sample(view)
    yield (
        "This analysis did not oversample or undersample the test data. It cannot establish "
        "whether the data were resampled beforehand."
    )
    if task.deployment_prevalence is not None:
        prevalence = formats.level(task.deployment_prevalence)
        yield f"Further estimates were reweighted to a prevalence of {prevalence}."


def _leakage(view: TaskView) -> Iterator[str]:
    made = {f.check for f in view.findings if f.status != "not_assessable"}
    flagged = {f.check for f in view.findings if f.status == "flagged" and f.severity != "info"}
    problems = [about.problem for name, about in view.checks.items() if name in flagged]
    if problems:
        concerns = findings.clauses(f"that {problem}" for problem in problems)
        yield f"Of {count(len(made), 'check')} run, {len(problems)} raised a concern: {concerns}."
    elif made:
        yield f"No warning or violation arose from the {count(len(made), 'check')} run."
    else:
        yield "No check could be run."
    if unchecked := findings.unchecked([view]):
        yield unchecked


def _resampling(view: TaskView) -> Iterator[str]:
    folds, resamples = view.task.splits[0].folds, view.task.splits[0].bootstrap
    n_folds = len(folds) * view.task.splits[0].repeats
    each = f"{resamples:,} bootstrap resamples" if resamples else f"{n_folds:,} folds"
    if len(folds) == 1 or not any(model.fitted for model in view.leads):
        yield "The models under study were not refitted in resamples to estimate their performance."
        return
    if here := [m for m in view.leads if m.fitted and not m.from_elsewhere]:
        yield (
            f"The fitting of {_names(here)}, with any preprocessing and tuning that is part of "
            f"it, was repeated in each of {each}. Any step taken before the data "
            "were supplied, such as the selection of predictors, was not repeated."
        )
    if outside := [m for m in view.leads if m.fitted and m.from_elsewhere]:
        yield f"Which steps were repeated in each fold is not known for {_names(outside)}."


def _measures(view: TaskView) -> Iterator[str]:
    split, model = view.task.splits[0], view.leads[0].name
    aspects: dict[str, tuple[str, ...]] = {
        "Discrimination": ("ranking",),
        "Calibration or overall fit": ("calibration",),
        "Clinical utility": ("utility",),
        "Classification": ("threshold",),
        "Other measures": ("custom",),
    }
    if not view.outcome.has_risks:
        aspects = {view.outcome.heading: tuple({metric.topic for metric in view.listed})}
    for aspect, topics in aspects.items():
        found = ((m, view.find(split, model, m.name)) for m in view.listed if m.topic in topics)
        if names := [metric.words for metric, own in found if own and own.value is not None]:
            yield f"{aspect}: {listing(names)}."
        elif aspect not in ("Classification", "Other measures"):
            yield f"{aspect}: not assessed."
    plots = {"reliability": "Calibration plots", "decision": "Decision curves"}
    yield from (f"{name} are shown." for kind, name in plots.items() if view.has_curves(kind))

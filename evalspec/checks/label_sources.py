"""Models that are, or use, evidence that the labellers saw."""

from collections.abc import Iterator
from typing import Any, Literal

from evalspec.checks import wording
from evalspec.checks.audit import Audit, Found, Marks
from evalspec.checks.check import Check
from evalspec.core.messages import Message, advise
from evalspec.core.prose import listing
from evalspec.models.context import Context
from evalspec.models.lineage import drawn_from
from evalspec.spec.leakage import OfModels, WithMargin

MARGIN = 0.02
CAVEAT = (
    "A difference does not prove circularity, since predictions tend to be cited for clear cases."
)
_TRUE, _FALSE = ("1", "true", "yes", "y", "t"), ("0", "false", "no", "n", "f")


class LabelSources(OfModels, WithMargin):
    kind: Literal["label_sources"]


def run(audit: Audit) -> Iterator[Found]:
    sources, informed = audit.spec.data.outcome.informed_by, audit.evidence
    if not sources and not informed:
        yield from audit.lacking(
            Message(
                "The study does not state what information was used to assign the outcome.",
                advise("Set `outcome.informed_by` or `informed_flag`."),
            ),
            applicable=bool(audit.spec.entries),
        )
        return
    for model in audit.models:
        shared = drawn_from(audit.context, model, sources)
        flagged, sentences, fields = bool(shared), [], dict[str, Any]()
        if shared or sources:
            verb = "is or uses" if shared else "is not declared to use"
            used = listing(shared) if shared else listing(sources, "or")
            sentences = [f"{audit.label(model)} {verb} {used}, which informed the outcome labels."]
        if informed:
            scored = audit.scoring.of(audit.split, model)
            cited, other = scored.measure(informed.yes), scored.measure(informed.no)
            difference = cited - other
            where = "where a prediction informed the label", "where none did"
            flagged |= cited.lower > 0 and difference.lower > audit.margin(MARGIN, model=model)
            fields = audit.scoring.sides(cited, other)
            if difference.known:
                sentences += [wording.describe(audit, model, where, cited, other), CAVEAT]
                fields |= {"value": difference.value, "bound": difference.lower}
            if not difference.known and not sources:
                yield audit.cannot(
                    "Too few labels were assigned with a prediction, or too few without one, "
                    "to compare the two.",
                    model=model,
                )
                continue
        rows = informed.yes & audit.folds.tested if informed else None
        yield audit.found(flagged, Message(*sentences), rows=rows, model=model, **fields)


def prepare(context: Context) -> Marks | None:
    """The rows whose label was informed by a prediction."""
    if not (column := context.task.data.outcome.informed_flag):
        return None
    cells = context.dataset.cells(column)
    found = cells.categories()
    yes, no, missing = (
        found.among(words)[found.codes] for words in (_TRUE, _FALSE, cells.missing_values)
    )
    if (other := ~(yes | no | missing)).any():
        raise cells.refuse(other, "is neither true nor false", "Write 1 or 0.")
    return Marks(yes, no)


CHECK = Check(
    title="Incorporation bias",
    leakage="label",
    problem="a model or its predictors informed the outcome labels",
    advice="Agreement with such labels is partly circular, so performance may be overstated.",
    sides=("Labelled with predictions", "Labelled without"),
    note=CAVEAT,
    prepare=prepare,
    examines="declarations",
    options=LabelSources,
    run=run,
)

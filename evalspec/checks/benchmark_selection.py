"""Models that use what chose the benchmark's rows, or were themselves chosen on its test rows."""

from collections.abc import Iterator
from typing import Literal

from evalspec.checks.audit import Audit, Found
from evalspec.checks.check import Check
from evalspec.core.messages import Message, advise
from evalspec.core.prose import listing
from evalspec.models.lineage import drawn_from, inherited
from evalspec.spec.leakage import OfModels


class BenchmarkSelection(OfModels):
    kind: Literal["benchmark_selection"]


def run(audit: Audit) -> Iterator[Found]:
    selectors, entries = audit.spec.data.selected_by, audit.spec.entries
    if not selectors and not any(model.selected_on for model in entries.values()):
        yield from audit.lacking(
            Message(
                "The study does not state how the test set and the models were selected.",
                advise("Set `data.selected_by`, or a model's `selected_on`."),
            ),
            applicable=bool(entries),
        )
    for model in audit.models:
        faults, selected = [], inherited(audit.context, model, "selected_on")
        if shared := drawn_from(audit.context, model, selectors):
            faults.append(f"is or uses {listing(shared)}, by which the {audit.noun} were selected")
        if selected.get(model) == "test":
            faults.append("was selected on the test set")
        elif used := [audit.label(name) for name, on in selected.items() if on == "test"]:
            faults.append(f"uses {listing(used)}, selected on the test set")
        if selectors or selected:
            fact = ", and ".join(faults) or (
                "is not declared to have been selected on the test set, or used to select it"
            )
            yield audit.found(bool(faults), f"{audit.label(model)} {fact}.", model=model)


CHECK = Check(
    title="Selection bias",
    leakage="benchmark",
    problem="the selection of the test set or of a model favours that model",
    advice="Its estimated performance is therefore optimistic, and needs confirmation in "
    "independent data.",
    reads_outcome=False,
    examines="declarations",
    options=BenchmarkSelection,
    run=run,
)

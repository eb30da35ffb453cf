"""What is asked of a set of test rows."""

from dataclasses import dataclass, replace

from evalspec.metrics.metric import Metric
from evalspec.results.records import slice_name


@dataclass(frozen=True)
class Scope:
    """The fields that place a record. `subgroup` is the label of the last four."""

    task: str = "main"
    split: str = "all"
    subgroup: str | None = None
    outcome: str | None = None
    outcome_class: str | None = None
    subgroup_by: str | None = None
    subgroup_level: str | None = None

    def of_outcome(self, name: str | None) -> "Scope":
        return replace(self, subgroup=slice_name(outcome=name), outcome=name)

    def of_class(self, name: str) -> "Scope":
        return replace(self, subgroup=slice_name(outcome_class=name), outcome_class=name)

    def in_subgroup(self, group: str, by: str, level: str) -> "Scope":
        name = slice_name(group, self.outcome)
        return replace(self, subgroup=name, subgroup_by=by, subgroup_level=level)


@dataclass(frozen=True)
class Estimand:
    """One model's metric, or with a `reference` the model's less the reference's."""

    metric: Metric
    model: str
    reference: str | None = None
    in_family: bool = False

    @property
    def models(self) -> tuple[str, ...]:
        return (self.model,) if self.reference is None else (self.model, self.reference)

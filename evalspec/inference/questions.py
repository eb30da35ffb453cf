"""What is asked of a set of test rows."""

from dataclasses import dataclass

from evalspec.metrics.metric import Metric


@dataclass(frozen=True)
class Scope:
    task: str = "main"
    split: str = "all"
    subgroup: str | None = None


@dataclass(frozen=True)
class Question:
    """One model's metric, or with a `reference` the model's less the reference's."""

    metric: Metric
    model: str
    reference: str | None = None
    in_family: bool = False

    @property
    def models(self) -> tuple[str, ...]:
        return (self.model,) if self.reference is None else (self.model, self.reference)

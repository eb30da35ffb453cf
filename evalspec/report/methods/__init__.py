"""The sentences of a Methods section that describe one task, with a file for each paragraph.

`report/manuscript.py` puts them in order.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from evalspec.report.view import TaskView

MAX_MODELS = 8


@dataclass(frozen=True)
class TaskMethods(ABC):
    view: TaskView
    min_cell: int
    # The metrics that every task has.
    common: set[str]
    # False for stored results of version 0.1.0, whose methods were simpler.
    revised: bool
    cite: Callable[..., str]

    @abstractmethod
    def sentences(self) -> Iterator[str]: ...

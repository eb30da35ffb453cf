"""The one error that users meet. It holds every problem found, each with its place."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from evalspec.core.prose import printable, quote, suggest

Key = tuple[str | int, ...]


@dataclass(frozen=True)
class Place:
    file: str
    line: int | None = None
    column: int | None = None
    source: str = ""
    width: int = 1

    def __str__(self) -> str:
        return ":".join(str(part) for part in (self.file, self.line, self.column) if part)

    def excerpt(self) -> str:
        if not self.source or self.column is None:
            return ""
        start = max(0, self.column - 81)
        shown = printable(self.source[start : start + 160])
        indent = self.column - 1 - start
        carets = "^" * max(1, min(self.width, len(shown) - indent))
        return f"\n{self.line:>5} | {shown}\n      | {' ' * indent}{carets}"


@dataclass(frozen=True)
class Problem:
    """What is wrong and what to do. `key` is the path to its cause in the spec."""

    message: str
    key: Key = ()
    place: Place | None = None
    # Point at the key itself, not at its value.
    on_name: bool = False
    # If this part of the spec was already refused, the problem is only an echo of that.
    relies_on: Key = field(default=(), compare=False)

    def __str__(self) -> str:
        parts = (str(self.place or ""), ".".join(map(str, self.key)), self.message)
        excerpt = self.place.excerpt() if self.place else ""
        return printable(": ".join(filter(None, parts))) + excerpt


class EvalspecError(ValueError):
    """Raised for an invalid spec, invalid data or invalid arguments.

    Attributes
    ----------
    problems : list of Problem
        Each has a `message`, and where known the spec's `key` and a `place` in a file.
    """

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = list(dict.fromkeys(problems))
        super().__init__(self.problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


def error(message: str, key: Key = (), place: Place | None = None) -> EvalspecError:
    return EvalspecError([Problem(message, key, place)])


class Problems(list[Problem]):
    """Gathers the problems of independent steps, so that users see them all at once."""

    @contextmanager
    def gather(self) -> Iterator[None]:
        try:
            yield
        except EvalspecError as found:
            self.extend(found.problems)

    def raise_any(self) -> None:
        if self:
            raise EvalspecError(self)


def require_name(noun: str, name: str, known: list[str], key: Key) -> None:
    if name not in known:
        raise error(f"there is no {noun} {quote(name)}. {suggest(name, known)}", key)

"""Text that keeps its structure, so that nothing has to be recovered from its wording.

A finding, a note or a warning reads as one string in the results and in the terminal. The report
needs its parts: it moves advice to the authors' notes, and prints a repeated statement once.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple, Self

# Stands for a number in the pattern of a statement.
COUNT = "\N{OBJECT REPLACEMENT CHARACTER}"


class Statement(NamedTuple):
    """A sentence, or several that are never separated."""

    pattern: str
    counts: tuple[int | float, ...] = ()
    # What to change in the spec, which concerns the authors and not their readers.
    is_advice: bool = False

    def __str__(self) -> str:
        return self.filled(f"{n:,}" for n in self.counts) if self.counts else self.pattern

    def filled(self, numbers: Iterable[str]) -> str:
        text = self.pattern
        for number in numbers:
            text = text.replace(COUNT, number, 1)
        return text


class Message(str):
    """Its parts, joined by spaces. The main fact comes first, and empty parts are left out.

    String operations give plain text, so combine messages with `Message` or `prefixed`.

    Examples
    --------
    >>> message = Message("Only one seed was trained.", advise("Set `seeds`."))
    >>> message
    'Only one seed was trained. Set `seeds`.'
    >>> facts(message)
    'Only one seed was trained.'
    """

    statements: tuple[Statement, ...]

    def __new__(cls, *parts: str | Statement | None) -> Self:
        own = tuple(statement for part in parts for statement in statements(part))
        message = super().__new__(cls, " ".join(map(str, own)))
        message.statements = own
        return message


def statements(text: str | Statement | None) -> tuple[Statement, ...]:
    """Plain text is one statement of fact."""
    if isinstance(text, Message):
        return text.statements
    if isinstance(text, Statement):
        return (text,)
    return (Statement(text),) if text else ()


def advise(text: str) -> Message:
    return Message(Statement(text, is_advice=True))


def counted(pattern: str, *counts: float) -> Message:
    """Each `COUNT` takes a number. A table merges the notes that differ only in those."""
    return Message(Statement(pattern, counts))


def some(number: int, noun: str) -> str:
    """As `prose.count`, for the pattern of a statement."""
    return f"{COUNT} {noun}{'' if number == 1 else 's'}"


def facts(text: str) -> Message:
    return Message(*(own for own in statements(text) if not own.is_advice))


def prefixed(words: str, text: str, change: Callable[[str], str] = str) -> Message:
    """With `words` at the start of its first statement, which `change` can adapt to them."""
    first, *later = statements(text)
    return Message(first._replace(pattern=words + change(first.pattern)), *later)


def join_notes(*notes: str | None) -> str | None:
    """Each once, or None if there is none."""
    given = dict.fromkeys(filter(None, notes))
    return Message(*given) if len(given) > 1 else next(iter(given), None)

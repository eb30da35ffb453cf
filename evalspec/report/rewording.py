"""Puts the study's own terms into the messages that the analysis wrote in general terms."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import TypeVar

from evalspec.core.messages import Message, Statement, statements
from evalspec.core.prose import in_sentence
from evalspec.metrics.registry import built_in
from evalspec.report.vocabulary import Vocabulary, named
from evalspec.results.records import Records
from evalspec.results.summaries import Record

Item = TypeVar("Item", bound=Record)
_QUOTED = (r"`[^`]*`", r'"[^"]*"', r"“[^”]*”")


def in_own_words(records: Records) -> Records:
    """A copy for display, with the study's noun, metric names and quoted model labels."""
    reword = _rewording(records)

    def changed(items: Sequence[Item], *fields: str) -> list[Item]:
        def new(item: Item) -> Item:
            update = {
                field: [*map(reword, text)] if isinstance(text, list) else reword(text)
                for field in fields
                if (text := getattr(item, field))
            }
            return item.model_copy(update=update) if update else item

        return [*map(new, items)]

    return records.model_copy(
        update={
            "estimates": changed(records.estimates, "note"),
            "comparisons": changed(records.comparisons, "note"),
            "drops": changed(records.drops, "note"),
            "findings": changed(records.findings, "message", "metric"),
            "warnings": changed(records.warnings, "message"),
            "claims": changed(records.claims, "statement", "message", "caveats", "details"),
        }
    )


def _rewording(records: Records) -> Callable[[str], str]:
    words = Vocabulary.of_spec(records.spec)
    terms = {"observations": words.observations}
    # The checks name the metric of ranking that they use.
    for metric in filter(None, map(built_in, words.metrics)):
        if metric.concordance:
            terms[metric.title] = in_sentence(words.metrics[metric.stem])
    terms |= {text: text for text in _users_text(records)}
    terms |= {model.label: named(model.label) for task in records.tasks for model in task.models}
    choices = "|".join(map(re.escape, sorted(terms, key=len, reverse=True)))
    pattern = re.compile("|".join([*_QUOTED, rf"(?<!\w)(?:{choices})(?!\w)"]))

    def reworded(own: Statement) -> Statement:
        return own._replace(pattern=pattern.sub(lambda m: terms.get(m[0], m[0]), own.pattern))

    return cache(lambda text: Message(*map(reworded, statements(text))))


def _users_text(records: Records) -> Iterator[str]:
    """What messages may hold without quotation marks, and must not be changed."""
    yield from (found.accepted for found in records.findings if found.accepted)
    for task in records.tasks:
        yield task.label
        yield from (split.label for split in task.splits)
        yield from (axis.label for axis in task.axes)
        yield from (variable.name for variable in task.characteristics.variables)

"""`class_weight` names classes as the data do, and estimators are fitted to class numbers."""

from collections.abc import Mapping, Sequence
from typing import Any

from evalspec.core.errors import Key, error
from evalspec.core.prose import listing, quote
from evalspec.data.cells import plain
from evalspec.data.dataset import Dataset
from evalspec.models.fitting import weights_in
from evalspec.models.scores import binary_labels


def class_numbers(
    settings: Sequence[Mapping[str, Any]], dataset: Dataset, key: Key
) -> dict[Any, int]:
    """The number of each class that some `class_weight` names."""
    names = [name for some in settings for given in weights_in(some).values() for name in given]
    if not names or not dataset.outcome.classes:
        return {}
    named = [[name] for name in dataset.outcome.score_names]
    labels = named or binary_labels(dataset)
    known = {plain(label): number for number, some in enumerate(labels) for label in some}
    # 0 and 1 also serve for negative and positive, unless the data use either the other way.
    usual = {"0": 0, "false": 0, "1": 1, "true": 1}
    if not named and all(known.get(word, number) == number for word, number in usual.items()):
        known |= usual
    if unknown := [str(name) for name in names if plain(str(name)) not in known]:
        choices = listing((quote(some[0]) for some in labels if some), "or", most=8)
        message = f"`class_weight` names {quote(unknown[0])}, which is not a class of the outcome."
        raise error(f"{message} Use {choices}.", key)
    numbers = {name: known[plain(str(name))] for name in names}
    for given in (given for some in settings for given in weights_in(some).values()):
        if len({(numbers[n], w) for n, w in given.items()}) > len({numbers[n] for n in given}):
            raise error("`class_weight` gives one class two weights. Keep one of them.", key)
    return numbers

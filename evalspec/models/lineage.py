"""What a model is declared to be built from."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal

from evalspec.models.context import Context
from evalspec.spec.fitted import Feature, KmerModel, OnFeatures, PwmModel
from evalspec.spec.models import ColumnModel, EquationModel


def models_behind(context: Context, model: str) -> list[str]:
    """The model, and those that it uses by name, label or column, also by way of others."""
    reached = [model]
    for name in reached:
        used = _inputs(context, name)
        others = (other for other in context.task.entries if used and other not in reached)
        reached += [other for other in others if _own_names(context, other) & used]
    return reached


def inherited(
    context: Context, model: str, key: Literal["trained_on", "trained_until", "selected_on"]
) -> dict[str, Any]:
    """What the model, and each model that it uses, declares under a key of its history."""
    entries = context.task.entries
    declared = ((name, getattr(entries[name], key)) for name in models_behind(context, model))
    return {name: value for name, value in declared if value}


def drawn_from(context: Context, model: str, sources: Iterable[str]) -> list[str]:
    """Those of `sources` that the model is or uses."""
    behind = models_behind(context, model)
    names = set().union(*(_own_names(context, name) | _inputs(context, name) for name in behind))
    return [source for source in sources if _plain(source) in names]


def features_without(context: Context, model: str, columns: Sequence[str]) -> list[Feature]:
    entry = context.task.entries[model]
    if not isinstance(entry, OnFeatures):
        return []
    built = dict.fromkeys(f for f in entry.features if not isinstance(f, str))
    address = context.dataset.sources.require
    barred = set(map(address, columns))
    plain = [column for column in context.features[model] if address(column) not in barred]
    return [*plain, *(f for f in built if address(f.column) not in barred)]


def ignores(context: Context, model: str, columns: Sequence[str]) -> bool:
    """Whether all its inputs are known, and none is one of these columns or is built from one."""
    if (own := _columns_read(context, model)) is None or drawn_from(context, model, columns):
        return False
    address = context.dataset.sources.require
    return set(map(address, own)).isdisjoint(map(address, columns))


def _columns_read(context: Context, model: str) -> list[str] | None:
    match entry := context.task.entries[model]:
        case OnFeatures():
            built = (f.column for f in entry.features if not isinstance(f, str))
            return [*context.features[model], *built]
        case KmerModel() | PwmModel():
            return [entry.column]
        case EquationModel():
            return list(context.features[model])
    return None


def _inputs(context: Context, name: str) -> set[str]:
    return set(map(_plain, (*context.task.entries[name].uses, *context.features.get(name, ()))))


def _own_names(context: Context, name: str) -> set[str]:
    model = context.task.entries[name]
    column = model.column if isinstance(model, ColumnModel) else []
    columns = column if isinstance(column, list) else [column]
    return {_plain(text) for text in (name, model.label, *columns) if isinstance(text, str)}


def _plain(name: str) -> str:
    """PolyPhen-2 is polyphen2."""
    return "".join(letter for letter in name.casefold() if letter not in " -_.")

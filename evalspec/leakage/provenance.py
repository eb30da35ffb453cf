"""What a model is declared to be built from."""

from collections.abc import Iterable

from evalspec.leakage.audit import Audit
from evalspec.spec.models import ColumnModel


def drawn_from(audit: Audit, model: str, sources: Iterable[str]) -> list[str]:
    """Those of `sources` that the model is or uses, also by way of other models."""
    names = {name: _own_names(audit, name) for name in audit.spec.entries}
    reached, queue = set(names[model]), [model]
    for name in queue:
        inputs = (*audit.spec.entries[name].uses, *audit.context.features.get(name, ()))
        used = set(map(_plain, inputs))
        for other, own in names.items():
            if own & used and other not in queue:
                queue.append(other)
                reached |= own
        reached |= used
    return [source for source in sources if _plain(source) in reached]


def _own_names(audit: Audit, name: str) -> set[str]:
    model = audit.spec.entries[name]
    column = model.column if isinstance(model, ColumnModel) else []
    columns = column if isinstance(column, list) else [column]
    return {_plain(text) for text in (name, model.label, *columns) if isinstance(text, str)}


def _plain(name: str) -> str:
    """PolyPhen-2 is polyphen2."""
    return "".join(letter for letter in name.casefold() if letter not in " -_.")

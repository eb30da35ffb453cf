"""A baseline that scores each row by the size of its group, and reads no outcome."""

from evalspec.axes.relation import group_sizes
from evalspec.core.prose import listing
from evalspec.models.bound import BoundModel, HeldOutScores
from evalspec.models.context import Context
from evalspec.spec.models import GroupSizeModel


def bind_group_size(model: GroupSizeModel, context: Context) -> BoundModel:
    sizes = group_sizes([context.axes[name].measured for name in model.by])
    lower = model.direction == "lower"
    return BoundModel(
        f"The number of observations with the same {listing(model.by)}, with "
        f"{'smaller' if lower else 'larger'} groups ranked higher.",
        model.output,
        True,
        dict.fromkeys(context.splits, (HeldOutScores(-sizes if lower else sizes),)),
    )

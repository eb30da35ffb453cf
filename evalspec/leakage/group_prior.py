"""How well the training outcomes of a row's group predict its own."""

from collections.abc import Iterator

from evalspec.axes.relation import Relation
from evalspec.leakage.audit import Audit, Found
from evalspec.leakage.scores import TOO_FEW

MARGIN = 0.05


def check(audit: Audit) -> Iterator[Found]:
    scoring, roles = audit.scoring, audit.spec.all_axes()
    axes = [n for n, axis in audit.axes.items() if roles[n].role == "dependence" and not axis.times]
    if not axes:
        yield from audit.lacking("No groups are known. Declare a dependence axis under `axes`.")
    for name in axes:
        group, folds = audit.axes[name].measured.group_of_rows(), audit.folds
        source = "training rows"
        if not audit.has_training_rows:
            folds, source = scoring.cross_folds(folds.tested), "other rows"
        elif not audit.exposed(Relation.unnamed(group).touching).any():
            yield audit.cannot(f"No test row's {name} is among the training rows.", axis=name)
            continue
        if not (skill := scoring.group_means(group, folds).whole).known:
            yield audit.cannot(TOO_FEW, axis=name)
            continue
        yield audit.found(
            skill.lower > audit.margin(MARGIN, name),
            f"The mean outcome of the {source} with the same {name} has a test "
            f"{scoring.metric} of {scoring.show(skill)}.",
            "info" if audit.random and not audit.primary else "warning",
            axis=name,
            metric=scoring.metric,
            value=skill.value + scoring.chance,
            bound=skill.lower + scoring.chance,
        )

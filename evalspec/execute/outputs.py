"""What each model gives on a split, once its thresholds and recalibration are learned."""

from dataclasses import dataclass, replace
from typing import get_args

from evalspec.inference.rows import Outputs
from evalspec.metrics.metric import View
from evalspec.models.held_out import HeldOutScores
from evalspec.models.lessons import Teacher
from evalspec.models.scores import widened
from evalspec.models.views import Recipe, Views, derive_views
from evalspec.plan.metrics import why_no_view
from evalspec.plan.plan import TaskPlan
from evalspec.seeds import derive_seed

NOTHING_TO_LEARN_FROM = (
    "{model} has too few rows outside those that it is tested on to learn from: "
    "they must hold both classes."
)


@dataclass(frozen=True)
class Prepared:
    recipe: Recipe
    teacher: Teacher
    views: Views
    outputs: Outputs


def prepare_model(
    task: TaskPlan, split: str, name: str, scores: HeldOutScores, seed: int
) -> Prepared:
    dataset, bound, recipe = task.dataset, task.models[name], task.recipe(name)
    width = len(task.classes)
    tuning = {
        fold: replace(part, score=widened(part.score, width, bound.output))
        for fold, part in scores.tuning.items()
    }
    teacher = Teacher(
        dataset.y,
        dataset.categorical,
        task.unit.of_rows,
        task.splits[split],
        HeldOutScores(widened(scores.score, width, bound.output), tuning),
        bound.fixed,
        derive_seed(seed, "cross-fit", split),
    )
    views = derive_views(recipe, teacher, task.views_wanted(name))
    lacks: dict[View, str] = {}
    for view in get_args(View):
        if reason := why_no_view(task.spec, name, view, bound.output):
            lacks[view] = reason
        elif view not in views.of:
            lacks[view] = NOTHING_TO_LEARN_FROM.format(model=name)
    return Prepared(recipe, teacher, views, Outputs(views.of, lacks, views.choice))

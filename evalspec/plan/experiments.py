"""Checks a study's experiments against their tables' headers, or their model's features."""

from collections.abc import Mapping

from evalspec.core.errors import Problems, error, require_name
from evalspec.core.prose import quote, suggest
from evalspec.data.names import matching, positions
from evalspec.data.runs import open_runs
from evalspec.plan.headers import Columns
from evalspec.spec.document import Document
from evalspec.spec.experiments import FeatureFactorial

# By experiment: its task, and each factor's columns.
FeatureGroups = dict[str, tuple[str, dict[str, list[str]]]]


def check_experiments(document: Document, columns: Mapping[str, Columns]) -> FeatureGroups:
    found, problems, sound = {}, Problems(), not document.problems
    for name, spec in document.study.experiments.items():
        with problems.gather():
            if not isinstance(spec, FeatureFactorial):
                open_runs(spec, document.source.folder, ("experiments", name))
            elif sound:
                found[name] = _feature_groups(name, spec, columns)
    document.add("", problems)
    return found


def _feature_groups(
    name: str, spec: FeatureFactorial, columns: Mapping[str, Columns]
) -> tuple[str, dict[str, list[str]]]:
    key, task = ("experiments", name), spec.task or next(iter(columns), "main")
    require_name("task", task, list(columns), (*key, "task"))
    fitted = columns[task].features
    if spec.model not in fitted:
        message = f"no model {quote(spec.model)} is fitted on `features`."
        raise error(f"{message} {suggest(spec.model, fitted)}", (*key, "model"))
    features, groups = fitted[spec.model], dict[str, list[str]]()
    for group, patterns in spec.factors.items():
        groups[group] = []
        for index, pattern in enumerate(patterns):
            at = (*key, "factors", group, index)
            own = [features[k] for k in positions(pattern, features)] or matching(pattern, features)
            if not own:
                message = f"{spec.model} has no feature {quote(pattern)}."
                raise error(f"{message} {suggest(pattern, features)}", at)
            if any(column in groups[other] for other in groups if other != group for column in own):
                raise error("this feature is in more than one group. List it in only one.", at)
            groups[group] += own
    return task, groups

"""Only `outcomes`, `metrics` and `checks` tell their own apart, and nothing reads prose."""

import ast
import re
from pathlib import Path

import pytest

import evalspec
from evalspec.checks.registry import BUILT_IN
from evalspec.metrics import METRICS
from evalspec.metrics.builtin import ADJUSTED_EFFECTS
from evalspec.outcomes import KINDS

PACKAGE = Path(evalspec.__file__).parent
METRIC_NAMES = {
    name for m in (*METRICS.values(), *ADJUSTED_EFFECTS.values()) for name in (m.kind, m.stem)
}
CLASSES = {kind.__name__ for kind in KINDS.values()}
# Attributes whose values stand for a kind of outcome.
OF_KIND = {"kind", "link", "estimator_type", "ranking_metric"}
PROSE = {"message", "note", "reason", "description", "detail", "statement", "definition", "rule"}
SEARCHES = {"startswith", "endswith", "find", "partition", "rpartition", "split"}
# Reading cells needs `data`, which `outcomes` may not import, so each kind registers its reader.
REGISTRIES = {"_READERS"}
REPORTERS = {"Message", "Paragraph", "found", "cannot", "lacking"}
ADDRESSED_TO_AUTHORS = ("cli/", "draft/", "report/sections/authors", "report/sections/provenance")
# Only these may read an outcome's `follow_up`. For anything else, add a method to `Outcome`.
READ_FOLLOW_UP = {
    "analyses/calibration_plots", "analyses/final_models", "analyses/follow_up_curves",
    "checks/single_feature", "data/dataset", "inference/discrimination", "inference/incidence",
    "inference/method", "inference/notes", "inference/rows", "inference/sample",
    "metrics/censoring", "metrics/chance", "metrics/concordance", "metrics/hazard_slope",
    "metrics/statistic", "metrics/within", "models/context", "models/equation", "models/families",
    "models/inverted", "models/predictions", "plan/arrays", "plan/follow_up", "splits/forward",
}  # fmt: skip
COINAGES = re.compile(r"^(Gap|Drop|MOST_\w+)$|(^|_)(slots?|luck|rivals?|obstacles?|ledger)(_|$)")
# A later sentence that names a key of the spec.
ADVICE = re.compile(r"\. [A-Z].*`")


def constants(node):
    """Of a constant, or of a literal collection. Anything else in it is given as None."""
    if isinstance(node, ast.Tuple | ast.List | ast.Set | ast.Dict):
        parts = node.keys if isinstance(node, ast.Dict) else node.elts
        return {value for part in parts for value in constants(part)}
    return {node.value if isinstance(node, ast.Constant) else None}


def name_of(node):
    return getattr(node, "attr", None) or getattr(node, "id", "")


def holds_prose(node):
    return any(isinstance(part, ast.Attribute) and part.attr in PROSE for part in ast.walk(node))


def is_declaration(node):
    """The values of a type, or a registry."""
    if isinstance(node, ast.Assign):
        return name_of(node.targets[0]) in REGISTRIES
    return isinstance(node, ast.Subscript) and name_of(node.value) == "Literal"


def owners_of_names(names):
    if names & (KINDS.keys() - {"none"}):
        yield "outcomes"
    if names & METRIC_NAMES:
        yield "metrics"


def owners_of_comparison(node):
    sides = [node.left, *node.comparators]
    yield from owners_of_names({value for side in sides for value in constants(side)})
    literal = any(None not in constants(side) for side in sides)
    for side in sides:
        owner = name_of(getattr(side, "value", None))
        if owner == "METRICS":
            yield "metrics"
        of_outcome = name_of(side) == "outcome_kind" or (
            owner == "outcome" and name_of(side) in OF_KIND
        )
        if name_of(side) in CLASSES or (of_outcome and literal and constants(sides[-1]) != {None}):
            yield "outcomes"
    is_search = isinstance(node.ops[0], ast.In | ast.NotIn) and not name_of(node.left).islower()
    if is_search and holds_prose(sides[-1]):
        yield "prose"


def owners(node):
    """The packages that alone may hold this node, or "prose" if none may."""
    match node:
        case ast.Compare():
            yield from owners_of_comparison(node)
        case ast.MatchValue():
            yield from owners_of_names(constants(node.value))
        case ast.MatchClass() if name_of(node.cls) in CLASSES:
            yield "outcomes"
        # A table or a list of names is a branch too, unless it is of another vocabulary.
        case ast.Tuple() | ast.List() | ast.Set() | ast.Dict():
            if (names := constants(node)) <= KINDS.keys() or names <= METRIC_NAMES:
                yield from owners_of_names(names)
        case ast.Call(func=ast.Name("isinstance" | "issubclass")):
            if CLASSES & set(map(name_of, ast.walk(node.args[1]))):
                yield "outcomes"
        case ast.Call(func=ast.Attribute(value=text, attr=method)):
            searched = node.args[1:] if name_of(text) == "re" else [text] * (method in SEARCHES)
            if any(map(holds_prose, searched)):
                yield "prose"
            if method in SEARCHES:
                yield from owners_of_names({value for a in node.args for value in constants(a)})


def branches(node):
    if not is_declaration(node):
        yield from ((owner, node) for owner in owners(node))
        for child in ast.iter_child_nodes(node):
            yield from branches(child)


def test_no_package_branches_on_what_belongs_to_another():
    # A metric's declaration lists the outcomes that it suits, and results of version 0.1.0 hold
    # some facts only as sentences.
    allowed = {("metrics", "outcomes"), ("migrations.py", "prose")}
    found = [
        f"{file.relative_to(PACKAGE)}:{node.lineno}: {ast.unparse(node)[:80]} ({owner})"
        for file in sorted(PACKAGE.rglob("*.py"))
        for owner, node in branches(ast.parse(file.read_text(encoding="utf-8")))
        for parts in [file.relative_to(PACKAGE).parts]
        if parts[0] not in (owner, "outcomes") and not allowed & {(part, owner) for part in parts}
    ]
    assert not found, "\n".join(found)


def modules():
    for file in sorted(PACKAGE.rglob("*.py")):
        yield file.relative_to(PACKAGE).as_posix(), ast.parse(file.read_text(encoding="utf-8"))


def reported_texts(node):
    """What is given as a warning, a note or a finding."""
    match node:
        case ast.Yield(value=text) | ast.keyword(arg="note" | "advice", value=text):
            yield text
        case ast.Call(func=ast.Attribute(value=owner, attr="append")):
            yield from node.args if name_of(owner) in ("warnings", "notes") else ()
        case ast.Call(func=function) if name_of(function) in REPORTERS:
            yield from node.args


def test_advice_is_marked_where_a_message_is_made():
    found = [
        f"{name}:{text.lineno}"
        for name, module in modules()
        for node in ast.walk(module)
        for text in reported_texts(node)
        if isinstance(text, ast.Constant | ast.JoinedStr) and ADVICE.search(ast.unparse(text))
        if not name.startswith(ADDRESSED_TO_AUTHORS)
    ]
    assert not found, f"Give the advice as Message(fact, advise(advice)): {found}"


def test_no_other_package_names_a_check():
    # A draft writes entries of a spec. `group_size` is also a kind of model, and an option.
    names, allowed = set(BUILT_IN) - {"group_size"}, ("checks/", "draft/", "results/migrations.py")
    found = [
        f"{name}:{node.lineno}"
        for name, module in modules()
        for node in ast.walk(module)
        if isinstance(node, ast.Constant) and node.value in names and not name.startswith(allowed)
    ]
    assert not found, f"Declare a property of the Check instead: {found}"


def test_few_modules_ask_whether_an_outcome_is_censored():
    found = {
        name.removesuffix(".py")
        for name, module in modules()
        for node in ast.walk(module)
        if isinstance(node, ast.Attribute) and node.attr == "follow_up"
        # Folds and records have a field of this name too.
        if name_of(node.value) not in ("fold", "folds", "inner", "self", "task")
        if not (name.startswith("outcomes/") or isinstance(node.value, ast.Subscript))
    }
    assert not found - READ_FOLLOW_UP


def test_names_use_the_terms_of_the_field():
    # The slots of a hash table, and the gaps of an alignment, are such terms.
    found = {
        f"{name}: {word}"
        for name, module in modules()
        for node in ast.walk(module)
        for word in [name_of(node) or getattr(node, "name", None) or getattr(node, "arg", None)]
        if word and COINAGES.search(word) and not name.startswith(("homology/", "data/hashing"))
    }
    assert not found


def test_only_the_migration_divides_text_into_sentences():
    found = {
        name
        for name, module in modules()
        for node in ast.walk(module)
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
        if re.search(r"\(\?<=(\[|\\)\.", node.value)
    }
    assert found == {"results/migrations.py"}


@pytest.mark.parametrize(
    ("code", "owner"),
    [
        ('kind != "binary"', "outcomes"),
        ('task.outcome_kind == "none"', "outcomes"),
        ('outcome.link == "cox"', "outcomes"),
        ('{"binary": 1, "continuous": 2}', "outcomes"),
        ("isinstance(outcome, Binary | Absent)", "outcomes"),
        ("type(outcome) is TimeToEvent", "outcomes"),
        ("match outcome:\n case Continuous(): pass", "outcomes"),
        ('name in ("auroc", other)', "metrics"),
        ('match name:\n case "brier": pass', "metrics"),
        ('LINKED = [["mae", "rmse"]]', "metrics"),
        ('metric is METRICS["ece"]', "metrics"),
        ('name.startswith("recall@")', "metrics"),
        ('BELOW_CHANCE in (estimate.note or "")', "prose"),
        ('"largest sum" in found.rule', "prose"),
        ('problem.message.partition(". ")', "prose"),
        ("re.match(pattern, found.message)", "prose"),
    ],
)
def test_the_scan_finds_each_form_of_branch(code, owner):
    assert owner in {found for found, _ in branches(ast.parse(code))}

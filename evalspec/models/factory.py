"""A user's function that makes an estimator. It is run only where running code was allowed."""

import ast
import re
from typing import Any

from evalspec.core.plugins import UserCode, user_errors
from evalspec.models.estimators import with_params
from evalspec.spec.fitted import OnFeatures

# Modules whose versions are in a cache's key, and that compute from their arguments.
_KNOWN = {
    "__future__", "collections", "dataclasses", "functools", "itertools", "math", "numpy",
    "pandas", "scipy", "sklearn", "time", "typing", "warnings",
}  # fmt: skip
# What still reaches files, the environment or other code, by those modules or by built-ins.
_REACHES_OUT = re.compile(
    r"_*(load|read|fetch_|open|from_?(file|regex|csv)|genfrom|mem(map|ory)|input|filename).*"
    r"|eval|exec|compile|getattr|globals|vars|__(import|builtins|loader|globals|file)__"
    r"|datasets|io|lib|os|sys|ctypeslib|f2py|DataSource|ExcelFile|HDFStore"
)


class Factory(UserCode):
    def call(self) -> Any:
        with self.imported() as make, user_errors("the factory", self.key):
            return make()

    def estimator(self, params: dict[str, Any]) -> Any:
        return with_params(self.call(), params)

    def is_self_contained(self, model: OnFeatures) -> bool:
        """Whether the file's text settles what the estimator does. Any doubt counts as no."""
        nodes = list(ast.walk(ast.parse(self.source)))
        appending = {node.func for node in nodes if isinstance(node, ast.Call) and _appends(node)}
        modules = [n.module or "" for n in nodes if isinstance(n, ast.ImportFrom)]
        modules += [a.name for n in nodes if isinstance(n, ast.Import) for a in n.names]
        words = [*modules, *(_word(node) for node in nodes if node not in appending)]
        # As in `words__input: filename`.
        words += re.findall(r"\w+", repr((model.params, model.tune)))
        return all(module.partition(".")[0] in _KNOWN for module in modules) and not any(
            _REACHES_OUT.fullmatch(part) for word in words for part in word.split(".")
        )


def _appends(call: ast.Call) -> bool:
    """`open(path, "a")`, as for a log, brings nothing in."""
    return _word(call.func) == "open" and [_word(mode) for mode in call.args[1:2]] == ["a"]


def _word(node: ast.AST) -> str:
    match node:
        case ast.Name(word) | ast.Attribute(_, word) | ast.alias(word) | ast.keyword(str(word)):
            return word
        case ast.Constant(str(word)) if word.isidentifier():
            return word
    return ""

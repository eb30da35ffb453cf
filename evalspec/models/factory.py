"""A user's function that makes an estimator. It is run only where running code was allowed."""

import ast
import re
import sys
from dataclasses import dataclass
from importlib import invalidate_caches
from pathlib import Path
from types import ModuleType
from typing import Any

from evalspec.errors import Key, error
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
# The modules that factories have imported from their own folders.
_neighbours: set[str] = set()


@dataclass(frozen=True)
class Factory:
    """It holds the file's text, so what runs is what was hashed, here and on any worker."""

    path: str
    source: bytes
    function: str
    key: Key

    @classmethod
    def read(cls, factory: str, folder: Path, key: Key) -> "Factory":
        (file, _, function), key = factory.rpartition(":"), (*key, "factory")
        try:
            return cls(str(folder / file), (folder / file).read_bytes(), function, key)
        except OSError as cause:
            raise error(
                f"this file cannot be read ({cause.strerror}). Check its path.", key
            ) from None

    def call(self) -> Any:
        module = ModuleType(f"_evalspec_{Path(self.path).stem}")
        module.__file__, sys.modules[module.__name__] = self.path, module
        folder = str(Path(self.path).resolve().parent)
        # Another study's neighbours may have the same names, and these may have been edited.
        for name in [name for name in sys.modules if name.partition(".")[0] in _neighbours]:
            del sys.modules[name]
        invalidate_caches()
        known = set(sys.modules)
        sys.path.insert(0, folder)
        try:
            exec(compile(self.source, self.path, "exec"), vars(module))
            return getattr(module, self.function)()
        # The user's code may raise anything.
        except Exception as cause:
            message = f"the factory raised {type(cause).__name__}: {cause}. Correct it."
            raise error(message, self.key) from None
        finally:
            # The folder stays last on the path, for imports that wait until the fit.
            sys.path.remove(folder)
            sys.path += [folder] * (folder not in sys.path)
            new = set(sys.modules) - known
            _neighbours.update(name for name in new if _lies_in(sys.modules[name], folder))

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


def _lies_in(module: ModuleType, folder: str) -> bool:
    file = Path(getattr(module, "__file__", None) or "")
    return str((file.parent if file.stem == "__init__" else file).parent) == folder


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

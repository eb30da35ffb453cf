"""The versions of the code that computes a result."""

import hashlib
import platform
import time
from functools import cache
from importlib.metadata import version
from pathlib import Path
from uuid import uuid4

from evalspec.version import __version__

LIBRARIES = ("numpy", "numba", "scipy", "pyarrow", "scikit-learn", "statsmodels")
_IMPORTED = time.time()


@cache
def versions() -> dict[str, str]:
    own = {"evalspec": __version__, "python": platform.python_version()}
    return own | {library: version(library) for library in LIBRARIES}


@cache
def exact_versions() -> dict[str, str]:
    """With evalspec's source, which an editable install changes under one version."""
    files, source = sorted(Path(__file__).parents[1].rglob("*.py")), hashlib.sha256()
    for file in files:
        source.update(file.read_bytes())
    # Code that was edited since it was imported is not the code that runs.
    edited = any(_IMPORTED < file.stat().st_mtime <= time.time() for file in files)
    digest = uuid4().hex if edited else source.hexdigest()
    return versions() | {"pandas": version("pandas"), "evalspec's source": digest[:16]}

"""The shipped specs on larger simulated data, through Python and the command line, in CPU time.

python -m benchmarks.shipped [SPEC or MULTIPLE]...
"""

import re
import shutil
import sys
import tempfile
from pathlib import Path

import evalspec
from benchmarks.measure import cpu_time, python, row

ROOT = Path(__file__).parent.parent
# For each spec: its example, and the constants of that simulation which set its size.
SIZES = {
    "assays": ("assays", ["PROTEINS"]),
    "clinvar": ("clinvar", ["GENES"]),
    "development": ("development", ["PATIENTS"]),
    "evidence": ("evidence", ["VARIANTS", "GENES"]),
    "foundation": ("embeddings", ["PROTEINS", "FAMILIES"]),
    "hospitals": ("hospitals", ["N"]),
    "missense": ("missense", ["GENES"]),
    "polygenic": ("polygenic", ["PEOPLE", "FAMILIES"]),
    "polygenic_r2": ("polygenic", ["PEOPLE", "FAMILIES"]),
    "prognosis": ("prognosis", ["PATIENTS"]),
}


def enlarged(folder, name, multiple):
    """A copy of the spec, beside data that are simulated anew at a multiple of their size."""
    example, constants = SIZES[name]
    script = folder / "examples" / example / "simulate.py"
    shutil.copytree(ROOT / "examples" / example, script.parent, dirs_exist_ok=True)
    scaling = "".join(f"\n{constant} *= {multiple}" for constant in constants)
    line = rf"(?m)^{constants[0]}\b.* = .*$"
    script.write_text(re.sub(line, rf"\g<0>{scaling}", script.read_text(), count=1))
    python(script)
    (folder / "specs").mkdir(exist_ok=True)
    return shutil.copy(ROOT / "specs" / f"{name}.yaml", folder / "specs")


def compare(folder, name, multiple):
    spec, found, peaks = enlarged(folder, name, multiple), [], []
    call = cpu_time(lambda: found.append(evalspec.run(spec, cache=False, jobs=1)))
    arguments = "run", spec, "-o", folder / "out", "--no-cache", "--no-pdf", "--jobs", 1
    command = cpu_time(lambda: peaks.append(python("-m", "evalspec", *arguments)[1]))
    n = sum(task.n for task in found[0].records.tasks)
    row(name, f"{n:,}", f"{call:.2f}", f"{command:.1f}", f"{peaks[0]:.1f}")


def main(folder, arguments):
    row("spec", "observations", "Python, s", "command, s", "GB")
    row(*["---"] * 5)
    for name in [name for name in arguments if not name.isdigit()] or SIZES:
        # The first call loads the code, which is not what is timed.
        evalspec.run(ROOT / "specs" / f"{name}.yaml", cache=False)
        for multiple in [int(size) for size in arguments if size.isdigit()] or (1, 10):
            compare(folder, name, multiple)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), sys.argv[1:])

"""The gain from a second core, in elapsed time. It needs a machine that is otherwise idle.

python -m benchmarks.cores [STUDY]...

Each time is the shorter of two. Where fits are shared with a second process, it therefore leaves
out the two seconds in which that process starts.
"""

import os
import sys
from functools import partial

# The first core would otherwise have the help of the second in matrix products.
os.environ |= dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")

import numpy as np

import evalspec
from benchmarks.fits import CASES, Case, estimator
from benchmarks.measure import row, seconds
from benchmarks.sequence_sets import families
from benchmarks.studies import simulate

GLM = Case(estimator("glm")).spec()


def with_proteins(n):
    return simulate(n, 1).assign(text=families(np.random.default_rng(0), n, n // 4, 0.4))


BY_FAMILY = GLM | {
    "axes": {"family": {"kind": "homology", "column": "text"}},
    "splits": {"families": {"by": "family", "folds": 5}},
    "models": {"m0": {"column": "m0"}},
}
STUDIES = {
    "linear fits": (GLM, simulate, 1_000_000),
    "tuned linear fits": (CASES["penalised logistic"].spec(), simulate, 200_000),
    "boosted fits": (Case(estimator("gradient_boosting", tune=False)).spec(), simulate, 100_000),
    "tuned boosted fits": (CASES["boosting"].spec(), simulate, 2_000),
    "forest": (CASES["forest"].spec(), simulate, 5_000),
    "bootstrap": (GLM | {"splits": {"b": {"bootstrap": 200, "by": "gene"}}}, simulate, 20_000),
    "homology search": (BY_FAMILY, with_proteins, 4_000),
}


def main(names):
    row("study", "rows", "one core, s", "two cores, s", "gain")
    row(*["---"] * 5)
    for name in names or STUDIES:
        spec, table, n = STUDIES[name]
        # The first call loads the code, which is not what is timed.
        evalspec.run(spec, data=table(400), cache=False)
        run = partial(evalspec.run, spec, data=table(n), cache=False)
        one, two = (seconds(partial(run, jobs=jobs), repeats=2) for jobs in (1, 2))
        row(name, f"{n:,}", f"{one:.2f}", f"{two:.2f}", f"{one / two:.2f}")


if __name__ == "__main__":
    main(sys.argv[1:])

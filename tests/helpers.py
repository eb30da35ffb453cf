"""Simulated tables and short ways to run a spec on them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy.special import expit, logit
from typer.testing import CliRunner

import evalspec
from evalspec.axes.clustering import Clustering
from evalspec.cli.commands import app
from evalspec.core.threads import Executor
from evalspec.inference.analysis import analyse
from evalspec.inference.estimands import Estimand, Scope
from evalspec.inference.outputs import Outputs
from evalspec.inference.rows import HeldOut
from evalspec.inference.sample import Settings
from evalspec.metrics.metric import Metric
from evalspec.metrics.registry import find_metric
from evalspec.outcomes import Binary, Continuous
from evalspec.plan.bind import split_task
from evalspec.plan.validate import validate
from evalspec.splits.folds import ROLES

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"
needs_shared = pytest.mark.skipif(
    not (SHARED / "data").is_dir(), reason="the real data are not in ../shared"
)


def variants(n=400, genes=40, seed=0):
    random = np.random.default_rng(seed)
    gene = random.integers(genes, size=n)
    signal = random.normal(size=n)
    liability = 1.5 * signal + random.normal(size=genes)[gene]
    return pd.DataFrame(
        {
            "id": [f"v{index:05}" for index in range(n)],
            "gene": [f"G{index}" for index in gene],
            "label": (random.random(n) < expit(liability - 0.5)).astype(int),
            "effect": liability + random.normal(size=n),
            "good": signal + 0.5 * random.normal(size=n),
            "weak": signal + 3 * random.normal(size=n),
        }
    ).round(4)


def spec(data=None, **blocks):
    return {
        "evalspec": 1,
        "data": {"outcome": "label", **(data or {})},
        "models": {"good": {"column": "good"}},
        **blocks,
    }


def run(table=None, data=None, **blocks):
    return evalspec.run(spec(data, **blocks), data=variants() if table is None else table)


def refusal(table=None, data=None, **blocks):
    with pytest.raises(evalspec.EvalspecError) as caught:
        run(table, data, **blocks)
    return str(caught.value)


def write_study(folder, table=None, data=None, **blocks):
    (variants() if table is None else table).to_csv(folder / "table.csv", index=False)
    content = spec({"path": "table.csv", **(data or {})}, **blocks)
    (folder / "spec.yaml").write_text(yaml.safe_dump(content, sort_keys=False))
    return folder / "spec.yaml"


def command(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def one(frame, **wanted):
    chosen = frame
    for column, value in wanted.items():
        chosen = chosen[chosen[column] == value]
    assert len(chosen) == 1, f"{len(chosen)} records have {wanted}"
    return chosen.iloc[0]


def as_read(metric, score):
    """Probabilities become log odds for the metrics that read those."""
    return logit(np.asarray(score, float)) if metric.on_log_odds else np.asarray(score, float)


def held_out(y, scores, metric, unit=None, fold=None):
    """Each model's scores are taken to be the type of prediction that the metric reads."""
    y = np.asarray(y, float)
    unit = np.arange(len(y)) if unit is None else np.asarray(unit)
    outputs = {
        str(index): Outputs(
            dict.fromkeys(("score", "value", metric.prediction_type), as_read(metric, score))
        )
        for index, score in enumerate(scores)
    }
    outcome = (Continuous if metric.topic == "continuous" else Binary)(y)
    return HeldOut(
        outcome, Clustering(unit), outputs, np.arange(len(y)), fold, groups={"gene": unit}
    )


def infer(y, scores, metric="auroc", unit=None, fold=None, **settings):
    """The first model's estimate, and its tested comparison with the second."""
    declared = metric if isinstance(metric, Metric) else find_metric(metric)
    estimands = [] if declared.paired else [Estimand(declared, "0")]
    if len(scores) > 1:
        estimands.append(Estimand(declared, "0", "1", in_family=True))
    rows = held_out(y, scores, declared, unit, fold)
    estimates, comparisons = analyse(rows, estimands, Settings(**settings), Scope())
    return next(iter(estimates), None), next(iter(comparisons), None)


def roles(table, split, data=None, **blocks):
    """Each fold's role for each of the table's rows, as a column."""
    content = spec(data, splits={"s": split}, **blocks)
    validated = validate(content, table, splits_only=True)
    with validated.document.locating("main"):
        task = split_task(validated, "main", Executor())
    folds = task.splits["s"]
    found = {fold: np.array(ROLES)[folds.roles(fold)] for fold in range(folds.n_folds)}
    return pd.DataFrame(found, table.index[task.dataset.rows]).sort_index()

"""Runs the experiment that a table of finished runs is for."""

from pathlib import Path

from evalspec.analyses.experiments import benchmark, factorial, learning_curve, sensitivity
from evalspec.data.provenance import DataProvenance
from evalspec.data.runs import read_runs
from evalspec.results.experiments import Effect, ExperimentSummary
from evalspec.spec.experiments import Benchmark, Factorial, Sensitivity, TableExperiment
from evalspec.spec.inference import MultipleTesting


def analyse_runs(
    name: str,
    spec: TableExperiment,
    folder: Path,
    policy: MultipleTesting,
    provenance: DataProvenance,
) -> tuple[ExperimentSummary, list[Effect]]:
    runs = read_runs(spec, folder, ("experiments", name), provenance)
    match spec:
        case Factorial():
            return factorial.analyse(name, spec, runs, policy)
        case Sensitivity():
            return sensitivity.analyse(name, spec, runs, policy)
        case Benchmark():
            return benchmark.analyse(name, spec, runs, policy)
    return learning_curve.analyse(name, spec, runs, policy)

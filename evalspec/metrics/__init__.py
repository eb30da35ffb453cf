"""Performance metrics: their declarations, and kernels that compute 64 resamples at a time.

Start with `Metric` in metric.py, which lists what other packages may ask about a metric.
builtin.py declares the built-in metrics, registry.py finds one by name, and function.py adapts a
user's function. statistic.py turns metrics and observations into a function of the resample
counts of counts.py, by calling each metric's kernel. Reading a spec imports only the declarations,
and so neither numba nor SciPy.
"""

from evalspec.metrics.metric import Metric, PredictionType
from evalspec.metrics.registry import METRICS, find_metric, from_function, register

__all__ = ["METRICS", "Metric", "PredictionType", "find_metric", "from_function", "register"]

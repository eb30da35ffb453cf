"""Former names, until their last importers have moved."""

from evalspec.metrics.registry import example_name, find_metric

__all__ = ["example_name", "find_metric"]

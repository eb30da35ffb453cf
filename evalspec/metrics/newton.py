"""Former names, until their last importers have moved."""

from evalspec.metrics.logistic import fit_line

__all__ = ["fit_line"]

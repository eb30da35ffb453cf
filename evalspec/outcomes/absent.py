"""The stand-in for the outcome of a study that only checks a split."""

import numpy as np

from evalspec.core.arrays import Ints
from evalspec.outcomes.outcome import Outcome
from evalspec.outcomes.wording import Wording


class Absent(Outcome):
    """Its `y` is 0 for every observation, so no two observations differ in outcome."""

    kind = "none"
    capabilities = frozenset()
    wording = Wording(has_risks=False)
    default_metrics = ()
    ranking_metric = "spearman"
    estimator_type = "regressor"

    def strata(self) -> Ints:
        return np.zeros(len(self), np.intp)

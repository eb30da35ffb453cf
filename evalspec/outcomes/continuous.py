"""An outcome that is a measurement."""

from evalspec.core.arrays import Ints, quartile_codes
from evalspec.outcomes.outcome import Outcome
from evalspec.outcomes.wording import Wording


class Continuous(Outcome):
    kind = "continuous"
    link = "identity"
    capabilities = frozenset({"one_score"})
    wording = Wording(
        has_risks=False,
        ranking="correlation",
        heading="Performance",
        ranking_metric="Spearman correlation",
        regression="linear",
        curves_title="observed outcome against prediction",
        curves_caption="Each point is the mean outcome in one of up to 20 groups of "
        "{observations}, ordered by the model's prediction.",
    )
    spec_keys = frozenset({"columns"})
    default_metrics = ("spearman", "pearson")
    # A constant has an error to compare with, but no correlation.
    drafted_metrics = ("spearman", "rmse")
    ranking_metric = "spearman"
    estimator_type = "regressor"

    def strata(self) -> Ints:
        return quartile_codes(self.y)

"""Recognises probabilities of survival that were given as risks of the event."""

import numpy as np

from evalspec.core.arrays import Floats
from evalspec.outcomes import Outcome

# In standard errors of the correlation with the outcome.
CLEARLY_INVERSE = 3.0
# A mean that is this much closer to the observed risk than to the survival is that of a risk.
CLEARLY_CLOSER = 0.25


def why_like_survival(name: str, outcome: Outcome, risk: Floats) -> str | None:
    """They fall as the risk rises, or their mean is far closer to the observed survival."""
    scored = ~np.isnan(risk)
    if (follow_up := outcome.follow_up) is None or not follow_up.varies(scored):
        return None
    # This is quick, and settles it for almost every model.
    if risk[scored & follow_up.is_high()].mean() >= risk[scored].mean():
        return None
    risk, expected = risk[scored], follow_up.take(scored).as_scores()
    mean, observed = float(risk.mean()), float(expected.mean())
    z = np.corrcoef(risk, expected)[0, 1] * np.sqrt(len(risk)) if np.ptp(risk) else 0.0
    as_risk, as_survival = abs(mean - observed), abs(1 - mean - observed)
    is_inverse = z < -CLEARLY_INVERSE and as_survival < as_risk + CLEARLY_CLOSER
    if not (is_inverse or (z < 0 and as_survival < as_risk / 2)):
        return None
    return (
        f"The predicted risks of {name} look like survival probabilities: they were lower in those "
        f"who had the event by {follow_up.horizon:g}, and their mean was {mean:.1%} where the "
        f"observed risk was {observed:.1%}."
    )

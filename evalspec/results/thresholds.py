"""How a model's predictions became predicted classes."""

from typing import Literal

from evalspec.results.summaries import Record

_UNCHOSEN = {
    "label": "The model supplies its own predicted classes.",
    "highest_score": "The predicted class is the one with the highest score.",
    "default": "The default threshold for a probability.",
    "fixed": "The threshold was fixed in advance.",
}
_GOALS = {
    "youden": "maximise Youden's index",
    "sensitivity": "maximise the PPV at a sensitivity of at least {:g}",
    "specificity": "maximise sensitivity at a specificity of at least {:g}",
    "ppv": "maximise sensitivity at a PPV of at least {:g}",
    "cost_ratio": "minimise cost, with a false negative as costly as {:g} false positives",
}


class ThresholdRule(Record):
    aim: Literal[
        "label", "highest_score", "default", "fixed",
        "youden", "sensitivity", "specificity", "ppv", "cost_ratio",
    ]  # fmt: skip
    target: float | None = None
    # The data on which the threshold was chosen, if it was.
    chosen_on: str | None = None
    at_deployment: bool = False

    @property
    def goal(self) -> str:
        there = " at the deployment prevalence" * self.at_deployment
        return _GOALS[self.aim].format(self.target) + there

    def __str__(self) -> str:
        if self.aim in _UNCHOSEN:
            return _UNCHOSEN[self.aim]
        return f"The threshold was chosen on {self.chosen_on} to {self.goal}."

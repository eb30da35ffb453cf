"""What each leakage check is about, for its findings and for the report."""

from typing import NamedTuple

BASELINE, ABLATION, CONFOUNDER = "baseline analysis", "feature ablation", "confounder analysis"
TEMPORAL, OVERLAP = "temporal validation", "overlap audit"
CAVEAT = (
    "A difference does not prove circularity, since predictions tend to be cited for clear cases."
)


class About(NamedTuple):
    # The check's name for a reader.
    title: str
    leakage: str
    strategy: str
    # What a flag points to, as a clause.
    problem: str
    # It ends the message of a flagged finding. A sentence that names a key comes last.
    advice: str = ""
    # What a finding's `before` and `after` were measured on.
    sides: tuple[str, str] = ("", "")


CATALOGUE = {
    "label_sources": About(
        "Incorporation bias", "label", OVERLAP,
        "a model or its predictors informed the outcome labels",
        "Agreement with such labels is partly circular, so performance may be overstated.",
        ("Labelled with predictions", "Labelled without"),
    ),
    "shuffled_labels": About(
        "Permuted outcomes", "label", BASELINE,
        "a model predicts the outcome when trained on permuted outcomes",
        "The model therefore obtains the outcome from a source other than its training set, such "
        "as stored weights, a cache or a lookup table.",
        ("True outcomes", "Permuted outcomes"),
    ),
    "group_prior": About(
        "Prediction from group membership", "feature", BASELINE,
        "group membership alone predicts the outcome",
        "A model could reach this performance by recognising the group alone (type 2 "
        "circularity). Split `by` the group, or add a metric `within` it.",
    ),
    "single_feature": About(
        "Proxy for the outcome", "feature", BASELINE,
        "a single predictor almost determines the outcome",
        "Such a predictor may be a copy or a consequence of the outcome. Check how it was "
        "recorded, and measure its contribution with `feature_ablation`.",
    ),
    "feature_baseline": About(
        "Suspect predictors alone", "feature", BASELINE,
        "suspect predictors alone perform almost as well as a model",
        "Most of the model's performance could therefore come from these predictors.",
        ("Model", "Suspect predictors alone"),
    ),
    "feature_ablation": About(
        "Removal of suspect predictors", "feature", ABLATION,
        "a model depends on suspect predictors",
        "If these predictors leak the outcome, the model's performance is overstated.",
        ("All predictors", "Without suspect predictors"),
    ),
    "within_group": About(
        "Confounding by group", "feature", CONFOUNDER,
        "discrimination is lower within groups than overall",
        "Part of the overall discrimination therefore comes from differences between the groups. "
        "Report performance within them too, as `subgroups` or with `within`.",
        ("Overall", "Within groups"),
    ),
    "training_cutoff": About(
        "Training cutoff", "temporal", TEMPORAL,
        "test outcomes were known before a model was trained",
        "Outcomes from before the cutoff could have been used to develop the model.",
        ("Whole test set", "After the cutoff"),
    ),
    "feature_dates": About(
        "Timing of predictors", "temporal", TEMPORAL,
        "a predictor was measured after the time of prediction",
        "These values would not be available when the model is used.",
        ("Whole test set", "Without late measurements"),
    ),
    "temporal_drift": About(
        "Performance over time", "temporal", TEMPORAL,
        "discrimination is lower in later data",
        "Earlier data may have been used to develop the model, or the case mix may have changed. "
        "The later estimate is the better guide to future performance.",
        ("Earlier half", "Later half"),
    ),
    "duplicates": About("Duplicate records", "benchmark", OVERLAP, "records are duplicated"),
    "related_rows": About(
        "Related training and test data", "benchmark", OVERLAP,
        "the test set is not independent of the data used for development",
    ),
    "split_gap": About(
        "Random versus stricter split", "benchmark", CONFOUNDER,
        "discrimination is lower on a grouped or temporal split",
        "The random split therefore overstates performance on new groups or later data.",
        ("Random split", "Stricter split"),
    ),
    "training_overlap": About(
        "Overlap with a model's training data", "benchmark", OVERLAP,
        "a model was trained on part of the test set",
        "The model may have memorised their outcomes (type 1 circularity), so a fair comparison "
        "excludes them for all models.",
        ("Whole test set", "Not in training data"),
    ),
    "benchmark_selection": About(
        "Selection bias", "benchmark", OVERLAP,
        "the selection of the test set or of a model favours that model",
        "Its estimated performance is therefore optimistic, and needs confirmation in "
        "independent data.",
    ),
}  # fmt: skip

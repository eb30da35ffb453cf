"""The rows of the reporting checklists. The numbering is their authors'; the labels are ours."""

from typing import Literal, NamedTuple

Use = Literal["both", "development", "evaluation"]


class Item(NamedTuple):
    number: str
    label: str
    # The key under `report.statements` that answers it.
    key: str
    use: Use = "both"


class Checklist(NamedTuple):
    title: str
    source: str
    parts: dict[str, list[Item]]


_D: Use = "development"
_E: Use = "evaluation"

_TRIPOD_AI = {
    "Title, abstract and introduction": [
        Item("1", "Title", "title"),
        Item("2", "Abstract", "abstract"),
        Item("3a", "Context and rationale", "context"),
        Item("3b", "Population and intended use", "intended_use"),
        Item("3c", "Known health inequalities", "inequalities"),
        Item("4", "Objectives", "objectives"),
    ],
    "Methods": [
        Item("5a", "Data sources", "data_sources"),
        Item("5b", "Dates of data collection", "data_dates"),
        Item("6a", "Setting and centres", "setting"),
        Item("6b", "Eligibility criteria", "eligibility"),
        Item("6c", "Treatments", "treatments"),
        Item("7", "Data preparation and quality checks", "data_preparation"),
        Item("8a", "Outcome definition and time horizon", "outcome"),
        Item("8b", "Outcome assessors", "outcome_assessors"),
        Item("8c", "Blinding of outcome assessment", "outcome_blinding"),
        Item("9a", "Choice of predictors", "predictor_choice", _D),
        Item("9b", "Definition and measurement of predictors", "predictors"),
        Item("9c", "Predictor assessors", "predictor_assessors"),
        Item("10", "Sample size justification", "sample_size"),
        Item("11", "Handling of missing data", "missing_data"),
        Item("12a", "Use and partitioning of the data", "splits", _D),
        Item("12b", "Handling of predictors", "encoding", _D),
        Item("12c", "Model building and internal validation", "algorithm", _D),
        Item("12d", "Methods for heterogeneity across clusters", "clusters"),
        Item("12e", "Performance measures and plots", "measures"),
        Item("12f", "Methods of model updating", "updating", _E),
        Item("12g", "Calculation of predictions", "predictions", _E),
        Item("13", "Class imbalance", "class_imbalance"),
        Item("14", "Approach to fairness", "fairness"),
        Item("15", "Model output and thresholds", "output", _D),
        Item("16", "Differences between development and evaluation data", "data_differences"),
        Item("17", "Ethics and consent", "ethics"),
    ],
    "Open science and involvement": [
        Item("18a", "Funding", "funding"),
        Item("18b", "Conflicts of interest", "conflicts"),
        Item("18c", "Protocol", "protocol"),
        Item("18d", "Registration", "registration"),
        Item("18e", "Data availability", "data_availability"),
        Item("18f", "Code availability", "code_availability"),
        Item("19", "Patient and public involvement", "involvement"),
    ],
    "Results": [
        Item("20a", "Flow of participants", "flow"),
        Item("20b", "Characteristics and missing data", "characteristics"),
        Item("20c", "Comparison with the development data", "training_comparison", _E),
        Item("21", "Participants and events in each analysis", "counts"),
        Item("22", "Full model specification", "model_availability", _D),
        Item("23a", "Performance with confidence intervals", "performance"),
        Item("23b", "Heterogeneity across clusters", "heterogeneity"),
        Item("24", "Updated model and its performance", "updating_results", _E),
    ],
    "Discussion": [
        Item("25", "Interpretation", "interpretation"),
        Item("26", "Limitations", "limitations"),
        Item("27a", "Poor or missing input data in practice", "poor_inputs", _D),
        Item("27b", "Interaction and expertise required of users", "user_expertise", _D),
        Item("27c", "Future research", "next_steps"),
    ],
}

_DOME = {
    "Data": [
        Item("D1", "Provenance", "data_sources"),
        Item("D2", "Splits", "splits"),
        Item("D3", "Redundancy across splits", "redundancy"),
        Item("D4", "Data availability", "data_availability"),
    ],
    "Optimization": [
        Item("O1", "Algorithm", "algorithm"),
        Item("O2", "Other models' predictions as inputs", "meta_predictions"),
        Item("O3", "Encoding", "encoding"),
        Item("O4", "Number of parameters", "parameters"),
        Item("O5", "Features and their selection", "predictor_choice"),
        Item("O6", "Over- and underfitting", "fitting"),
        Item("O7", "Regularisation", "regularisation"),
        Item("O8", "Availability of the configuration", "configuration"),
    ],
    "Model": [
        Item("M1", "Interpretability", "interpretability"),
        Item("M2", "Output", "output"),
        Item("M3", "Execution time", "execution_time"),
        Item("M4", "Software availability", "code_availability"),
    ],
    "Evaluation": [
        Item("E1", "Method", "evaluation_method"),
        Item("E2", "Measures", "measures"),
        Item("E3", "Comparison with other methods", "comparison"),
        Item("E4", "Confidence intervals", "performance"),
        Item("E5", "Availability of the evaluation files", "evaluation_availability"),
    ],
}

CHECKLISTS = {
    "tripod_ai": Checklist("TRIPOD+AI", "Collins et al. 2024", _TRIPOD_AI),
    "dome": Checklist("DOME", "Walsh et al. 2021", _DOME),
}
# Each key, with its first label.
STATEMENTS: dict[str, str] = {}
for _checklist in CHECKLISTS.values():
    for _item in (item for items in _checklist.parts.values() for item in items):
        STATEMENTS.setdefault(_item.key, _item.label)

"""The `models` and `baselines` blocks: the table's own predictions, or else a model to fit."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from evalspec.data.cells import plain
from evalspec.data.names import matching
from evalspec.draft import vocabulary
from evalspec.draft.columns import FEW_VALUES, Column, names
from evalspec.draft.contents import are_variants, is_dna
from evalspec.draft.outcome import OutcomeColumn, is_prediction, name_evidence, runs_against
from evalspec.draft.relations import Relations
from evalspec.draft.roles import holds_residues
from evalspec.draft.text import Value, block, confirm, entry, new_name
from evalspec.outcomes import KINDS, supports

_MIN_FOR_PATTERN = 5
MAX_SCORES = 15
# More nameless columns of fractions than this are taken for features.
_MAX_NAMELESS = 4


class Models(NamedTuple):
    lines: list[str]
    used: list[Column]
    # Empty where the defaults serve.
    metrics: Sequence[str] = ()
    are_fitted: bool = False


def find_models(
    columns: Sequence[Column], outcome: OutcomeColumn | None, relations: Relations
) -> Models:
    by_class = outcome and not supports(outcome.kind, "one_score")
    if outcome and by_class and (found := class_scores(columns, outcome)):
        return Models(block("models", entry("by_class", {"column": found[0]})), found[1])
    if scores := find_scores(columns, outcome):
        polygenic = any(score.mentions(vocabulary.POLYGENIC) for score in scores)
        covariates = [c for c in columns if polygenic and c.is_called(vocabulary.COVARIATE)]
        written = score_entries(scores, outcome, covariates)
        own = [score for score in scores if not _is_comparator(score)] or scores
        lines = confirm(
            "are these predictions, and do their `higher` or `lower` scores mean a positive or "
            "greater outcome? Follow each model's documentation, as `direction` is never chosen "
            "from the data."
        )
        lines += block("models", [line for score in own for line in written[score]])
        lines += block("baselines", [line for s in scores if s not in own for line in written[s]])
        has_risks = any(is_risk(score, outcome) for score in scores)
        metrics = KINDS[outcome.kind].drafted_metrics if outcome and has_risks else ()
        return Models(lines, scores + covariates, metrics)
    features = find_features(columns, relations) if outcome else []
    fit = fitted_lines(features, relations)
    lines = confirm("no column seems to hold predictions. Add any as `NAME: {column: COLUMN}`.")
    lines += block("models", fit) + block("baselines", ["constant: {kind: constant}"])
    metrics = KINDS[outcome.kind].drafted_metrics if fit and outcome else ()
    return Models(lines, features, metrics, are_fitted=True)


def find_features(columns: Sequence[Column], relations: Relations) -> list[Column]:
    """Beside sequences or mutants, other columns are more often measurements than inputs."""
    if relations.sequences or relations.mutant:
        return [c for c in columns if relations.sequences and holds_residues(c)]
    return [
        column
        for column in columns
        if (column.numbers is not None or column.n_values <= min(FEW_VALUES, column.n_given / 2))
        and not (name_evidence(column) or column.mentions(vocabulary.BOOKKEEPING))
    ]


def fitted_lines(features: Sequence[Column], relations: Relations) -> list[str]:
    """One tuned linear model, of whatever describes a row."""
    sequences, inputs, note = relations.sequences, list[Value](), list[str]()
    if len(sequences) == 1 and not features and (k := _kmer_length(sequences[0])):
        return entry("kmers", {"kind": "kmer", "column": sequences[0].name, "k": k})
    if relations.mutant:
        inputs = [{"one_hot": relations.mutant.name}]
    elif sequences:
        for column in sequences:
            k = _kmer_length(column)
            inputs.append({"kmer": column.name, "k": k} if k else {"one_hot": column.name})
        inputs += names(features)
    elif features:
        inputs = [*_shortened(names(features), features[0].cells.table.header)]
        note = confirm("remove any predictor that is measured after the outcome.")
    else:
        return []
    return block(
        "linear", ["kind: estimator", "estimator: linear", *note, *entry("features", inputs)]
    )


def _kmer_length(sequences: Column) -> int | None:
    """None for sequences that are aligned, whose letters are compared by position."""
    lengths = set(map(len, sequences.counts))
    if are_variants(sequences) or (len(lengths) == 1 and max(lengths) < FEW_VALUES):
        return None
    return 4 if is_dna(sequences) else 2


def _shortened(features: Sequence[str], header: Sequence[str]) -> list[str]:
    """With a pattern for each long run such as pc1, pc2, if it matches nothing else."""
    stems = [re.match(r"[A-Za-z]{2,}[_.]?", name) for name in features]
    patterns = Counter(f"{stem[0]}*" for stem in stems if stem)
    covered: dict[str, str] = {}
    for pattern, n in patterns.items():
        if n >= _MIN_FOR_PATTERN and set(fitting := matching(pattern, header)) <= set(features):
            covered |= dict.fromkeys(fitting, pattern)
    return list(dict.fromkeys(covered.get(name, name) for name in features))


def find_scores(columns: Sequence[Column], outcome: OutcomeColumn | None) -> list[Column]:
    if outcome and not supports(outcome.kind, "one_score"):
        return _predicted_classes(columns, outcome)
    numeric = [c for c in columns if c.n_values > 2 and (c.numbers is not None or c.lists_numbers)]
    numeric = [
        c
        for c in numeric
        if c.mentions(vocabulary.PREDICTOR) or not c.mentions(vocabulary.BOOKKEEPING)
    ]
    if outcome and outcome.column.is_called("score"):
        # Beside a measured score, other scores are its replicates.
        numeric = [c for c in numeric if is_prediction(c) or not c.mentions(vocabulary.SCORE)]
    named = [c for c in numeric if c.mentions(f"{vocabulary.SCORE}|{vocabulary.PREDICTOR}")]
    rest = [c for c in numeric if not c.mentions(f"{vocabulary.SCORE}|{vocabulary.PREDICTOR}")]
    nameless = [c for c in rest if c.has_fractions and not c.mentions(vocabulary.DESCRIPTIVE)]
    beside_predictors = any(column.mentions(vocabulary.PREDICTOR) for column in named)
    alone = nameless == rest and len(rest) < _MAX_NAMELESS
    if not (beside_predictors or alone):
        among_few = len(rest) <= 2 * _MAX_NAMELESS
        nameless = [column for column in nameless if among_few and column.lies_within(0, 1)]
    found = named if len(nameless) > _MAX_NAMELESS else nameless + named
    # The user's own scores come first, and second forms of published ones last.
    found.sort(key=lambda c: (c.mentions(vocabulary.TURNED), is_published(c), not is_prediction(c)))
    return found[:MAX_SCORES] or (_predicted_classes(columns, outcome) if outcome else [])


def _predicted_classes(columns: Sequence[Column], outcome: OutcomeColumn) -> list[Column]:
    return [c for c in columns if is_prediction(c) and _gives_labels(c, outcome)][:MAX_SCORES]


def _gives_labels(column: Column, outcome: OutcomeColumn) -> bool:
    return outcome.labels_match(set(map(plain, column.counts)))


def class_scores(
    columns: Sequence[Column], outcome: OutcomeColumn
) -> tuple[str, list[Column]] | None:
    """A pattern such as p_*, if there is a column of numbers for each class."""
    classes = [v.lower() for v in outcome.column.counts if v not in outcome.sides["exclude"]]
    numeric = {column.name.lower(): column for column in columns if column.has_fractions}
    for name in numeric:
        prefix = name.removesuffix(classes[0])
        if prefix and all(prefix + value in numeric for value in classes):
            return f"{prefix}*", [numeric[prefix + value] for value in classes]
    return None


def is_published(column: Column) -> bool:
    return column.mentions(vocabulary.PREDICTOR)


def _is_comparator(column: Column) -> bool:
    """Rank scores are dbNSFP's, so they are of published predictors."""
    return is_published(column) or column.mentions(vocabulary.TURNED)


def is_risk(column: Column, outcome: OutcomeColumn | None) -> bool:
    is_event = outcome is not None and outcome.may_be_risk(column)
    return is_event and column.mentions(vocabulary.RISK) and column.lies_within(0, 1)


def score_entries(
    scores: Sequence[Column],
    outcome: OutcomeColumn | None,
    covariates: Sequence[Column],
    of_variants: bool = False,
) -> dict[Column, list[str]]:
    entries, taken = {}, list[str]()
    for column in scores:
        keys: dict[str, Value] = {"column": column.name}
        note: list[str] = []
        if outcome and _gives_labels(column, outcome) and not column.has_fractions:
            keys["output"] = "label"
        else:
            keys["direction"], note = _direction(column, outcome, of_variants)
            if is_risk(column, outcome):
                keys["output"] = "probability"
            if column.lists_numbers or of_variants:
                keys["reduce"] = "min" if keys["direction"] == "lower" else "max"
            if covariates and column.mentions(vocabulary.POLYGENIC):
                keys["adjust"] = names(covariates)
        taken.append(new_name(re.sub(r"(?<=.)\(.*\)", "", column.name), taken))
        entries[column] = [*note, *entry(taken[-1], keys)]
    return entries


def _direction(
    column: Column, outcome: OutcomeColumn | None, of_variants: bool
) -> tuple[str, list[str]]:
    """From the name alone. To choose it by the outcome would lift noise above chance."""
    is_harm = (
        outcome and "positive" in outcome.sides and not outcome.column.mentions(vocabulary.HEALTHY)
    )
    lower = (
        (is_harm or (of_variants and outcome is None))
        and column.mentions(vocabulary.LOWER_IS_HARMFUL)
        and not column.mentions(vocabulary.TURNED)
    )
    direction, other = ("lower", "higher") if lower else ("higher", "lower")
    notes = (
        ["its name suggests that low scores mean harm. Is harm the positive class?"]
        if lower
        else []
    )
    numbers = column.numbers
    if outcome and numbers is not None and runs_against(-numbers if lower else numbers, outcome):
        notes += [
            "in this direction it is inversely associated with the outcome. If its "
            f"documentation agrees, write `{other}`."
        ]
    return direction, [line for note in notes for line in confirm(note)]

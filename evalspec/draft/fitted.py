"""What to fit to a table that holds no predictions."""

import re
from collections import Counter
from collections.abc import Sequence

from evalspec.data.names import matching
from evalspec.draft import vocabulary as said
from evalspec.draft.columns import FEW_VALUES, Column, names
from evalspec.draft.contents import are_variants, is_dna
from evalspec.draft.outcome import name_evidence
from evalspec.draft.relations import Relations
from evalspec.draft.text import Value, block, confirm, entry

_LEAST_FOR_PATTERN = 5


def find_features(columns: Sequence[Column], relations: Relations) -> list[Column]:
    """Beside sequences or mutants, other columns are more often measurements than inputs."""
    if relations.sequence or relations.mutant:
        return []
    return [
        column
        for column in columns
        if (column.numbers is not None or column.n_values <= min(FEW_VALUES, column.n_given / 2))
        and not (name_evidence(column) or column.mentions(said.BOOKKEEPING))
    ]


def fitted_lines(features: Sequence[Column], relations: Relations) -> list[str]:
    """One tuned linear model, of whatever describes a row."""
    sequence, inputs, note = relations.sequence, list[Value](), list[str]()
    if sequence and not are_variants(sequence) and min(map(len, sequence.examples)) >= FEW_VALUES:
        k = 4 if is_dna(sequence) else 2
        return entry("kmers", {"kind": "kmer", "column": sequence.name, "k": k})
    if letters := relations.mutant or sequence:
        inputs = [{"one_hot": letters.name}]
    elif features:
        inputs = [*_shortened(names(features), features[0].cells.table.header)]
        note = confirm("remove any predictor that is measured after the outcome.")
    else:
        return []
    return block(
        "linear", ["kind: estimator", "estimator: linear", *note, *entry("features", inputs)]
    )


def _shortened(features: Sequence[str], header: Sequence[str]) -> list[str]:
    """With a pattern for each long run such as pc1, pc2, if it matches nothing else."""
    stems = [re.match(r"[A-Za-z]{2,}[_.]?", name) for name in features]
    patterns = Counter(f"{stem[0]}*" for stem in stems if stem)
    covered: dict[str, str] = {}
    for pattern, n in patterns.items():
        if n >= _LEAST_FOR_PATTERN and set(fitting := matching(pattern, header)) <= set(features):
            covered |= dict.fromkeys(fitting, pattern)
    return list(dict.fromkeys(covered.get(name, name) for name in features))

"""The spec that audits a released split, with every guess stated in its `report.audit`."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow.compute as pc

from evalspec.axes.homology import DEFAULT_IDENTITY
from evalspec.core.messages import Message, advise, facts, statements
from evalspec.core.prose import count
from evalspec.draft import vocabulary
from evalspec.draft.columns import FEW_VALUES, Column, names
from evalspec.draft.contents import RECEPTOR, RECEPTOR_IDENTITY, are_variants, is_dna
from evalspec.draft.labels import Label
from evalspec.draft.roles import Roles, find_roles, proportion_seen
from evalspec.draft.sets import Sets
from evalspec.draft.text import Value, block, comment, entries, entry, flow, new_name, quoted
from evalspec.homology.definition import MAX_SHORT, SHORT_IDENTITY
from evalspec.inference.support import MIN_CLUSTERS
from evalspec.outcomes import KINDS, Absent
from evalspec.plan.consistency import RESERVED_IDS

SPLIT = "given"
MAX_SEARCHES = 2
MAX_UNKNOWN_GROUPS = 3
MAX_PREDICTORS = 200
MAX_POSITIONS = 300
# The nearest neighbour is sought by edit distance, which compares all letters with all others.
MAX_LETTER_PAIRS = 1e10
# With fewer test rows in a known group, the group means predict almost none.
MIN_SEEN = 0.05
_PREFACE = (
    "Written by `evalspec check`. If an assumption under report.audit is wrong, correct the spec "
    "and that sentence, and use `evalspec run`."
)


@dataclass(frozen=True)
class Choices:
    """What the user may say, all of it optional."""

    outcome: str | None = None
    identity: float | None = None
    cohort: int | None = None


@dataclass
class _Draft:
    sets: Sets
    roles: Roles
    choices: Choices
    data: dict[str, Any] = field(default_factory=dict)
    axes: dict[str, Any] = field(default_factory=dict)
    duplicates: dict[str, Any] = field(default_factory=dict)
    baselines: dict[str, Any] = field(default_factory=dict)
    assumed: list[str] = field(default_factory=list)
    not_checked: list[str] = field(default_factory=list)

    def axis(self, name: str, **keys: Any) -> str:
        name = new_name(name, self.axes)
        self.axes[name] = {key: value for key, value in keys.items() if value is not None}
        return name

    def group(self, column: Column, clusters: bool = True, **keys: Any) -> None:
        role = None if clusters else "stratum"
        name = self.axis(column.words, column=column.name, label=column.name, role=role, **keys)
        if clusters and proportion_seen(self.sets, column) >= MIN_SEEN:
            self.group_mean(name, column.name)

    def group_mean(self, axis: str, words: str) -> None:
        # Risks are shrunk towards the prevalence, so they differ from those of `group_prior`.
        shrunk = KINDS[self.data.get("outcome", {}).get("kind", Absent.kind)].wording.has_risks
        label = f"{'shrunken ' * shrunk}mean outcome by {words}"
        self.baselines[f"{axis}_mean"] = {"kind": "group_mean", "by": axis, "label": label}

    def compare(self, *columns: Column) -> None:
        self.duplicates.setdefault("column", []).extend(names(columns))


def audit_spec(sets: Sets, label: Label, choices: Choices) -> dict[str, Any]:
    roles = find_roles(sets, [column for column in sets.columns if column is not label.column])
    draft = _Draft(sets, roles, choices, not_checked=list(sets.not_checked))
    if outcome := label.outcome:
        sides = {side: values for side, values in outcome.sides.items() if values}
        draft.data["outcome"] = {"column": sets.use(outcome.column), "kind": outcome.kind, **sides}
    (draft.assumed if outcome else draft.not_checked).append(label.note)
    _add_identifiers(draft)
    (_add_pair if roles.pair else _add_sequences)(draft)
    _add_groups(draft)
    _add_place_and_time(draft)
    leakage = _add_predictors(draft)
    leakage += [{"kind": "duplicates", **draft.duplicates}] * bool(draft.duplicates)
    leakage += [{"kind": "source_cohort", "n": choices.cohort}] * bool(choices.cohort)
    if outcome and not draft.baselines:
        draft.not_checked.append("No simple baseline suits these columns, so none was fitted.")
    if roles.unused:
        draft.not_checked.append(f"These columns were not used: {quoted(names(roles.unused))}.")
    noun = "pairs" if roles.pair else "variants" if roles.variant or roles.mutant else None
    if own := [c for c in (*roles.sequences, *roles.molecules) if _is_own(c) and not noun]:
        noun = "sequences" if own[0] in roles.sequences else "molecules"
    notes = {
        "assumed": [*map(_note, draft.assumed)],
        "not_checked": [*map(_note, draft.not_checked)],
    }
    spec = {
        "evalspec": 1,
        "title": "Audit of a training and test split",
        "data": sets.data | draft.data,
        "axes": draft.axes,
        "splits": {SPLIT: {"given": sets.given}},
        "baselines": draft.baselines if outcome else {},
        "leakage": leakage,
        "report": {"observations": noun or "observations", "audit": notes},
    }
    return {key: value for key, value in spec.items() if value or key == "data"}


def _note(text: str) -> Value:
    if advice := [str(own) for own in statements(text) if own.is_advice]:
        return {"facts": [*map(str, facts(text).statements)], "advice": " ".join(advice)}
    return str(text)


def spec_text(spec: dict[str, Any]) -> str:
    lines = comment(_PREFACE)
    for key, value in spec.items():
        if key == "report":
            notes = [line for item in value["audit"].items() for line in _sentences(*item)]
            lines += block(
                key, entry("observations", value["observations"]) + block("audit", notes)
            )
        else:
            lines += (
                block(key, entries(value))
                if value and isinstance(value, dict)
                else entry(key, value)
            )
    return "\n".join(lines) + "\n"


def _sentences(key: str, sentences: list[Value]) -> list[str]:
    return block(key, [f"- {flow(sentence)}" for sentence in sentences]) or entry(key, [])


def _is_own(column: Column) -> bool:
    """Whether it describes the row, and not a protein or a drug that many rows have."""
    return column.n_values > column.n_given / 3


def _is_scan(column: Column) -> bool:
    """Each variant of one sequence is homologous to all others."""
    return column.n_values == 1 or (column.n_values >= MIN_CLUSTERS and are_variants(column))


def _is_complete(column: Column) -> bool:
    """A row with no id would be excluded, and so escape every check."""
    return column.n_given == len(column.cells)


def _add_identifiers(draft: _Draft) -> None:
    roles = draft.roles
    proteins = [roles.gene] if roles.gene else [c for c in roles.sequences if not _is_own(c)][:1]
    variant = roles.variant or ([*proteins, roles.mutant] if roles.mutant else [])
    if variant:
        # All alleles at a site have one rsID, and may have one annotation.
        named = [
            c for c in roles.identifiers if c.is_called(f"{vocabulary.ID}|{vocabulary.PERSON}")
        ]
        own = [column for column in named if not column.looks_like(r"rs\d+", 0.5)]
        roles.unused += (column for column in roles.identifiers if column not in own)
        roles.identifiers = own
    keys = [variant] * bool(variant) + [[column] for column in roles.identifiers]
    for key in keys:
        is_free = "id" not in draft.data and key[0].name.casefold() not in RESERVED_IDS
        if is_free and _is_complete(key[0]) and not key[0].looks_like(r".* .*", 0.5):
            draft.data["id"] = names(key)
        elif key[1:]:
            draft.duplicates.setdefault("together", []).append(names(key))
        else:
            draft.compare(*key)
    if variant:
        draft.assumed.append(
            f"A variant is identified by {quoted(names(variant))}, in the same reference sequence "
            "in all sets."
        )
    if roles.identifiers:
        draft.assumed.append(
            f"Rows with the same {quoted(names(roles.identifiers), 'or')} are the same record."
        )
    if roles.renumbered:
        draft.not_checked.append(
            Message(
                f"The values of {quoted(names(roles.renumbered))} appear to be numbered separately "
                "in each set, so they were not compared.",
                advise(
                    "If they are identifiers, list them as the `column` of the check `duplicates`."
                ),
            )
        )


def _add_pair(draft: _Draft) -> None:
    roles, (one, other) = draft.roles, draft.roles.pair
    draft.assumed.append(f"Each row is a pair of {quoted(names(roles.pair))}.")
    # A receptor, for example, may have a column for each of its chains.
    parts = [
        c for c in (*roles.sequences, *roles.molecules) if c not in roles.pair and _is_complete(c)
    ]
    if parts or not roles.symmetric:
        draft.duplicates.setdefault("together", []).append(names([*roles.pair, *parts]))
    related = list(roles.pair)
    if roles.symmetric:
        draft.group_mean(draft.axis("partner", column=names(roles.pair)), "partner")
    else:
        new = [column for column in roles.pair if not proportion_seen(draft.sets, column)]
        for column in roles.pair:
            is_exact = column in (*roles.molecules, *roles.sequences) or None
            # A model of a few antigens or targets is meant for new partners of those.
            is_panel = column.n_values <= FEW_VALUES
            if column not in new and (new or is_panel):
                related.remove(column)
            draft.group(column, column in related, exact=is_exact)
        if len(new) == 1:
            draft.assumed.append(
                f"The split is new in {quoted(names(new))} by design, so that the other partner "
                "may be in both sets."
            )
    sequences = [column for column in (one, other) if column in roles.sequences]
    # Where a partner may itself be in both sets, so may its homologs.
    searched = [
        c for c in sequences if draft.choices.identity or (c in related and not _is_scan(c))
    ]
    for own in [sequences] if roles.symmetric and searched else [[column] for column in searched]:
        _add_search(draft, own)
    if others := [c for c in sequences if c not in searched and not (roles.symmetric and searched)]:
        draft.not_checked.append(
            Message(
                f"The sequences in {quoted(names(others))} were compared for equality only, so "
                "homologs may be in both sets.",
                advise("To search for them, give `--identity 0.3`."),
            )
        )
    _note_molecules(draft, [column for column in roles.pair if column in roles.molecules])
    roles.unused += (
        c for c in (*roles.sequences, *roles.molecules) if c not in (*roles.pair, *parts)
    )


def _note_molecules(draft: _Draft, columns: list[Column]) -> None:
    if columns:
        draft.not_checked.append(
            f"The molecules in {quoted(names(columns))} were compared as text, so similar "
            "molecules, and the same one in another notation, may be in both sets."
        )


def _add_sequences(draft: _Draft) -> None:
    roles = draft.roles
    for column in roles.molecules:
        if _is_own(column):
            draft.duplicates.setdefault("together", []).append([column.name])
        else:
            draft.group(column, exact=True)
    _note_molecules(draft, roles.molecules)
    searched = 0
    for column in roles.sequences:
        if _is_scan(column) and not draft.choices.identity:
            draft.compare(*[column] * _is_own(column))
            draft.assumed.append(
                f"The sequences in {quoted([column.name])} are variants of one sequence, so only "
                "exact copies count as overlap."
            )
            lengths = pc.unique(pc.utf8_length(column.cells.text()))
            if _is_own(column) and len(lengths) == 1 and lengths[0].as_py() <= MAX_POSITIONS:
                draft.duplicates["features"] = []
                additive = _linear("additive model of the letters", [{"one_hot": column.name}])
                draft.baselines["additive"] = additive
        elif (searched := searched + 1) > MAX_SEARCHES:
            roles.unused.append(column)
        else:
            _add_search(draft, [column], with_baselines=searched == 1 and _is_own(column))


def _add_search(draft: _Draft, columns: list[Column], with_baselines: bool = False) -> None:
    """Two columns hold the partners of a pair, and are searched as one set."""
    column, is_pair = columns[0], len(columns) > 1
    identity = draft.choices.identity or (RECEPTOR_IDENTITY if column.mentions(RECEPTOR) else None)
    alphabet = "dna" if is_dna(column) else "protein"
    used = identity or DEFAULT_IDENTITY[alphabet]
    name = draft.axis(
        "homologs" if draft.roles.pair else column.words,
        kind="homology",
        column=names(columns) if is_pair else column.name,
        identity=identity,
        label=f"{'sequence' if is_pair else column.name} cluster",
    )
    short = (
        not identity and alphabet == "protein" and column.looks_like(f".{{1,{MAX_SHORT}}}", 0.05)
    )
    draft.assumed.append(
        Message(
            f"The column{'s' * is_pair} {quoted(names(columns))} hold{'s' * (not is_pair)} "
            f"{'DNA or RNA, compared on both strands' if alphabet == 'dna' else 'proteins'}.",
            f"Sequences are similar if they align with at least {100 * used:g}% identity"
            f"{f', or {SHORT_IDENTITY:.0%} for short peptides' * short}.",
            advise("To change that, give `--identity`."),
        )
    )
    if not with_baselines:
        return
    letters = pc.utf8_length(column.cells.text()).to_numpy().astype(float)
    train, test = (letters[draft.sets.rows[role]].sum() for role in ("train", "test"))
    if train * test <= MAX_LETTER_PAIRS:
        label = "nearest training sequence"
        draft.baselines["nearest"] = {"kind": "nearest_neighbour", "by": name, "label": label}
    label = "base composition" if alphabet == "dna" else "amino acid composition"
    draft.duplicates["features"] = []
    draft.baselines["composition"] = _linear(label, [{"kmer": column.name, "k": 1}])


def _linear(label: str, features: list[Any]) -> dict[str, Any]:
    keys = {"kind": "estimator", "estimator": "linear", "tune": False}
    return keys | {"label": label, "features": features}


def _add_groups(draft: _Draft) -> None:
    roles = draft.roles
    for column in roles.individuals:
        draft.group(column)
    if gene := roles.gene:
        # With a few genes, as in mutational scans, new variants of known genes are the usual aim.
        # A comma in a protein's full name does not separate two names.
        is_prose = gene.looks_like(r".*[a-z] [A-Za-z].*", 0.2) or None
        draft.group(gene, gene.n_values >= MIN_CLUSTERS, exact=is_prose)
    if grouped := [*roles.individuals, *filter(None, [gene])]:
        draft.assumed.append(
            f"Rows with the same {quoted(names(grouped), 'or')} are related, and a value means "
            "the same in all sets."
        )
    if roles.site:
        draft.group(roles.site, clusters=False)
    shared = [column for column in roles.recurring if proportion_seen(draft.sets, column)]
    has_clusters = roles.locus or any("role" not in axis for axis in draft.axes.values())
    counted = [] if has_clusters else shared[:MAX_UNKNOWN_GROUPS]
    for column in counted:
        draft.group(column, clusters=False)
    if shared:
        draft.not_checked.append(
            Message(
                f"Values of {quoted(names(shared))} occur in both the training and the test set, "
                "and it is not known whether rows with the same value are related.",
                advise("If they are, declare the column under `axes`, with `role: dependence`."),
            )
        )
    if draft.axes and not (
        has_clusters
        or roles.identifiers
        or roles.variant
        or roles.mutant
        or roles.molecules
        or roles.sequences
    ):
        draft.not_checked.append(
            "No column was recognised as naming a patient, a gene or another group, so different "
            "rows from one source may be in both sets."
        )


def _add_place_and_time(draft: _Draft) -> None:
    roles = draft.roles
    if roles.locus:
        keys = dict(zip(("chromosome", "start", "end"), names(roles.locus), strict=False))
        start, *end = (column.numbers for column in roles.locus[1:])
        first_base = 1 if end and np.any(start == end[0]) else None
        # Another allele at a known position is a new variant.
        role = "stratum" if roles.variant else None
        draft.axis("locus", kind="region", **keys, first_base=first_base, role=role)
        draft.assumed.append(
            f"The columns {quoted(names(roles.locus))} are coordinates in one genome build, and "
            "rows that overlap on either strand are related."
        )
        if not roles.sequences and not roles.variant:
            draft.not_checked.append(
                "The files hold no sequences, so similar sequences at different loci, and loci "
                "that are near but do not overlap, may be in both sets."
            )
    if roles.mutant and not roles.locus:
        protein = roles.gene.name if roles.gene else None
        draft.axis(
            "residue", kind="position", column=roles.mutant.name, protein=protein, role="stratum"
        )
    if roles.date:
        draft.axis("date", kind="time", column=roles.date.name, label=roles.date.name)
        draft.assumed.append(f"The column {quoted([roles.date.name])} dates each row.")


def _add_predictors(draft: _Draft) -> list[dict[str, Any]]:
    """Returns the entries under `leakage` that read them."""
    roles = draft.roles
    predictors = [*roles.numbers, *roles.categories]
    for column in (column for column in roles.numbers if column.missing_codes):
        draft.data.setdefault("missing", {})[column.name] = codes = column.missing_codes
        n = count(sum(column.counts[code] for code in codes), "cell")
        draft.assumed.append(
            f"In the column {quoted([column.name])}, {quoted(codes, 'or')} is a missing value "
            f"({n})."
        )
    shift = [
        {"kind": "distribution_shift", **({"features": names(predictors)} if predictors else {})}
    ]
    # Further columns of such a table annotate the row's sequence or pair, and often repeat.
    if not predictors or roles.sequences or roles.molecules or roles.pair:
        return shift
    draft.assumed.append(
        f"The predictors are {count(len(predictors), 'column')}: {quoted(names(predictors))}."
    )
    draft.duplicates["features"] = names([*predictors, *roles.recurring])
    usable = [column for column in predictors if not column.mentions(vocabulary.FOLLOW_UP)]
    if later := [column for column in predictors if column not in usable]:
        draft.not_checked.append(
            f"No baseline used {quoted(names(later))}, which may record follow-up. Follow-up is "
            "not known when a prediction is made, and often reveals the outcome. The files do not "
            "show whether the authors' model used it."
        )
    if 0 < len(usable) <= MAX_PREDICTORS:
        draft.baselines["linear"] = _linear("linear model", names(usable))
    numeric = ("similar_rows", "synthetic_rows") if roles.numbers else ()
    return [*shift, *({"kind": kind, "features": names(roles.numbers)} for kind in numeric)]

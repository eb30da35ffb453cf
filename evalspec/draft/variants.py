"""The blocks of a spec for a VCF file or a download from ClinVar, whose columns are known."""

from collections.abc import Mapping, Sequence

import numpy as np

from evalspec.core.arrays import Mask
from evalspec.core.prose import count
from evalspec.data import clinvar, where
from evalspec.data.builds import build_at_top
from evalspec.data.cells import Cells
from evalspec.data.lists import holds_numbers
from evalspec.data.names import positions
from evalspec.data.preview import Preview
from evalspec.data.vcf import Vcf
from evalspec.draft.columns import Column, names
from evalspec.draft.models import MAX_SCORES, is_published, score_entries
from evalspec.draft.outcome import (
    LIKELY,
    OutcomeColumn,
    describe_outcome,
    outcome_lines,
    rank_outcomes,
    unknown_outcome_lines,
)
from evalspec.draft.study import named_outcome
from evalspec.draft.text import Value, block, comment, confirm, entries, entry, flow, quoted
from evalspec.inference.support import MIN_CLUSTERS
from evalspec.spec.data import Condition

_GENES = {
    "GENEINFO": "|",
    "GeneSymbol": ";",
    "Gene(s)": "|",
    "CSQ.SYMBOL": ";",
    "ANN.Gene_Name": ";",
}
_PLACEHOLDERS = ("POS", "PositionVCF", "VariationID")
_CONSEQUENCES = ("MC", "Molecular consequence", "CSQ.Consequence", "ANN.Annotation")


def holds_variants(sample: Preview) -> bool:
    if isinstance(sample.table, Vcf):
        return True
    return any(
        all(positions(name, sample.header) for name in variant)
        for variant in (clinvar.SUMMARY_VARIANT, clinvar.EXPORT_VARIANT)
    )


def variant_blocks(
    sample: Preview, wanted: str | None, file_keys: Mapping[str, Value]
) -> list[list[str]]:
    vcf = sample.table if isinstance(sample.table, Vcf) else None
    every = [Column(Cells(sample, at, values)) for at, values in enumerate(sample.columns)]
    by_name = {column.name: column for column in every}
    fields = [c for c in every[vcf.width :] if c.name not in vcf.annotations] if vcf else every
    at = clinvar.column_like(clinvar.CLASSIFICATION, sample.header)
    ranked = rank_outcomes([c for c in fields if c.n_values > 1], is_scan=False)
    likely = [every[at]] if at is not None else [c for c in ranked if ranked[c] >= 2 * LIKELY]
    likely = [named_outcome(every, wanted, sample.name)] if wanted is not None else likely

    data = [*entries(file_keys), *_transcript_lines(vcf)]
    data += entry("id", ["CHROM", "POS", "REF", "ALT"] if vcf else _id_of(by_name))
    kept, outcome = np.ones(len(sample), np.bool_), None
    if likely:
        if all(map(clinvar.class_of, likely[0].counts)):
            lines, kept = _clinvar_lines(likely[0], by_name, sample)
            data += lines
        else:
            outcome = describe_outcome(likely[0])
            data += outcome_lines(outcome, likely[1:], is_guess=wanted is None)
    else:
        data += unknown_outcome_lines([column for column in ranked if ranked[column] > 0])
    scores = [c for c in fields if c not in likely[:1] and _is_score(c)][:MAX_SCORES]
    if not scores:
        build = build_at_top(vcf, [0, 1]) if vcf else None
        join: dict[str, Value] = {
            "path": f"AlphaMissense_hg{19 if build and build.name == 'GRCh37' else 38}.tsv.gz",
            "variant": ["CHROM", "POS", "REF", "ALT"],
            "columns": {"alphamissense": "am_pathogenicity"},
            "reduce": "max",
        }
        data += confirm("the file holds no scores. Join a file of the same genome build, such as:")
        data += ["# join:", *(f"#   {line}" for line in entries(join))]
    models = _model_lines(scores, outcome) if scores else _lines_without_scores(by_name)
    return [block("data", data), _gene_lines(by_name, kept, sample), models]


def _id_of(columns: Mapping[str, Column]) -> Value:
    return next((name for name in ("VariationID", "#AlleleID") if name in columns), [])


def _transcript_lines(vcf: Vcf | None) -> list[str]:
    annotations = vcf.annotations.values() if vcf else ()
    for transcript in ("mane", "canonical") if annotations else ():
        if all(annotation.mark(transcript) is not None for annotation in annotations):
            note = confirm("or `all`, with which each model's `reduce` combines the transcripts.")
            return note + entry("transcript", transcript)
    return []


def _clinvar_lines(
    outcome: Column, columns: Mapping[str, Column], sample: Preview
) -> tuple[list[str], Mask]:
    """Also the rows that they keep. A condition that would leave one class is only suggested."""
    found = outcome.cells.categories()
    classes = np.array([clinvar.class_of(value) or "" for value in found.values])[found.codes]
    kept = np.isin(classes, ["positive", "negative"])
    conditions: list[tuple[str, Cells, Value, str]] = []
    if (at := clinvar.assembly_column(sample.header)) is not None:
        assembly = columns[sample.header[at].strip()].cells
        if clinvar.one_assembly(assembly):
            note = "each variant is listed once for each assembly. Choose that of the scores."
            conditions.append((assembly.name, assembly, clinvar.DEFAULT_ASSEMBLY, note))
    if (at := clinvar.column_like(clinvar.REVIEW_STATUS, sample.header)) is not None:
        table = clinvar.DERIVED[clinvar.STARS][0](sample, clinvar.STARS, at, "")
        stars = Cells(table, len(sample.header), table.read([len(sample.header)])[0])
        note = "the review status, from 0 to 4 stars. With 2 or more, submitters agree."
        conditions.append((clinvar.STARS, stars, {"at_least": 1}, note))
    note = "different types of variant are easy to tell apart, so evaluate one type at a time."
    if name := next((name for name in _CONSEQUENCES if name in columns), None):
        conditions.append((name, columns[name].cells, {"contains": "missense"}, note))
    elif "Type" in columns:
        conditions.append(("Type", columns["Type"].cells, "single nucleotide variant", note))
    active, suggested = list[str](), list[str]()
    for name, cells, value, note in conditions:
        condition = Condition.model_validate(
            value if isinstance(value, dict) else {"one_of": value}
        )
        met = kept & where.meets(cells, condition)
        if len(set(classes[met])) == 2 or not sample.is_whole or name == clinvar.ASSEMBLY:
            active, kept = [*active, *confirm(note), *entry(name, value)], met
        else:
            suggested += comment(
                f"The condition {flow({name: value})} would leave fewer than two classes."
            )
    lines = comment("Pathogenic or likely pathogenic, against benign or likely benign.")
    lines += entry("outcome", {"column": outcome.name, "preset": "clinvar"})
    return [*lines, *block("where", active), *suggested], kept


def _gene_lines(columns: Mapping[str, Column], kept: Mask, sample: Preview) -> list[str]:
    if not (name := next((name for name in _GENES if name in columns), None)):
        return confirm(
            "variants are taken to be independent. If a column names their genes, add it under "
            "`axes`, as `gene: {column: COLUMN}`. Otherwise the confidence intervals will be too "
            "narrow."
        )
    genes = Column(columns[name].cells.take(np.flatnonzero(kept)))
    # Cells that list overlapping genes join them into one cluster.
    lists = [set(value.split(_GENES[name])) for value in genes.counts]
    n = sum(not any(other < own for other in lists) for own in lists) if len(lists) < 100 else 100
    if sample.is_whole and n < MIN_CLUSTERS:
        return confirm(
            f"the variants lie in only {count(n, 'gene')}, so they are taken to be independent, "
            "and the confidence intervals do not generalise to other genes."
        )
    note = comment("Confidence intervals will account for the clustering of variants in genes.")
    return block("axes", note + entry("gene", {"column": name, "separator": _GENES[name]}))


def _is_score(column: Column) -> bool:
    # SpliceAI's DP fields are distances.
    is_named = is_published(column) and not column.mentions("dp")
    return is_named and column.n_values > 2 and holds_numbers(column.cells)


def _lines_without_scores(columns: Mapping[str, Column]) -> list[str]:
    """The placeholder needs no split and adds no clusters, which would outlast it."""
    lines = [*confirm("with the join above, add:"), "# models:"]
    lines.append("#   alphamissense: {column: alphamissense}")
    if not (column := next((name for name in _PLACEHOLDERS if name in columns), None)):
        return lines
    note = confirm("this is no predictor, and only lets the draft run. Replace it with a score.")
    return lines + block("baselines", note + entry("placeholder", {"column": column}))


def _model_lines(scores: Sequence[Column], outcome: OutcomeColumn | None) -> list[str]:
    """With no `outcome`, the positive class is taken to be the harmful one."""
    written = score_entries(scores, outcome, [], of_variants=True)
    return confirm(
        f"do `higher` or `lower` scores of {quoted(names(scores))} mean a positive or greater "
        "outcome? Follow each predictor's documentation."
    ) + block("models", [line for score in scores for line in written[score]])

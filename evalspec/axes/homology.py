"""The homology axis: rows are related when their sequences align above a threshold."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from evalspec.axes.axis import BoundAxis, Similarity
from evalspec.axes.relation import Relation
from evalspec.core.errors import EvalspecError, Key, error
from evalspec.core.messages import Message, advise
from evalspec.core.prose import quote
from evalspec.core.threads import Executor
from evalspec.data.cells import Cells
from evalspec.data.dataset import Dataset
from evalspec.homology.definition import MAX_SHORT, SHORT_IDENTITY, Definition
from evalspec.homology.outside import homologs_in
from evalspec.homology.ready_made import Names, read_links
from evalspec.homology.search import related_pairs
from evalspec.homology.sequences import Sequences, distinct_values, from_cells, from_fasta
from evalspec.spec.axes import HomologyAxis

DEFAULT_IDENTITY = {"protein": 0.3, "dna": 0.8}


def homology_axis(
    axis: HomologyAxis, dataset: Dataset, folder: Path, key: Key, executor: Executor
) -> BoundAxis:
    cells, given, names_only = dataset.cells(axis.column_list[0]), None, False
    ids = dataset.cells(dataset.sources.data.id[0]) if len(dataset.sources.data.id) == 1 else None
    if axis.clusters or axis.pairs:
        given, named_by = _ready_made(axis, [cells, *filter(None, [ids])], dataset, folder, key)
        names_only = named_by is cells and not axis.fasta
    source = axis.clusters or axis.pairs
    meaning = f"{source.path} links their sequences" if source else "their sequences are homologs"
    if given and names_only:
        note = Message(
            "The supplied clusters or pairs could not be verified, because the sequences are not "
            "available.",
            advise("Supply them as `fasta`."),
        )
        return BoundAxis(meaning, given, note=note, homology=True)

    if axis.fasta:
        sequences = from_fasta(
            cells, axis.fasta, axis.alphabet, folder, (*key, "fasta"), dataset.provenance
        )
    else:
        sequences = from_cells(cells, axis.alphabet)
    if not sequences.texts:
        raise error("this column holds no sequences. Check its name.", (*key, "column"))
    labels = cells if axis.fasta else ids
    alphabet = sequences.alphabet
    identity = axis.identity or DEFAULT_IDENTITY[alphabet]
    definition = Definition(alphabet, identity, axis.coverage, axis.identity or SHORT_IDENTITY)
    similarity = _search(
        axis, definition, sequences, labels, key, executor, dataset.provenance.warnings
    )
    # Rows that name one protein are its variants, and no copies of each other.
    shared_names = axis.fasta and len(sequences.texts) < 0.95 * np.sum(sequences.of_rows >= 0)
    same = None if shared_names else similarity.relation.key_of_rows()
    return BoundAxis(
        meaning,
        given or similarity.relation,
        homology=True,
        similarity=similarity,
        identity=same,
        related_in=partial(
            homologs_in, sequences, definition, axis.engine, executor, folder, dataset.provenance
        ),
    )


def _ready_made(
    axis: HomologyAxis, candidates: list[Cells], dataset: Dataset, folder: Path, key: Key
) -> tuple[Relation, Cells]:
    """The file's names may be those of the axis's column, or the rows' ids."""
    file, key = axis.clusters or axis.pairs, (*key, "clusters" if axis.clusters else "pairs")
    assert file is not None
    for cells in candidates:
        names, codes = distinct_values(cells)
        links = read_links(file, Names(names), bool(axis.clusters), folder, key, dataset.provenance)
        if links is not None:
            return replace(Relation.of_codes(codes, names), links=links), cells
    example = distinct_values(candidates[-1])[0][:1]
    raise error(
        f"no name in {file.path} is in the data, whose names look like {quote(''.join(example))}. "
        "Use the same names in both, or set `data.id` to the column of names.",
        key,
    )


def _search(
    axis: HomologyAxis,
    definition: Definition,
    sequences: Sequences,
    labels: Cells | None,
    key: Key,
    executor: Executor,
    warnings: list[str],
) -> Similarity:
    texts, _, of_rows = sequences
    warnings += _too_short(str(axis.label or key[-1]), definition, texts)
    try:
        pairs = related_pairs(
            texts,
            definition,
            engine=axis.engine,
            executor=executor,
            progress=lambda done: executor.show(f"searching for homologs on axis {key[-1]}", done),
            skip_families=True,
        )
    except EvalspecError as found:
        raise EvalspecError(replace(problem, key=key) for problem in found.problems) from None
    codes, names = np.append(pairs.queries, -1)[of_rows], [""] * (int(pairs.queries.max()) + 1)
    row_names = labels.text().to_pylist() if labels else [f"{texts[t][:12]}…" for t in of_rows]
    for code, name in zip(codes.tolist(), row_names, strict=True):
        if code >= 0 and not names[code]:
            names[code] = name
    links = np.array([pairs.first, pairs.second], np.intp)
    relation = replace(
        Relation.of_codes(codes, names), links=links[:, pairs.related], unlisted=pairs.unlisted
    )
    described = definition.describe() + (pairs.unlisted.describe() if pairs.unlisted else "")
    by_key = dict(zip(pairs.queries.tolist(), texts, strict=True))
    return Similarity(
        relation, links, pairs.identity, definition.identity, described,
        [by_key[code] for code in range(len(names))], definition.alphabet == "dna",
    )  # fmt: skip


def _too_short(label: str, definition: Definition, texts: list[str]) -> Iterator[str]:
    """Where chance, and not the identity asked for, decides which sequences are related."""
    lengths = np.array([len(text) for text in texts if len(text) <= MAX_SHORT], np.intp)
    least = (lengths - definition.allowed_edits(lengths, lengths).clip(0)) / lengths
    asked = max(definition.identity, definition.short_identity)
    stricter = least - 1 / lengths >= asked - 1e-9
    if stricter.sum() > len(texts) / 2:
        yield (
            f"Most sequences of {label} are so short that unrelated ones reach {100 * asked:g}% "
            "identity by chance. They were considered related only at a higher identity, typically "
            f"{np.median(least[stricter]):.0%}."
        )

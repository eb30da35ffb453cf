"""Peptides and oligonucleotides, which are compared by edit distance."""

import numpy as np
import pandas as pd
import pytest

from evalspec.homology import peptides
from evalspec.homology.collect import Collector
from evalspec.homology.definition import Definition
from evalspec.homology.edits import batches, to_whole
from evalspec.homology.letters import normalise
from evalspec.homology.library import build_library
from evalspec.homology.search import related_pairs, search
from evalspec.homology.short import find_short
from evalspec.homology.verify import verify
from tests.axes.homology.sequences import mutate, other_strand, plain_edits, random_text
from tests.helpers import SHARED, needs_shared, one, run

NEIGHBOUR = {"nn": {"kind": "nearest_neighbour", "by": "family"}}


def evaluated(table, **keys):
    axes = {"family": {"kind": "homology", "column": "sequence", **keys}}
    return run(table, axes=axes, splits={"s": {"given": "side"}}, models=NEIGHBOUR)


def test_edit_distances_across_the_edges_of_words():
    random = np.random.default_rng(0)
    texts = [random_text(random, n, "dna") for n in (1, 5, 31, 32, 33, 64, 65, 100)]
    library, _ = build_library(texts, "protein")
    for patterns in batches("protein", library.strands):
        own = [library.texts[at] for at in patterns.which]
        expected = [[plain_edits(a, b, True) for a in own] for b in library.texts]
        assert to_whole(patterns, library.strands).tolist() == expected


def found_by(finder, library, definition):
    every, collector = np.arange(len(library)), Collector(len(library), definition.identity)
    finder(library, definition, every, every, 2, collector)
    shorter, longer, identity = collector.pairs()
    return pd.Series(identity).groupby([shorter, longer]).max().to_dict()


def every_edit_distance(pattern, texts, unknown):
    """`plain_edits` to the best stretch of each text, for many texts at once."""
    width = max(map(len, texts))
    letters, places = np.array([list(text.ljust(width)) for text in texts]), np.arange(width + 1)
    row = np.zeros((len(texts), width + 1), int)
    for letter in pattern:
        above, row = row, row + 1
        differs = (letters != letter) | (letter == unknown)
        row[:, 1:] = np.minimum(row[:, 1:], above[:, :-1] + differs)
        row = np.minimum.accumulate(row - places, axis=1) + places
    return row.min(axis=1)


@pytest.mark.parametrize("identity", [0.8, 0.5])
@pytest.mark.parametrize("alphabet", ["protein", "dna"])
def test_no_match_by_edit_distance_is_missed(alphabet, identity):
    random, unknown = np.random.default_rng(0), "N" if alphabet == "dna" else "X"
    ancestors = [random_text(random, n, alphabet) for n in range(5, 36)] + ["AC" * 9, "A" * 20]
    texts = [mutate(random, text, 0.15, alphabet) for text in ancestors * 7]
    texts += [text.replace("C", unknown, 1) for text in ancestors]
    library, _ = build_library(texts, alphabet)
    definition, expected = Definition(alphabet, identity, 0.5, identity), {}
    for number in np.flatnonzero(library.lengths <= 30):
        text = library.texts[number]
        others = np.setdiff1d(np.flatnonzero(library.lengths >= len(text)), number)
        later = [library.texts[other] for other in others]
        strands = (text, other_strand(text))[: library.n_strands]
        edits = np.min([every_edit_distance(strand, later, unknown) for strand in strands], axis=0)
        lengths = np.full(len(later), len(text)), library.lengths[others]
        for at in np.flatnonzero(edits <= definition.allowed_edits(*lengths)):
            pair = tuple(sorted((number, others[at])))
            expected[pair] = max(expected.get(pair, 0), (len(text) - edits[at]) / len(text))
    assert found_by(find_short, library, definition) == expected
    assert len(expected) > 150


@pytest.mark.parametrize("first", "AY")
def test_either_of_two_equally_long_peptides_may_lie_within_the_other(first):
    texts, definition = ["GILGAFVF", first + "GILGFVF"], Definition("protein", 0.8)
    assert list(related_pairs(texts, definition).identity) == [7 / 8]
    for query, target in (texts, texts[::-1]):
        assert list(search([query], [target], definition).identity) == [7 / 8]


def test_a_peptide_is_found_anywhere_in_a_long_protein():
    random = np.random.default_rng(0)
    peptide, flank = random_text(random, 30), random_text(random, 600)
    stretched = "W".join(peptide[at : at + 5] for at in range(0, 30, 5))
    texts = [peptide] + [flank[:at] + stretched + flank[at:] for at in range(601)]
    found = found_by(find_short, build_library(texts, "protein")[0], Definition("protein", 0.8))
    assert found == {(0, number): 25 / 30 for number in range(1, 602)}


def test_no_alignment_of_two_peptides_is_missed(monkeypatch):
    monkeypatch.setattr(peptides, "TEXTS_AT_ONCE", 200)
    random, definition = np.random.default_rng(0), Definition("protein", 0.3)
    ancestors = ["CASS" + random_text(random, n) + "YEQYF" for n in range(14)]
    ancestors += ["WCWHWCWYWW", "WCWHWXBZWCWYWCPW", "W" * 20]
    texts = [mutate(random, text, 0.15)[random.integers(3) :][:22] for text in ancestors * 40]
    library, _ = build_library(texts, "protein")
    expected = verify(library, definition, *np.triu_indices(len(library), 1))
    found = found_by(peptides.find_peptides, library, definition)
    assert found == {(a, b): identity for a, b, identity in zip(*expected, strict=True)}
    assert len(found) > 1000


@pytest.mark.parametrize(
    ("other", "identity"),
    [
        ("GILGFVFTLKA", 10 / 11),
        ("GILGFVTLKE", 9 / 10),
        ("AILGFVFTLKA", 9 / 11),
        ("MSLLTEVETYVLSIIPSGPLKAEIAQRLEDVFAGKNTDLEVLMEWLKTRPILSPLTKGILGFVFTLKE", 1),
        ("AILGFAFTLKA", None),
    ],
)
def test_a_peptide_is_related_by_its_identity_alone(other, identity):
    pairs = related_pairs(["GILGFVFTLKE", other], Definition("protein", 0.8))
    assert list(pairs.identity[pairs.related]) == ([identity] if identity else [])


@pytest.mark.parametrize(
    ("alphabet", "length", "identity"),
    [("protein", 5, 0.8), ("protein", 9, 0.3), ("dna", 20, 0.8), ("dna", 45, 0.8)],
)
def test_random_sequences_seldom_match_a_training_set(alphabet, length, identity):
    random = np.random.default_rng(0)
    texts = [random_text(random, length, alphabet) for _ in range(1200)]
    pairs = search(texts[:200], texts[200:], Definition(alphabet, identity, 0.5, identity))
    assert len(set(pairs.first[pairs.related])) <= 4


def test_a_guide_with_two_mismatches_is_found_on_the_other_strand():
    guides = ["GACGTTACCGGATTCAGCTA", other_strand("GACGTAACCGGATTGAGCTA")]
    assert list(related_pairs(guides, Definition("dna", 0.8)).identity) == [0.9]


def test_the_nearest_neighbour_is_the_true_one_however_distant():
    random = np.random.default_rng(0)
    texts = [random_text(random, random.integers(8, 45)) for _ in range(90)]
    y = random.normal(size=90)
    similarity = np.array(
        [[-plain_edits(a, b, True) / max(len(a), len(b)) for b in texts[:60]] for a in texts[60:]]
    )
    y[60:] = [y[:60][own == own.max()].mean() for own in similarity]
    table = pd.DataFrame({"sequence": texts, "label": y, "side": ["train"] * 60 + ["test"] * 30})
    found = run(
        table,
        {"outcome": {"column": "label", "kind": "continuous"}},
        axes={"family": {"kind": "homology", "column": "sequence"}},
        splits={"s": {"given": "side"}},
        models=NEIGHBOUR,
        metrics=["rmse"],
    ).estimates
    assert found.value[0] == pytest.approx(0, abs=1e-12)


def test_dna_with_many_ambiguity_codes_is_dna():
    assert normalise(["ACMKCTTTTGCAMCCGTYGYTACGCGGCTACCRCGKACTT"])[1] == "dna"
    assert normalise(["KWKWRRHVAMSD", "RRWWRHKCAT"])[1] == "protein"


@needs_shared
def test_antimicrobial_peptides():
    rows = [
        (line, int(kind == "AMP"), "test" if part == "te" else "train")
        for kind in ("AMP", "DECOY")
        for part in ("tr", "eval", "te")
        for line in (SHARED / f"data/audits/amp_scanner/{kind}.{part}.fa").read_text().split()[1::2]
    ]
    results = evaluated(pd.DataFrame(rows, columns=["sequence", "label", "side"]), identity=0.8)
    # 140 by Levenshtein similarity, and fragments of longer peptides besides.
    assert 140 <= one(results.findings, check="related_rows").n <= 180
    assert results.estimates.query("metric == 'auroc'").value.iloc[0] == pytest.approx(
        0.81, abs=0.02
    )

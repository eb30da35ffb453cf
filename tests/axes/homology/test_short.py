"""Peptides and oligonucleotides, which are compared by edit distance."""

import numpy as np
import pandas as pd
import pytest

from evalspec.homology.definition import Definition
from evalspec.homology.edits import batches, to_part, to_whole
from evalspec.homology.letters import normalise
from evalspec.homology.library import build_library
from evalspec.homology.search import related_pairs, search
from tests.axes.homology.sequences import other_strand, plain_edits, random_text
from tests.helpers import SHARED, needs_shared, one, run

NEIGHBOUR = {"nn": {"kind": "nearest_neighbour", "by": "family"}}


def evaluated(table, **keys):
    axes = {"family": {"kind": "homology", "column": "sequence", **keys}}
    return run(table, axes=axes, splits={"s": {"given": "side"}}, models=NEIGHBOUR)


@pytest.mark.parametrize("whole", [True, False])
def test_edit_distances_across_the_edges_of_words(whole):
    random = np.random.default_rng(0)
    texts = [random_text(random, n, "dna") for n in (1, 5, 31, 32, 33, 64, 65, 100)]
    chosen = np.arange(8 if whole else 4)
    library, _ = build_library(texts, "protein")
    for patterns in batches("protein", library.strands.take(chosen)):
        own = [library.texts[at] for at in patterns.which]
        expected = [[plain_edits(a, b, whole) for a in own] for b in library.texts]
        assert (to_whole if whole else to_part)(patterns, library.strands).tolist() == expected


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

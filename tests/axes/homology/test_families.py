"""Skipping the pairs within large families changes no answer."""

import numpy as np
import pandas as pd
import pytest

from evalspec.axes.axis import Similarity
from evalspec.axes.relation import Relation, components
from evalspec.core.threads import Executor
from evalspec.homology import builtin, collect, families, sensitivity, verify, within
from evalspec.homology.definition import Definition
from evalspec.homology.search import related_pairs, search
from tests.axes.homology.sequences import by_number, mutate, other_strand, random_text
from tests.helpers import one, run

PROTEIN, DNA = Definition("protein", 0.3), Definition("dna", 0.8)


@pytest.fixture
def small_families(monkeypatch, seeded):
    monkeypatch.setattr(families, "MIN_FAMILY", 15)
    monkeypatch.setattr(families, "SEQUENCES_PER_PROBE", 8)
    monkeypatch.setattr(families, "SAMPLED_MEMBERS", 5)


def simulated(alphabet):
    """Close and loose families, variants of a gene and of its relatives, and other sequences."""
    random = np.random.default_rng(0)
    far = 0.7 if alphabet == "protein" else 0.25

    def family(ancestor, rate, size=40):
        return [mutate(random, ancestor, rate, alphabet) for _ in range(size)]

    first, second, gene = (random_text(random, n, alphabet) for n in (100, 150, 140))
    texts = [*family(first, far / 5), *family(second, far / 2), *family(gene, 0.015)]
    for relative in family(gene, far, 2):
        texts += family(relative, 0.015)
    texts += [*family(gene, far, 5), gene[20:90], first[:25]]
    texts += [random_text(random, 90, alphabet) for _ in range(30)]
    return [other_strand(t) if alphabet == "dna" and random.integers(2) else t for t in texts]


def peptides():
    random = np.random.default_rng(0)
    return [f"CASS{random_text(random, random.integers(3, 8), 'dna')}EQYF" for _ in range(400)]


def similarity_of(pairs):
    links = np.array([pairs.first, pairs.second], np.intp)
    size = pairs.queries.max() + 1
    numbers = np.arange(size)
    relation = Relation(
        size, numbers, numbers, [""] * size, links[:, pairs.related], unlisted=pairs.unlisted
    )
    return Similarity(relation, links, pairs.identity, 0, "")


def assert_same_answers(found, expected, threshold, exact=True):
    assert found.unlisted
    assert not expected.unlisted
    assert len(found.first) < 0.7 * len(expected.first)
    ours, theirs = similarity_of(found), similarity_of(expected)
    size, random = theirs.relation.n_rows, np.random.default_rng(1)
    groups = components(size, *theirs.relation.links)
    assert list(components(size, *ours.relation.links)) == list(groups)
    for training in (random.random(size) < 0.8, random.random(size) < 0.1, groups % 2 == 0):
        assert list(ours.relation.touching(training)) == list(theirs.relation.touching(training))
        links, best = theirs.nearest(~training, training)
        nearest, close = ours.nearest(~training, training)[1], best >= threshold
        if exact:
            assert list(nearest[close]) == list(best[close])
            tied, _ = ours.nearest(~training & close, training, ties=True)
            assert tied.tolist() == links[:, close[links[0]]].tolist()
        assert nearest[best > 0] == pytest.approx(best[best > 0], abs=0.05)


@pytest.mark.parametrize(
    "definition", [PROTEIN, Definition("protein", 0.78), Definition("protein", 0.98), DNA]
)
def test_components_leaks_and_neighbours_are_those_of_every_pair(
    definition, small_families, monkeypatch
):
    texts = simulated(definition.alphabet)
    found = related_pairs(texts, definition, skip_families=True)
    again = related_pairs(texts[::-1], definition, skip_families=True, executor=Executor(3))
    assert by_number(again) == by_number(found)
    monkeypatch.setattr(builtin, "EXHAUSTIVE_CELLS", np.inf)
    assert_same_answers(found, related_pairs(texts, definition), definition.identity)


@pytest.mark.parametrize(("definition", "length", "rate"), [(PROTEIN, 120, 0.2), (DNA, 220, 0.06)])
def test_two_families_are_joined_by_a_part_that_one_member_of_each_has(
    definition, length, rate, small_families
):
    random, alphabet = np.random.default_rng(0), definition.alphabet
    *genes, part = (random_text(random, length, alphabet) for _ in range(3))
    texts = [mutate(random, gene, rate, alphabet) for gene in genes * 42]
    texts[:2] = [text + mutate(random, part + part[::-1], rate, alphabet) for text in texts[:2]]
    pairs = related_pairs(texts, definition, skip_families=True)
    assert tuple(sorted(pairs.queries[:2])) in by_number(pairs, related_only=True)


def two_genes(definition, seed, edits, rates):
    """200 variants of each of two genes whose identity is near the threshold."""
    random, alphabet, texts = np.random.default_rng(seed), definition.alphabet, []

    def add_variants(gene):
        for _ in range(200):
            letters = list(gene)
            for at in random.choice(len(gene), random.integers(1, edits + 1), replace=False):
                letters[at] = random_text(random, 1, alphabet)
            texts.append("".join(letters))

    add_variants(gene := random_text(random, 150, alphabet))
    add_variants(mutate(random, gene, random.uniform(*rates), alphabet))
    return texts


@pytest.mark.parametrize(
    ("definition", "seed", "edits", "rates"),
    [(PROTEIN, 5, 6, (0.76, 0.82)), (PROTEIN, 6, 1, (0.76, 0.82)), (DNA, 38, 6, (0.28, 0.34))],
)
def test_two_genes_near_the_threshold_are_joined_by_their_variants(
    definition, seed, edits, rates, seeded
):
    pairs = related_pairs(two_genes(definition, seed, edits, rates), definition, skip_families=True)
    ours, theirs = np.unique(pairs.queries[:200]), np.unique(pairs.queries[200:])
    found, every = similarity_of(pairs), (ours.repeat(len(theirs)), np.tile(theirs, len(ours)))
    identity = verify.identities(pairs.unlisted.library, definition, *every)
    leaked = (identity.reshape(len(ours), -1) >= definition.identity).any(axis=0)
    training = np.isin(np.arange(found.relation.n_rows), ours)
    assert leaked.any()
    assert not found.relation.group_of_rows().any()
    assert list(found.relation.touching(training)[theirs]) == list(leaked)
    nearest = found.nearest(~training, training)[1][theirs]
    assert list(nearest >= definition.identity) == list(leaked)


def test_a_small_protein_is_related_to_the_one_variant_that_displays_it(seeded):
    random = np.random.default_rng(0)
    scaffold = random_text(random, 100), random_text(random, 100)
    inserts = [random_text(random, 20) for _ in range(220)]
    texts = [insert.join(scaffold) for insert in inserts]
    texts += [random_text(random, 12) + insert + random_text(random, 8) for insert in inserts[:20]]
    pairs = related_pairs(texts, PROTEIN, skip_families=True)
    assert pairs.unlisted
    assert not similarity_of(pairs).relation.group_of_rows().any()


def test_a_shortlist_of_dna_misses_no_leak_and_is_declared(small_families, monkeypatch):
    monkeypatch.setattr(within, "MAX_ALIGNED_DNA", 10)
    monkeypatch.setattr(within, "SHORTLIST", 12)
    texts = simulated("dna")
    found = related_pairs(texts, DNA, skip_families=True)
    assert_same_answers(found, related_pairs(texts, DNA), 0.8, exact=False)
    assert "lower bound" in found.unlisted.describe()


@pytest.mark.parametrize("texts", [peptides(), simulated("protein")], ids=["peptides", "proteins"])
def test_pairs_beyond_the_room_for_them_change_no_answer(texts, monkeypatch, seeded):
    expected, crossing = related_pairs(texts, PROTEIN), search(texts[::2], texts[1::2], PROTEIN)
    monkeypatch.setattr(collect, "MAX_PAIRS", 100)
    assert_same_answers(related_pairs(texts, PROTEIN), expected, 0)
    thinned = search(texts[::2], texts[1::2], PROTEIN)
    assert thinned.unlisted
    best = [pd.Series(p.identity).groupby(p.first).max().to_dict() for p in (thinned, crossing)]
    assert best[0] == best[1]


@pytest.mark.parametrize("definition", [PROTEIN, DNA])
def test_the_tiers_of_a_large_search_find_the_related_pairs(definition, monkeypatch, request):
    random, alphabet = np.random.default_rng(0), definition.alphabet
    rate = 0.25 if alphabet == "protein" else 0.08
    ancestors = [random_text(random, int(n), alphabet) for n in np.geomspace(15, 450, 30)]
    texts = [mutate(random, text, rate, alphabet) for text in ancestors * 6]
    expected = by_number(related_pairs(texts, definition), related_only=True)
    request.getfixturevalue("seeded")
    monkeypatch.setattr(sensitivity, "LARGE", 0)
    assert len(by_number(related_pairs(texts, definition), True)) >= 0.99 * len(expected) > 250


def test_variants_of_one_gene_need_few_alignments(monkeypatch, tmp_path):
    random, aligned, align = np.random.default_rng(0), [], verify.align
    gene = random_text(random, 120)
    texts = [
        gene[:at] + letter + gene[at + 1 :] for at in range(10, 110) for letter in "ACDEFGHIKL"
    ]
    monkeypatch.setattr(
        verify, "align", lambda *a: (aligned.append(len(a[1].starts)), align(*a))[1]
    )
    table = pd.DataFrame({"sequence": texts, "label": np.arange(1000) % 2, "good": range(1000)})
    axes = {"family": {"kind": "homology", "column": "sequence"}}
    results = run(table, axes=axes, splits={"s": {"folds": 5}})
    assert one(results.findings, check="related_rows", axis="family").n == 1000
    assert results.records.tasks[0].splits[0].nearest["family"].histogram[-1] == 1000
    assert sum(aligned) < 20 * len(texts)

    aligned.clear()
    (tmp_path / "seen.fa").write_text("".join(f">s{i}\n{t}W\n" for i, t in enumerate(texts)))
    models = {"good": {"column": "good", "trained_on": str(tmp_path / "seen.fa")}}
    results = run(table, axes=axes, models=models)
    assert one(results.findings, check="training_overlap").n == 1000
    assert sum(aligned) < 100 * len(texts)


def test_a_bridge_is_cut_even_if_families_were_found_through_it(small_families):
    random = np.random.default_rng(2)
    genes = [random_text(random, 80) for _ in range(3)]
    texts = [*(mutate(random, gene, 0.1) for gene in genes * 30), "".join(genes)]
    table = pd.DataFrame({"sequence": texts, "label": np.arange(91) % 2, "good": range(91)})
    axes = {"family": {"kind": "homology", "column": "sequence"}}
    results = run(table, axes=axes, splits={"s": {"by": "family", "folds": 3}})
    assert [fold.n_test for fold in results.records.tasks[0].splits[0].folds] == [30, 30, 30]
    assert one(results.findings, check="related_rows", axis="family").n == 0

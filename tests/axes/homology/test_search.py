import math
from itertools import combinations

import numpy as np
import pytest

from evalspec.core.threads import Executor
from evalspec.homology import builtin, sensitivity
from evalspec.homology.definition import Definition
from evalspec.homology.letters import BadSequence
from evalspec.homology.library import build_library
from evalspec.homology.search import related_pairs, search
from evalspec.homology.verify import verify
from tests.axes.homology.sequences import (
    by_number,
    families,
    mutate,
    other_strand,
    plain_identity,
    random_text,
)

PROTEIN, DNA = Definition("protein", 0.3), Definition("dna", 0.8, 0.5)
both_alphabets = pytest.mark.parametrize("definition", [PROTEIN, DNA], ids=["protein", "dna"])


def mixed(definition):
    """Sequences in every tier of sensitivity."""
    return families(1, definition.alphabet, 24, (20, 300), (0.02, 0.25))


@pytest.fixture
def small_tiles(monkeypatch, seeded):
    def shrink():
        monkeypatch.setattr(builtin, "TARGET_BLOCK", (6000, 40))
        monkeypatch.setattr(builtin, "SEEDED_CHUNK", (2000, 7))
        monkeypatch.setattr(builtin, "EXHAUSTIVE_CHUNK", (500, 3))

    return shrink


@pytest.fixture
def aligned(monkeypatch):
    """The number of pairs in each batch that is aligned in full."""
    batches, verify = [], builtin.verify

    def counting(library, definition, strands, longer):
        batches.append(len(strands))
        return verify(library, definition, strands, longer)

    monkeypatch.setattr(builtin, "verify", counting)
    return batches


@pytest.mark.parametrize(
    ("definition", "lengths", "rates"),
    [
        (Definition("protein", 0.45), (35, 50), (0.05, 0.4)),
        (Definition("dna", 0.9), (20, 30), (0.0, 0.25)),
    ],
)
def test_a_small_search_is_the_definition(definition, lengths, rates):
    texts = families(0, definition.alphabet, 4, lengths, rates, size=6)
    pairs = related_pairs(texts, definition)
    expected = {
        tuple(sorted(pairs.queries[[a, b]])): identity
        for a, b in combinations(range(len(texts)), 2)
        if (identity := plain_identity(texts[a], texts[b], definition)) is not None
    }
    assert pairs.exhaustive
    assert by_number(pairs) == expected
    assert list(pairs.related) == [expected[key] >= definition.identity for key in sorted(expected)]
    assert 0 < pairs.related.sum() < len(expected)


@pytest.mark.parametrize(
    ("definition", "lengths", "rates"),
    [
        (PROTEIN, (14, 30), (0.0, 0.1)),
        (PROTEIN, (40, 70), (0.1, 0.4)),
        (PROTEIN, (120, 250), (0.1, 0.4)),
        (DNA, (14, 60), (0.0, 0.2)),
        (DNA, (60, 250), (0.0, 0.2)),
    ],
)
def test_seeds_find_what_aligning_every_pair_finds(definition, lengths, rates, monkeypatch):
    texts = families(2, definition.alphabet, 40, lengths, rates, size=5)
    monkeypatch.setattr(builtin, "EXHAUSTIVE_CELLS", np.inf)
    everything = related_pairs(texts, definition)
    monkeypatch.setattr(builtin, "EXHAUSTIVE_CELLS", -1)
    found = related_pairs(texts, definition)
    assert everything.exhaustive
    assert not found.exhaustive
    assert by_number(found).items() <= by_number(everything).items()
    assert found.related.sum() >= 0.99 * everything.related.sum() > 100


@both_alphabets
def test_order_threads_tiles_and_strand_change_nothing(definition, small_tiles):
    texts = mixed(definition)
    expected = related_pairs(texts, definition)
    order = np.random.default_rng(0).permutation(len(texts))
    flip = other_strand if definition is DNA else str
    small_tiles()
    shares = []
    found = related_pairs(
        [flip(texts[at]) for at in order], definition, executor=Executor(3), progress=shares.append
    )
    assert list(by_number(found).items()) == list(by_number(expected).items())
    assert list(found.queries) == list(expected.queries[order])
    assert len(shares) > 10
    assert shares == sorted(shares)
    assert shares[-2:] == [1, 1]


@both_alphabets
def test_two_overlapping_sets_give_the_pairs_that_cross(definition, small_tiles):
    texts = mixed(definition)
    within = related_pairs(texts, definition)
    small_tiles()
    across = search(texts[::2] + texts[1:20:2], texts[1::2], definition)
    known = {(a, a): 1.0 for a in within.queries} | by_number(within)
    known |= {(b, a): identity for (a, b), identity in known.items()}
    assert list(across.targets) == list(within.queries[1::2])
    assert by_number(across) == {
        (a, b): identity
        for (a, b), identity in known.items()
        if a in across.queries and b in across.targets
    }


def test_copies_share_a_number_and_are_aligned_once(aligned):
    text = random_text(np.random.default_rng(0), 100, "dna")
    pairs = related_pairs([text, other_strand(text).lower()] * 500 + [text[:90]], DNA)
    assert list(pairs.queries) == [1] * 1000 + [0]
    assert by_number(pairs) == {(0, 1): 1.0}
    assert sum(aligned) == 2


def test_an_identical_peptide_is_related_though_too_short_to_be_significant():
    pairs = search(["MKV", "MKVL"], ["mkv*", "AMKVL"], PROTEIN)
    assert by_number(pairs, related_only=True) == {(pairs.queries[0], pairs.targets[0]): 1.0}


@pytest.mark.parametrize(("definition", "letter"), [(PROTEIN, "B"), (PROTEIN, "X"), (DNA, "N")])
def test_ambiguous_letters_are_neither_identities_nor_seeds(definition, letter, request, aligned):
    texts = [letter * 300, letter * 301]
    assert not related_pairs(texts, definition).related.any()
    request.getfixturevalue("seeded")
    aligned.clear()
    related_pairs(texts, definition)
    assert sum(aligned) == 0


@both_alphabets
@pytest.mark.parametrize(
    ("queries", "targets"), [([], []), (["ACGT"], []), ([], ["A"]), (["A"], ["C"])]
)
def test_next_to_nothing_gives_no_pairs(definition, queries, targets, seeded):
    assert len(related_pairs(queries + targets, definition).first) == 0
    assert len(search(queries, targets, definition).first) == 0


def test_a_titin_finds_its_variant_and_its_fragment(seeded):
    random = np.random.default_rng(0)
    domain = random_text(random, 100)
    titin = "".join(mutate(random, domain, 0.6) for _ in range(355))[:35_000]
    variant = "".join("X" if at % 10 == 5 else letter for at, letter in enumerate(titin)) + "A"
    found = by_number(related_pairs([titin, variant, titin[34_000:34_200]], PROTEIN))
    assert found == {(0, 1): 1.0, (0, 2): 0.9, (1, 2): 0.9}


@pytest.mark.parametrize(("definition", "run"), [(PROTEIN, "Q" * 40), (DNA, "CA" * 25)])
def test_a_shared_run_does_not_make_every_pair_a_candidate(definition, run, seeded, aligned):
    random = np.random.default_rng(0)
    alphabet = definition.alphabet
    texts = [
        mutate(random, run, 0.1, alphabet).join(random_text(random, 250, alphabet) for _ in "lr")
        for _ in range(200)
    ]
    assert not related_pairs(texts, definition).related.any()
    assert sum(aligned) < 0.05 * math.comb(len(texts), 2)


@pytest.mark.parametrize(("definition", "unit"), [(PROTEIN, "Q"), (PROTEIN, "GPP"), (DNA, "CA")])
def test_a_sequence_that_is_mostly_a_run_is_still_found(definition, unit, seeded):
    flank = random_text(np.random.default_rng(0), 2000, definition.alphabet)
    pairs = related_pairs([unit * 60, flank + unit * 60, unit * 5000], definition)
    assert {(0, 1), (0, 2)} <= set(by_number(pairs, related_only=True))


def test_a_run_that_lifts_weak_homologs_to_the_threshold_is_not_hidden(seeded, monkeypatch):
    random = np.random.default_rng(0)
    texts = [random_text(random, 180) for _ in range(40)]
    texts = ["Q" * 20 + text for text in texts + [mutate(random, text, 0.75) for text in texts]]
    library, _ = build_library(texts, "protein")
    exact = verify(library, PROTEIN, *np.triu_indices(len(library), 1))
    expected = set(zip(*exact.take(exact.identity >= 0.3)[:2], strict=True))
    monkeypatch.setattr(sensitivity, "LARGE", 0)
    assert set(by_number(related_pairs(texts, PROTEIN), related_only=True)) == expected
    assert len(expected) > 15


def test_a_bad_target_is_counted_after_the_queries():
    with pytest.raises(BadSequence) as caught:
        search(["MKV", "MKL"], ["MKI", "M-K"], PROTEIN)
    assert caught.value.index == 3

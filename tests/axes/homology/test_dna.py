"""The quicker search of DNA, on pairs that only just meet the definition."""

import numpy as np
import pytest

from evalspec.homology import builtin
from evalspec.homology.definition import Definition
from evalspec.homology.library import build_library
from evalspec.homology.search import related_pairs
from evalspec.homology.verify import identities
from tests.axes.homology.sequences import by_number, mutate, other_strand, random_text

DNA = Definition("dna", 0.8, 0.5)


def embedded(random, text, length):
    flanks = random_text(random, length - len(text), "dna")
    at = random.integers(len(flanks) + 1)
    return flanks[:at] + text + flanks[at:]


@pytest.mark.parametrize("length", [104, 150, 200, 520, 1000])
def test_pairs_at_both_thresholds_are_found(length, seeded):
    random, texts = np.random.default_rng(0), []
    for number in range(150):
        shared = random_text(random, int(0.56 * length), "dna")
        # One pair in three has a long gap in place of many mismatches.
        cut = slice(length // 5, length // 5 + length // 25)
        copy = shared if number % 3 else shared[: cut.start] + shared[cut.stop :]
        copy = mutate(random, copy, 0.19 if number % 3 else 0.1, "dna")
        copy = other_strand(copy) if number % 2 else copy
        texts += [embedded(random, shared, length), embedded(random, copy, length)]
    library, numbers = build_library(texts, "dna")
    ends = np.sort(numbers.reshape(-1, 2)).T
    exact = zip(*ends, identities(library, DNA, *ends), strict=True)
    expected = {(a, b): identity for a, b, identity in exact if identity >= 0.8}
    assert by_number(related_pairs(texts, DNA), related_only=True) == expected
    assert len(expected) > 100


def test_a_shared_repeat_is_aligned_only_where_it_could_give_the_coverage(seeded, monkeypatch):
    random, aligned, verify = np.random.default_rng(0), [], builtin.verify
    repeat = random_text(random, 300, "dna")
    copies = [mutate(random, repeat, 0.08, "dna") for _ in range(41)]
    texts = [embedded(random, copy, 1000) for copy in copies[1:]]

    def counting(library, definition, strands, longer):
        aligned.extend(strands)
        return verify(library, definition, strands, longer)

    monkeypatch.setattr(builtin, "verify", counting)
    pairs = related_pairs([*texts, embedded(random, copies[0], 500)], DNA)
    assert set(by_number(pairs, related_only=True)) == {(0, other) for other in range(1, 41)}
    assert len(aligned) < 50


@pytest.mark.parametrize("middle", ["N" * 60, "CA" * 70, "A" * 100])
def test_a_run_within_or_at_the_end_of_a_match_counts_towards_its_coverage(middle, seeded):
    random = np.random.default_rng(0)
    left, right = (random_text(random, (510 - len(middle)) // 2, "dna") for _ in "lr")
    for shared in (left + middle + right, left + right + middle)[: 1 + ("N" not in middle)]:
        texts = [embedded(random, shared, 1000) for _ in "ab"]
        assert list(related_pairs(texts, DNA).related) == [True]


def assert_all_found(pairs, definition, least):
    texts = [text for pair in pairs for text in pair]
    library, numbers = build_library(texts, "dna")
    ends = np.sort(numbers.reshape(-1, 2)).T
    related = ends[:, identities(library, definition, *ends) >= definition.identity]
    found = by_number(related_pairs(texts, definition), related_only=True)
    assert set(zip(*related, strict=True)) <= set(found)
    assert related.shape[1] >= least


@pytest.mark.parametrize("length", [600, 2100])
def test_evenly_spaced_substitutions_do_not_hide_a_pair(length, seeded):
    random, pairs = np.random.default_rng(0), []
    for period in (6, 8, 12, 16):
        for first in range(period):
            text = random_text(random, length, "dna")
            copy = list(text)
            copy[first::period] = map(other_strand, text[first::period])
            pairs.append((text, "".join(copy)))
    assert_all_found(pairs, DNA, len(pairs))


def test_a_close_match_can_carry_a_long_weak_end(seeded):
    random, pairs = np.random.default_rng(0), []
    for _ in range(30):
        text = random_text(random, 600, "dna")
        # No window of the second half is without a gap.
        end = "".join(text[at : at + 6] for at in range(300, 600, 7))
        pairs.append((text, text[:300] + end))
    assert_all_found(pairs, Definition("dna", 0.8, 0.9), 25)


def test_a_hidden_repeat_counts_towards_a_short_match(seeded):
    random, pairs = np.random.default_rng(0), []
    for _ in range(30):
        shared = "CA" * 10 + random_text(random, 14, "dna") + "T" * 20
        pairs.append([embedded(random, shared, 500) for _ in "ab"])
    assert_all_found(pairs, Definition("dna", 0.8, 0.1), 30)

"""The bounds on identity within a family never pass over a sequence's nearest relative."""

import numpy as np
import pytest

from evalspec.homology.definition import Definition
from evalspec.homology.library import build_library
from evalspec.homology.verify import identities
from evalspec.homology.within import Family
from evalspec.homology.word_index import close_members, index_words
from tests.axes.homology.sequences import random_text

PROTEIN = Definition("protein", 0.3)


def variants(seed, letters, most_edits, size):
    """Edits of every kind crowd together, beside runs and repeats, and some are inherited."""
    random = np.random.default_rng(seed)
    texts = [random_text(random, 60) + "QQQQQQGSGSGSGS" + random_text(random, 66)]
    while len(texts) < size:
        text = texts[random.integers(min(len(texts), 8))]
        for at in random.choice([*range(140), *range(55, 80), 0, 1], random.integers(most_edits)):
            new = "".join(random.choice(list(letters), random.choice([0, 1, 1, 1, 1, 2])))
            text = text[:at] + new + text[at + (random.random() < 0.9) :]
        texts.append(text[: 90 if random.random() < 0.03 else None])
    return build_library(texts, "protein")[0]


def common_letters(one, other):
    row, facing = np.zeros(len(other) + 1, int), np.array(list(other))
    for letter in one:
        row[1:] = np.maximum.accumulate(np.maximum(row[1:], row[:-1] + (facing == letter)))
    return row[-1]


def test_the_longest_common_subsequence_is_that_of_the_textbook():
    library = variants(0, "QGSWX", 30, 20)
    every = np.arange(len(library))
    plain = np.array([[common_letters(a, b) for b in library.texts] for a in library.texts])
    bounds = Family(library, PROTEIN, every, 2)._all_bounds(every, every)
    assert (bounds == plain / np.minimum.outer(library.lengths, library.lengths)).all()


@pytest.mark.parametrize("letters", ["QGS", "ACDEFGHIKLMNPQRSTVWYX"])
@pytest.mark.parametrize("least", [0.96, 0.975, 0.99, 1.0])
def test_the_index_lists_every_pair_with_enough_common_letters(letters, least):
    library = variants(1, letters, 7, 1200)
    index = index_words(library, np.arange(len(library)))
    every = np.arange(len(library))
    bounds = Family(library, PROTEIN, every, 1)._all_bounds(index.members, index.members)
    is_target = every % 10 == 0
    found, given_up = close_members(index, every, is_target, np.full(len(every), least), False)
    listed = np.zeros(bounds.shape, bool)
    listed[*found.reshape(-1, 3).T[:2]] = True
    assert given_up.mean() < 0.5
    assert (listed == ((bounds >= least) & is_target))[~given_up].all()


@pytest.mark.parametrize("most_edits", [3, 8, 40])
@pytest.mark.parametrize("ties", [False, True])
def test_the_nearest_are_those_of_aligning_every_pair(most_edits, ties):
    library = variants(2, "ACDEFGHIKLMNPQRSTVWYXQGS", most_edits, 400)
    every = np.arange(len(library))
    queries, targets = every[::5], np.delete(every, every[::5])
    pairs = queries.repeat(len(targets)), np.tile(targets, len(queries))
    plain = identities(library, PROTEIN, *pairs).reshape(len(queries), -1)
    found = Family(library, PROTEIN, every, 2).nearest(queries, targets, 0 * queries, ties)
    table = np.zeros((len(every), len(every)))
    table[found.shorter, found.longer] = table[found.longer, found.shorter] = found.identity
    table, best = table[np.ix_(queries, targets)], plain.max(axis=1, keepdims=True)
    assert (table.max(axis=1, keepdims=True) == best).all()
    assert not ties or ((table == best) == (plain == best)).all()

from itertools import product

import numpy as np
import pytest

from evalspec.homology.bridges import bridges


def heaviest(first, second, weights, dropped):
    groups = {node: {node} for node in range(len(weights)) if not dropped[node]}
    for a, b in zip(first, second, strict=True):
        if a in groups and b in groups and groups[a] is not groups[b]:
            groups.update(dict.fromkeys(merged := groups[a] | groups[b], merged))
    return max((sum(weights[node] for node in group) for group in groups.values()), default=0)


def test_small_cuts_fit_are_minimal_and_are_nearly_the_lightest():
    random, found, lightest = np.random.default_rng(0), 0, 0
    for _ in range(30):
        first, second = np.nonzero(np.triu(random.random((9, 9)) < 0.3, 1))
        weights = random.integers(0, 7, 9)
        largest = int(weights.sum() * random.uniform(0.1, 0.7))
        dropped = bridges(first, second, weights, largest)
        assert heaviest(first, second, weights, dropped) <= largest
        for node in np.flatnonzero(dropped):
            assert heaviest(first, second, weights, dropped & (np.arange(9) != node)) > largest
        found += weights @ dropped
        cuts = sorted(product([0, 1], repeat=9), key=weights.dot)
        lightest += weights @ next(
            c for c in cuts if heaviest(first, second, weights, c) <= largest
        )
    assert lightest <= found <= 1.05 * lightest


@pytest.mark.parametrize(("density", "ties", "weight"), [(0.9, 60, 1), (0.9, 60, 4), (0.3, 5, 1)])
def test_the_sequences_that_join_families_are_the_ones_dropped(density, ties, weight):
    random, size, count = np.random.default_rng(0), 60, 6
    links = np.zeros((count * (size + 1),) * 2, bool)
    joiners = count * size + np.arange(count)
    for family, joiner in enumerate(joiners):
        inside = slice(family * size, (family + 1) * size)
        links[inside, inside] = random.random((size, size)) < density
        for end in (family, (family + 1) % count):
            links[end * size + random.choice(size, ties, replace=False), joiner] = True
    weights = np.ones(len(links), int)
    weights[joiners] = weight
    first, second = np.nonzero(np.triu(links, 1))
    dropped = bridges(first, second, weights, 80)
    assert list(np.flatnonzero(dropped)) == list(joiners)


def test_the_order_and_direction_of_pairs_change_nothing():
    random = np.random.default_rng(0)
    first, second = random.integers(300, size=(2, 500))
    weights = random.integers(1, 4, 300)
    dropped = bridges(first, second, weights, 60)
    assert dropped.any()
    assert list(bridges(second[::-1], first[::-1], weights, 60)) == list(dropped)


def test_without_pairs_only_what_is_too_heavy_alone_is_dropped():
    none = np.empty(0, int)
    assert list(bridges(none, none, np.array([5, 6, 1]), 5)) == [False, True, False]
    assert not bridges(none, none, np.array([5, 6, 1]), 6).any()

from itertools import accumulate

import numpy as np

from evalspec.homology.library import build_library
from evalspec.homology.scan import ENOUGH, MAX_EXTENSION, Scope, Seeds, scan
from evalspec.homology.scoring import encode, substitutions
from evalspec.homology.seeds import (
    BLANK_IN_QUERY,
    BLANK_IN_TARGET,
    CLASSES,
    WINDOW,
    index_seeds,
    lay_out,
)
from tests.axes.homology.sequences import families

SCORES = substitutions("protein")
CLASS = {letter: kind for kind in CLASSES["protein"] for letter in kind}


def plain_hit(query, target):
    """The best extension from three letters in a row whose classes match."""

    def best(first, second):
        facing = zip(
            encode(first, "protein")[:MAX_EXTENSION], encode(second, "protein"), strict=False
        )
        return max(accumulate((SCORES[pair] for pair in facing), initial=0))

    def seeds(text):
        return enumerate([CLASS[c] for c in text[at : at + 3]] for at in range(len(text) - 2))

    in_target = list(seeds(target))
    extensions = [
        best(query[here:], target[there:]) + best(query[:here][::-1], target[:there][::-1])
        for here, word in seeds(query)
        for there, other in in_target
        if word == other
    ]
    return min(max(extensions, default=0), ENOUGH)


def test_each_pair_gets_its_best_hit_whatever_lies_beside_it():
    """Relatives lie side by side in the library, so reading past an edge would raise a score."""
    library, _ = build_library(families(0, "protein", 8, (8, 50), (0.0, 0.5), size=6), "protein")
    strands, size, floor = library.strands, len(library), 15
    sides = [lay_out("protein", strands, blank) for blank in (BLANK_IN_QUERY, BLANK_IN_TARGET)]
    indexes = [index_seeds("protein", side, "111") for side in sides]
    seeds, numbers = Seeds(*indexes, 22, np.full(WINDOW + 1, 999)), np.arange(size)
    scope = Scope(numbers + 1, numbers, numbers, np.full(size, 999))
    hits, found = scan(*sides, [seeds], scope, floor, SCORES), np.zeros((size, size), int)
    found[hits.target, hits.query] = hits.score
    plain = np.tril([[plain_hit(q, t) for q in library.texts] for t in library.texts], -1)
    assert found.tolist() == np.where(plain >= floor, plain, 0).tolist()
    assert {0, floor - 1, floor, ENOUGH} <= set(plain.flat)


def test_a_seed_of_rare_letters_is_shorter_than_one_of_common_letters():
    def meet(one, other):
        library, _ = build_library([one, other], "protein")
        side = lay_out("protein", library.strands, BLANK_IN_QUERY)
        bounds, places = index_seeds("protein", side, "11111111", evidence=36)
        seeds = np.flatnonzero(np.isin(places[: bounds[-1]], side.starts))
        return len(seeds) == 2 and np.ptp(np.searchsorted(bounds, seeds, side="right")) == 0

    assert meet("WCKKKKKK", "WCDDDDDD")
    assert not meet("LALAKKKK", "LALADDDD")
    assert meet("LALALALK", "VSITMSVD")
    assert not meet("WXKKKKKK", "WXKKKKKR")

"""Each sequence's most similar one in another set, however distant."""

import numpy as np

from evalspec.axes.axis import Similarity
from evalspec.core.arrays import Ints
from evalspec.core.compiled import kernel
from evalspec.homology.definition import MAX_SHORT
from evalspec.homology.edits import batches, to_whole
from evalspec.homology.library import Library


def neighbours(similarity: Similarity, queries: Ints, targets: Ints) -> Ints:
    """Two rows of keys: a query, and each target that ties as its nearest.

    That is its own sequence, or else its significant alignment of highest identity. A short
    sequence, and one with no such alignment, goes by edit distance.
    """
    lengths = np.array([len(text) for text in similarity.texts])
    same = np.intersect1d(queries, targets)
    queries = np.setdiff1d(queries, same)
    asked, known = np.zeros((2, len(lengths)), np.bool_)
    asked[queries] = known[targets] = True
    long = lengths > MAX_SHORT
    links, _ = similarity.nearest(asked & long, known & long, ties=True)
    found = [np.array([same, same]), links]
    if len(rest := np.setdiff1d(queries, links[0])) and len(targets):
        found.append(closest(similarity.library, rest, targets))
    return np.hstack(found)


def closest(library: Library, queries: Ints, targets: Ints) -> Ints:
    """Pairs of a query and each target that ties for its highest Levenshtein similarity.

    That is 1 less the edit distance over the longer length, for DNA on the better strand.
    """
    strands, texts = library.strands_of(queries), library.strands.take(targets)
    per_query = len(strands) // max(len(queries), 1)
    found = [np.empty((2, 0), np.intp)]
    for patterns in batches(library.alphabet, library.strands.take(strands)):
        lengths = patterns.lengths[: len(patterns.which) : per_query]
        apart = to_whole(patterns, texts)
        if per_query > 1:
            apart = np.minimum(apart[:, ::2], apart[:, 1::2])
        query, target = _least_apart(np.ascontiguousarray(apart), lengths.copy(), texts.lengths)
        found.append(np.array([strands[patterns.which[::per_query]][query], targets[target]]))
    return np.hstack(found)


@kernel
def _least_apart(edits: Ints, queries: Ints, targets: Ints) -> tuple[Ints, Ints]:
    """From the distances by target and query, and the lengths of each."""
    least, found = np.full(len(queries), np.inf), [(0, 0)][:0]
    apart = np.empty(len(queries))
    for target in range(len(targets)):
        size, n_least = targets[target], 0
        for query in range(len(queries)):
            apart[query] = edits[target, query] / max(queries[query], size)
            n_least += apart[query] <= least[query]
        for query in range(len(queries) if n_least else 0):
            if apart[query] <= least[query]:
                least[query] = apart[query]
                found.append((query, target))
    found = [(q, t) for q, t in found if edits[t, q] / max(queries[q], targets[t]) == least[q]]
    pairs = np.array(found, np.intp).reshape(len(found), 2)
    return pairs[:, 0], pairs[:, 1]

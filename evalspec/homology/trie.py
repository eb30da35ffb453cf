"""Short sequences of one length as a prefix tree, so that work on a common start is done once."""

from typing import NamedTuple

import numpy as np

from evalspec.core.arrays import Ints
from evalspec.core.compiled import kernel
from evalspec.homology.library import Library, Segments
from evalspec.homology.scoring import Codes


class Trie(NamedTuple):
    """A node stands for one letter, and is followed by its descendants."""

    length: int
    # By node. Depths count from 1, and each sequence has a leaf of its own.
    depths: Codes
    codes: Codes
    # The first sequence below the node, and the next node that is not below it.
    sequences: Ints
    after: Ints

    def before(self, sequence: int) -> int:
        """The number of nodes that lead to sequences of lower number."""
        return int(self.sequences.searchsorted(np.int32(sequence)))


def tries(library: Library, sequences: Ints) -> list[Trie]:
    """One for each length. `sequences` ascend, so those of one length are in alphabetical order."""
    lengths, found = library.lengths[sequences], []
    for length in np.unique(lengths).tolist():
        own = sequences[lengths == length]
        depths, codes = np.empty((2, length * len(own)), np.uint8)
        first, after = np.empty((2, length * len(own)), np.int32)
        size = _grow(library.strands, own, Trie(length, depths, codes, first, after))
        found.append(Trie(length, depths[:size], codes[:size], first[:size], after[:size]))
    return found


@kernel
def _grow(strands: Segments, sequences: Ints, trie: Trie) -> int:
    path, size = np.zeros(trie.length, np.int64), 0
    for sequence in sequences:
        letters, common = strands.codes[strands.starts[sequence] :], 0
        while size and common < trie.length - 1 and letters[common] == trie.codes[path[common]]:
            common += 1
        for at in range(common, trie.length):
            trie.depths[size], trie.codes[size] = at + 1, letters[at]
            trie.sequences[size], path[at] = sequence, size
            size += 1
        for node in path:
            trie.after[node] = size
    return size

"""Relates short sequences by edit distance, since no alignment of them reaches the E-value."""

import numpy as np

from evalspec.arrays import Ints
from evalspec.axes.homology.definition import MAX_SHORT, Definition
from evalspec.axes.homology.edits import Patterns, batches, to_part
from evalspec.axes.homology.library import Library
from evalspec.axes.homology.tally import Tally
from evalspec.axes.homology.verify import Verified, joined
from evalspec.threads import thread_map

TEXTS_AT_ONCE = 4096


def find(
    library: Library, definition: Definition, shorter: Ints, longer: Ints, jobs: int
) -> list[Verified]:
    """Each short sequence of `shorter` against every sequence of `longer` with a higher number."""
    lengths, tally = library.strands.lengths, Tally(1, None)
    strands = library.strands_of(shorter[lengths[shorter] <= MAX_SHORT])

    def search(patterns: Patterns) -> Verified:
        own = strands[patterns.which] % len(library)
        texts, parts = longer[longer > own.min()], []
        # The longest text is allowed no more edits than the shortest.
        ceiling = definition.allowed_edits(lengths[own], lengths[own]).astype(np.int32)
        for part in np.split(texts, range(TEXTS_AT_ONCE, len(texts), TEXTS_AT_ONCE)):
            edits = to_part(patterns, library.strands.take(part))
            text, pattern = np.divmod(np.flatnonzero(edits <= ceiling), len(own))
            first, second, found = own[pattern], part[text], edits[text, pattern]
            allowed = definition.allowed_edits(lengths[first], lengths[second])
            kept = (first < second) & (found <= allowed)
            identity = (lengths[first] - found) / lengths[first]
            one, other = (numbers[kept].astype(np.int32) for numbers in (first, second))
            parts.append(tally.add(0, Verified(one, other, identity[kept])))
        return joined(parts)

    return thread_map(search, list(batches(library.alphabet, library.strands.take(strands))), jobs)

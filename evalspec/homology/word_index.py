"""Finds a protein's close relatives in a family without looking at most of its members.

Two close sequences differ in few words, so the one must hold one of the other's rarest words,
unless both are close to the typical member. This is the prefix filter of set similarity joins.
"""

from typing import Any, NamedTuple

import numpy as np

from evalspec.core.arrays import Floats, Ints, Mask
from evalspec.core.compiled import inlined, kernel
from evalspec.homology.bounds import WORDS, Sets, n_words, typical_words, word_sets
from evalspec.homology.library import Library, Segments
from evalspec.homology.scoring import EDGE, Codes
from evalspec.homology.seeds import lay_out
from evalspec.homology.vectors import BYTES, at_most, filled, load, lowest, minimum, total

# A letter that is not an identity makes two proteins differ in at most this many words.
PER_LETTER = 2 * WORDS["protein"][0] - 1
# Room for every letter in one vector.
KINDS = BYTES // 2
# A query is given up when its steps along diagonals come to this proportion of the family's
# letters. To compare it with every member then costs about as much.
MAX_STEPS = 1 / 16
# Four times this fits in a byte.
MAX_SITES = 60


class WordIndex(NamedTuple):
    """Members are numbered by ascending key."""

    # Each member's number in the library.
    members: Ints
    # The number of a member's words, less those that its unusual length could explain.
    keys: Ints
    usual_length: int
    # These have room to read a vector past the last.
    strands: Segments
    # Each member's copies of each letter.
    counts: Ints
    # Each member's words from the rarest on, and each word's members. All hold the last word.
    words: Sets
    holders: Sets
    # By its three letters, each word's number in those, or -1 if it is typical.
    numbers: Ints


def index_words(library: Library, members: Ints) -> WordIndex:
    typical, lengths = typical_words(library, members), library.lengths[members]
    words = word_sets(library, members, typical)
    usual, size = int(np.median(lengths)), len(members)
    keys = np.diff(words.bounds) - PER_LETTER * np.abs(lengths - usual)
    order = np.argsort(keys, stable=True)
    holders = words.take(order).inverted(n_words(library))
    by_rarity = np.argsort(np.diff(holders.bounds), stable=True)
    (bounds, items), numbers = holders.take(by_rarity), np.argsort(by_rarity)
    numbers[typical] = -1
    everyone = np.arange(size, dtype=items.dtype)
    holders = Sets(np.append(bounds, len(items) + size), np.append(items, everyone))
    strands = Segments(*lay_out("protein", library.strands.take(members[order]), 0)[:3])
    by_member = _count(strands), holders.inverted(size)
    return WordIndex(
        members[order],
        keys[order].astype(np.int32),
        usual,
        strands,
        *by_member,
        holders,
        numbers.reshape(EDGE, EDGE, EDGE),
    )


@kernel
def _count(strands: Segments) -> Ints:
    counts = np.zeros((len(strands.starts), KINDS), np.uint16)
    for strand in range(len(counts)):
        for at in range(strands.lengths[strand]):
            counts[strand, strands.codes[strands.starts[strand] + at]] += 1
    return counts


@kernel
def close_members(
    index: WordIndex, queries: Ints, is_target: Mask, least: Floats, best_only: bool
) -> tuple[Ints, Mask]:
    """The pairs whose common letters reach `least`, and the queries that were given up.

    Pairs come as threes: the query, the target, and the number of common letters. With
    `best_only`, `least` rises as they are found, so a query's last pair has its highest bound.
    """
    _, keys, usual, strands, counts, (bounds, words), holders, _ = index
    found: list[Any] = [0 for _ in range(0)]
    given_up = np.zeros(len(queries), np.bool_)
    holder, seen = np.full(len(holders.bounds), -1), np.full(len(keys), -1)
    lengths, stamps = strands.lengths, np.full(len(keys), -1)
    furthest, listed = np.empty(3 * lengths.max() + 3, np.int64), np.empty(len(keys), np.uint32)
    # How many fewer unmatched letters each member may have than the query's sites imply.
    excused = np.minimum(np.abs(lengths - usual), 2 * MAX_SITES).astype(np.uint8)
    for number in range(len(queries)):
        query, floor = queries[number], least[number]
        length, composition = lengths[query], load(counts, query * KINDS)
        size, steps = bounds[query + 1] - bounds[query] - 1, MAX_STEPS * length * len(keys)
        for rank in range(size):
            holder[words[bounds[query] + rank]] = query
        n_sites = _excuse(index, query, 2, stamps, excused)
        for rank in range(size + 1):
            unmatched = abs(length - usual) + 2 * int(np.floor((1 - floor) * length + 1e-10))
            # A target that is first met here holds none of the query's rarer words.
            highest_key, word = (
                PER_LETTER * unmatched + size - 2 * rank,
                words[bounds[query] + rank],
            )
            if highest_key < keys[0] or steps < 0:
                break
            count = _list(index, word, highest_key, excused, 2 * n_sites - unmatched, listed)
            for place in range(count):
                target = listed[np.uint64(place)]
                other = lengths[target]
                needed = int(np.ceil(floor * min(length, other) - 1e-10))
                # No alignment has more identities of a letter than either sequence has copies.
                if total(minimum(load(counts, target * KINDS), composition)) < needed:
                    continue
                if seen[target] == query or not is_target[target] or steps < 0:
                    continue
                seen[target], distance = query, size - 1 + bounds[target + 1] - bounds[target]
                for at in range(bounds[target], bounds[target + 1]):
                    distance -= 2 * (holder[np.uint32(words[np.uint64(at)])] == query)
                if distance > PER_LETTER * (length + other - 2 * needed):
                    continue
                common, taken = _common(strands, query, np.int64(target), needed, furthest)
                steps -= taken
                if common >= needed:
                    for value in (query, np.int64(target), common):
                        found.append(value)
                    floor = common / min(length, other) + 1e-10 if best_only else floor
        _excuse(index, query, -2, stamps, excused)
        given_up[number] = steps < 0
    return np.array(found), given_up


@kernel
def _list(
    index: WordIndex, word: int, highest_key: int, excused: Codes, least: int, listed: Ints
) -> int:
    """List the word's holders that are excused enough, and count them."""
    (bounds, members), keys, count = index.holders, index.keys, 0
    for place in range(bounds[word], bounds[word + 1]):
        member = np.uint32(members[np.uint64(place)])
        if keys[member] > highest_key:
            break
        listed[np.uint64(count)] = member
        count += excused[member] >= least
    return count


@kernel
def _excuse(index: WordIndex, query: int, by: int, stamps: Ints, excused: Codes) -> int:
    """Count the query's sites, and for each add to `excused` of the members that could match it.

    A site is five letters abcde, which no other site overlaps. An alignment leaves two letters
    unmatched there, in one sequence or the other, unless the target holds abc, cde, or both abd
    and bde. `stamps` keep a member from being excused twice for one site.
    """
    codes, holders, numbers = index.strands.codes, index.holders, index.numbers
    at, count = index.strands.starts[query], 0
    end = at + index.strands.lengths[query]
    while at + 5 <= end and count < MAX_SITES:
        a, b, c, d, e = codes[at], codes[at + 1], codes[at + 2], codes[at + 3], codes[at + 4]
        skipping = numbers[a, b, d] if numbers[a, b, d] >= 0 else numbers[b, d, e]
        needs, stamp = (numbers[a, b, c], numbers[c, d, e], skipping), 2 * at + (by > 0)
        if needs[0] < 0 or needs[1] < 0 or needs[2] < 0:
            at += 1
            continue
        for word in needs:
            for place in range(holders.bounds[word], holders.bounds[word + 1]):
                member = np.uint32(holders.items[np.uint64(place)])
                excused[member] += by * (stamps[member] != stamp)
                stamps[member] = stamp
        at, count = at + 5, count + 1
    return count


@kernel
def _common(
    strands: Segments, one: Any, other: Any, needed: int, furthest: Ints
) -> tuple[int, int]:
    """The longest common subsequence if it reaches `needed`, and the steps taken.

    With each further letter of the shorter sequence left unmatched, it follows each diagonal as
    far as that allows (Wu, Manber, Myers and Miller 1990).
    """
    if strands.lengths[one] > strands.lengths[other]:
        one, other = other, one
    shorter, longer = strands.lengths[one], strands.lengths[other]
    last, main, steps = longer - shorter, shorter + 1, 0
    for diagonal in range(last + 1):
        furthest[main + diagonal] = -1
    for unmatched in range(shorter - needed + 1):
        furthest[main - unmatched - 1] = furthest[main + last + unmatched + 1] = -1
        # The diagonals are taken from both sides towards the last.
        for step in range(last + 2 * unmatched + 1):
            below = step < last + unmatched
            diagonal = step - unmatched if below else 2 * (last + unmatched) - step
            at = max(furthest[main + diagonal - 1] + 1, furthest[main + diagonal + 1])
            here, there = strands.starts[one] + at - diagonal, strands.starts[other] + at
            room = min(shorter + diagonal, longer) - at
            furthest[main + diagonal] = at + _run(strands.codes, here, there, room)
        steps += last + 2 * unmatched + 1
        if furthest[main + last] >= longer:
            return shorter - unmatched, steps
    return -1, steps


@inlined
def _run(codes: Codes, here: int, there: int, most: int) -> int:
    """The number of equal letters in a row."""
    run, equal = 0, BYTES
    while equal == BYTES and run < most:
        equal = lowest(
            ~at_most(load(codes, here + run) ^ load(codes, there + run), filled(codes, 0))
        )
        run += equal
    return max(min(run, most), 0)

"""Simulated sequences, and the definition written out plainly to test the engine against."""

import math

import numpy as np

from evalspec.homology.scoring import encode, substitutions

LETTERS = {"protein": "ARNDCQEGHILKMFPSTWYV", "dna": "ACGT"}


def random_text(random, length, alphabet="protein"):
    return "".join(random.choice(list(LETTERS[alphabet]), length))


def mutate(random, text, rate, alphabet="protein"):
    """Redraw letters at `rate`, and insert or delete a few at a tenth of it."""
    pieces, skip = [], 0
    for letter, draw in zip(text, random.random(len(text)), strict=True):
        if skip:
            skip -= 1
        elif draw < rate / 20:
            skip = random.integers(3)
        elif draw < rate / 10:
            pieces.append(letter + random_text(random, random.integers(1, 4), alphabet))
        else:
            pieces.append(random_text(random, 1, alphabet) if draw < rate else letter)
    return "".join(pieces) or text


def other_strand(text):
    return "".join({"A": "T", "C": "G", "G": "C", "T": "A"}.get(base, base) for base in text[::-1])


def families(seed, alphabet, count, lengths, rates, size=4):
    """Mutated copies of ancestors, with unrelated ends and, for DNA, on either strand."""
    random, texts = np.random.default_rng(seed), []
    for _ in range(count):
        ancestor = random_text(random, random.integers(*lengths), alphabet)
        for _ in range(size):
            ends = [
                random_text(random, random.integers(len(ancestor) // 2), alphabet) for _ in "lr"
            ]
            text = mutate(random, ancestor, random.uniform(*rates), alphabet).join(ends)
            texts.append(other_strand(text) if alphabet == "dna" and random.integers(2) else text)
    return texts


def plain_alignment(first, second, alphabet):
    """Gotoh's recurrences on tuples: (score, differences, identities, letters of `first`).

    Differences are counted only in DNA.
    """
    opening, extension, difference = (11, 1, 0) if alphabet == "protein" else (5, 2, 1)
    blosum = substitutions("protein")[np.ix_(encode(first, "protein"), encode(second, "protein"))]
    empty, never = (0, 0, 0, 0), (-(10**9), 0, 0, 0)

    def gap(cell, running, letters):
        score, lost, same, span = max((cell[0] - opening, *cell[1:]), running)
        return score - extension, lost - difference, same, span + letters

    best, above, down = empty, [empty] * (len(second) + 1), [never] * len(second)
    for letter, scores in zip(first, blosum.tolist(), strict=True):
        row, along = [empty], never
        for at, other in enumerate(second):
            match = letter == other and letter in LETTERS[alphabet]
            step = scores[at] if alphabet == "protein" else 2 if match else -3
            score, lost, same, span = above[at]
            down[at], along = gap(above[at + 1], down[at], 1), gap(row[at], along, 0)
            diagonal = (score + step, lost - difference * (not match), same + match, span + 1)
            row.append(max(empty, diagonal, down[at], along))
        best, above = max(best, *row), row
    return best[0], -best[1], best[2], best[3]


def plain_edits(pattern, text, whole):
    """Levenshtein's recurrence, to the whole text or to its best stretch."""
    row = [at * whole for at in range(len(text) + 1)]
    for done, letter in enumerate(pattern, 1):
        above, row = row, [done]
        for at, other in enumerate(text):
            row.append(min(above[at] + (letter != other), above[at + 1] + 1, row[at] + 1))
    return row[-1] if whole else min(row)


def plain_identity(one, other, definition):
    """The identity of a significant match, or None."""
    found = (match(one, other, definition) for match in (_aligned, _edited))
    return max((identity for identity in found if identity is not None), default=None)


def _edited(one, other, definition):
    dna = definition.alphabet == "dna"
    texts = (min(text, other_strand(text)) if dna else text for text in (one, other))
    short, long = sorted(texts, key=lambda text: (len(text), text))
    if (n := len(short)) > 30:
        return None
    k = min(plain_edits(strand, long, False) for strand in (short, other_strand(short))[: 1 + dna])
    places = (len(long) - n + 1) * (1 + dna)
    chance = places * math.comb(n, k) * 2**k * (0.25 if dna else 0.06) ** (n - k)
    close = (n - k) / n >= max(definition.identity, definition.short_identity)
    return (n - k) / n if close and chance <= 1e-6 else None


def _aligned(one, other, definition):
    shorter, longer = sorted((one, other), key=len)
    if definition.alphabet == "protein":
        score, _, same, _ = plain_alignment(shorter, longer, "protein")
        e_value = 0.041 * len(one) * len(other) * math.exp(-0.267 * score)
        return same / len(shorter) if e_value <= 1e-7 else None
    ways = [(shorter, longer), (longer, shorter)][: 1 + (len(one) == len(other))]
    found = [plain_alignment(strand, b, "dna") for a, b in ways for strand in (a, other_strand(a))]
    covering = [totals for totals in found if totals[3] / len(shorter) >= definition.coverage]
    least = math.log(2 * 0.41 * len(one) * len(other) / 1e-6) / 0.625
    return max((same / (same + lost) for s, lost, same, _ in covering if s >= least), default=None)


def by_number(pairs, related_only=False):
    found = zip(
        pairs.first.tolist(), pairs.second.tolist(), pairs.identity, pairs.related, strict=True
    )
    return {(a, b): identity for a, b, identity, related in found if related or not related_only}

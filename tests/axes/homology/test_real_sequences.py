"""Against lists of pairs that an exhaustive search with another aligner found."""

import numpy as np
import pandas as pd
import pytest

from evalspec.core.threads import Executor
from evalspec.homology.definition import Definition
from evalspec.homology.search import related_pairs, search
from tests.axes.homology.sequences import by_number, plain_identity
from tests.helpers import SHARED, needs_shared

pytestmark = needs_shared
PROTEIN = Definition("protein", 0.3)


def read(name):
    records = (SHARED / "data" / name).read_text()[1:].split("\n>")
    return {record.split()[0]: "".join(record.split("\n")[1:]) for record in records}


def leaking(pairs):
    return np.isin(pairs.queries, pairs.first[pairs.related])


def test_deeploc_pairs_are_found():
    proteins = read("deeploc/subset2000.fasta")
    pairs = related_pairs(list(proteins.values()), PROTEIN, executor=Executor(2))
    found, number = by_number(pairs), dict(zip(proteins, pairs.queries, strict=True))
    known = pd.read_csv(SHARED / "data/deeploc/subset2000.pairs.tsv", sep="\t")
    keys = [tuple(sorted((number[a], number[b]))) for a, b in zip(known.a, known.b, strict=True)]
    identity = np.array([found.get(key, 0) for key in keys])
    shorter = np.minimum(*(known[side].map(proteins).str.len() for side in "ab"))
    for chosen in (shorter > 0, shorter.between(50, 100)):
        assert (identity[chosen] >= 0.3).mean() >= 0.995
        assert (identity[chosen & (known.hom40 == 1)] >= 0.4).mean() >= 0.999
    # The list broke ties between equally good alignments without regard to identity.
    unlisted = set(by_number(pairs, related_only=True)) - set(keys)
    assert len(unlisted) <= 0.03 * len(known)
    text = {number[name]: protein for name, protein in proteins.items()}
    for a, b in sorted(unlisted)[:12]:
        assert plain_identity(text[a], text[b], PROTEIN) == found[a, b]


def test_the_published_deeploc_split_leaks():
    test, train = (read(f"deeploc/deeploc_{part}_set.fasta") for part in ("test", "our_val"))
    pairs = search(list(test.values()), list(train.values()), PROTEIN, executor=Executor(2))
    assert leaking(pairs).mean() == pytest.approx(0.09, abs=0.01)


def test_the_hashfrag_split_leaks():
    test, train = (read(f"hashfrag/example_{part}_split.fa") for part in ("test", "train"))
    pairs = search(
        list(test.values()), list(train.values()), Definition("dna", 0.8, 0.5), executor=Executor(2)
    )
    known = pd.read_csv(SHARED / "data/hashfrag/test_vs_train.pairs.tsv", sep="\t")
    assert set(np.array(list(test))[leaking(pairs)]) == set(known.test)
    first = known.test.map(dict(zip(test, pairs.queries, strict=True)))
    second = known.train.map(dict(zip(train, pairs.targets, strict=True)))
    related = by_number(pairs, related_only=True)
    assert np.mean([key in related for key in zip(first, second, strict=True)]) >= 0.99

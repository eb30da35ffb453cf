"""The homology search beside DIAMOND and blastn, and beside aligning every pair.

python -m benchmarks.homology proteins FASTA SIZE ...
python -m benchmarks.homology unrelated FASTA SIZE ...
python -m benchmarks.homology dna TEST_FASTA TRAINING_FASTA
python -m benchmarks.homology recall FASTA START END [SHORTEST LONGEST]
python -m benchmarks.homology simulated KIND SIZE ...

Sets are slices of a file's distinct sequences, shuffled once. Beside a peer, times are the CPU
seconds of whole processes on one thread, after one small search that compiles the kernels.
The KINDs are in `sequence_sets.py`.
"""

import gzip
import os
import pickle
import random
import resource
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from benchmarks.measure import python, row
from benchmarks.sequence_sets import KINDS
from evalspec.axes.axis import Similarity
from evalspec.axes.relation import Relation
from evalspec.homology import builtin, sensitivity
from evalspec.homology.collect import join
from evalspec.homology.definition import Definition
from evalspec.homology.library import build_library
from evalspec.homology.search import related_pairs, search
from evalspec.homology.verify import identities

PROTEIN, DNA = Definition("protein", 0.3), Definition("dna", 0.8, 0.5)


def read(path):
    with (gzip.open if str(path).endswith(".gz") else open)(path, "rt") as file:
        return ["".join(record.split("\n")[1:]) for record in file.read().split("\n>")]


def shuffled(path):
    texts = sorted(set(read(path)))
    random.Random(0).shuffle(texts)
    return texts


def write(path, texts):
    path.write_text("".join(f">{number}\n{text}\n" for number, text in enumerate(texts)))
    return path


def cpu_seconds(work, *arguments, **options):
    """What `work` returns, and the time of the processes that it ran."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    result = work(*arguments, **options)
    return result, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def run(folder, command):
    options = {"cwd": folder, "check": True, "stdout": subprocess.DEVNULL}
    return cpu_seconds(subprocess.run, command.split(), **options)[1]


def with_evalspec(folder, *files):
    """Its pairs, the process's seconds, the search's own seconds, and the peak in GB."""
    found = folder / "pairs.pickle"
    (printed, peak), taken = cpu_seconds(python, "-m", "benchmarks.homology", "one", found, *files)
    return pickle.loads(found.read_bytes()), taken, float(printed), peak


def one(found, *files):
    sets, start = list(map(read, files)), time.process_time()
    pairs = search(*sets, DNA) if sets[1:] else related_pairs(*sets, PROTEIN, skip_families=True)
    print(time.process_time() - start)
    Path(found).write_bytes(pickle.dumps(pairs))


def with_diamond(folder, file):
    options = "--very-sensitive -k 0 --masking 0 --comp-based-stats 0 -p 1 --quiet"
    indexing = run(folder, f"diamond makedb --in {file.name} -d db -p 1 --quiet")
    return indexing + run(folder, f"diamond blastp {options} -q {file.name} -d db -o hits")


def recalls(folder, definition, pairs, sets):
    """Each tool's proportion of the related pairs that either found. The peer's are verified.

    Pairs within one of evalspec's large families are left out for both.
    """
    library, _ = build_library([text for texts in sets for text in texts], definition.alphabet)
    query, target = np.loadtxt(folder / "hits", int, usecols=(0, 1)).T
    hits = np.unique(np.sort([pairs.queries[query], pairs.targets[target]], axis=0), axis=1)
    listed = np.sort([pairs.first, pairs.second], axis=0)
    if len(sets) == 1:
        family = pairs.unlisted.labels if pairs.unlisted else np.arange(len(library))
        hits = hits[:, family[hits[0]] != family[hits[1]]]
        apart = family[listed[0]] != family[listed[1]]
    else:
        apart = np.ones(len(pairs.first), bool)
    ours, known = (set(map(tuple, listed.T[kept])) for kept in (apart & pairs.related, apart))
    new = np.array([pair not in known for pair in map(tuple, hits.T)], bool)
    missed = hits[:, new][:, identities(library, definition, *hits[:, new]) >= definition.identity]
    theirs = (ours & set(map(tuple, hits.T))) | set(map(tuple, missed.T))
    return [f"{len(found) / len(ours | theirs):.2%}" if found else "" for found in (ours, theirs)]


def header(*cells):
    row(*cells)
    row(*["---"] * len(cells))


def proteins(folder, path, *sizes):
    """A file with too few is filled up with copies whose letters are shuffled."""
    real, shuffler = shuffled(path), random.Random(0)
    copies = islice(cycle(real), max(max(map(int, sizes)) - len(real), 0))
    copies = ["".join(shuffler.sample(text, len(text))) for text in copies]
    beside_diamond(folder, real + copies, sizes)


def unrelated(folder, path, *sizes):
    """Proteins with their letters shuffled have no homologs, which leaves only the seed scan."""
    shuffler = random.Random(0)
    real = shuffler.choices(shuffled(path), k=max(map(int, sizes)))
    beside_diamond(folder, ["".join(shuffler.sample(text, len(text))) for text in real], sizes)


def beside_diamond(folder, everything, sizes):
    header("proteins", "evalspec, s", "DIAMOND, s", "ratio", "recall", "DIAMOND's", "peak, GB")
    with_evalspec(folder, write(folder / "set.fa", everything[:400]))
    for size in map(int, sizes):
        file = write(folder / "set.fa", everything[:size])
        pairs, ours, _, peak = with_evalspec(folder, file)
        theirs = with_diamond(folder, file)
        found = recalls(folder, PROTEIN, pairs, [everything[:size]])
        ratio = f"{theirs / ours:.1f}×"
        row(f"{size:,}", f"{ours:.1f}", f"{theirs:.0f}", ratio, *found, f"{peak:.2f}")


def dna(folder, test, training):
    header("blastn's options", "evalspec, s", "blastn, s", "ratio", "recall", "blastn's")
    sets = [read(test), read(training)]
    files = [write(folder / "test.fa", sets[0]), write(folder / "training.fa", sets[1])]
    with_evalspec(folder, *files)
    indexing = run(folder, "makeblastdb -in training.fa -dbtype nucl -out db")
    for options in ("-task blastn", "-task blastn -dust no -evalue 1e-3", "-task megablast"):
        pairs, ours, alone, _ = with_evalspec(folder, *files)
        theirs = indexing + run(
            folder, f"blastn {options} -query test.fa -db db -outfmt 6 -out hits"
        )
        times = f"{ours:.2f} ({alone:.2f})", f"{theirs:.2f}"
        ratio = f"{theirs / ours:.1f}× ({theirs / alone:.1f}×)"
        row(f"`{options}`", *times, ratio, *recalls(folder, DNA, pairs, sets))


def recall(_, path, start, end, shortest=1, longest=40_000):
    texts = [text for text in shuffled(path) if int(shortest) <= len(text) <= int(longest)]
    texts, found = texts[int(start) : int(end)], []
    for builtin.EXHAUSTIVE_CELLS, sensitivity.LARGE in ((-1, np.inf), (-1, 0), (np.inf, np.inf)):
        found.append(related_pairs(texts, PROTEIN).identity)
    header("identity", "pairs", "found", "with the seeds of a large search")
    for low, high in ((0.4, np.inf), (0.3, np.inf), (0.25, 0.3), (0.2, 0.25), (0, 0.2)):
        *seeded, every = (((low <= identity) & (identity < high)).sum() for identity in found)
        cells = (f"{count / every:.2%}" if every else "" for count in seeded)
        row(f"{low} to {min(high, 1)}", f"{every:,}", *cells)


def simulated(_, kind, *sizes):
    """The search, which is all that a split by homology needs, and then a random split's audit."""
    header("sequences", "components", "search, s", "nearest and related in 5 random folds, s", "GB")
    for number, size in enumerate([4000, *map(int, sizes)]):
        texts, start = KINDS[kind](np.random.default_rng(0), size), time.process_time()
        pairs = related_pairs(texts, DNA if "dna" in kind else PROTEIN, skip_families=True)
        searched, keys = time.process_time(), np.arange(pairs.queries.max() + 1)
        links = np.array([pairs.first, pairs.second], np.intp)
        related = links[:, pairs.related]
        relation = Relation(
            len(keys), keys, keys, [""] * len(keys), related, unlisted=pairs.unlisted
        )
        folds = np.random.default_rng(0).integers(5, size=len(keys))
        for fold in range(5):
            Similarity(relation, links, pairs.identity, 0, "").nearest(folds == fold, folds != fold)
            relation.touching(folds != fold)
        times = f"{searched - start:.1f}", f"{time.process_time() - searched:.1f}"
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        # The first search loads the kernels.
        if number:
            row(f"{size:,}", f"{len(np.unique(join(keys, *related))):,}", *times, f"{peak:.1f}")


if __name__ == "__main__":
    # Idle BLAS threads would be counted as work.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    mode, *arguments = sys.argv[1:] or [""]
    modes = {
        function.__name__: function for function in (proteins, unrelated, dna, recall, simulated)
    }
    if mode == "one":
        one(*arguments)
    elif mode in modes:
        with tempfile.TemporaryDirectory() as name:
            modes[mode](Path(name), *arguments)
    else:
        raise SystemExit(__doc__)

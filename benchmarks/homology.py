"""The homology search beside MMseqs2 and blastn, and beside aligning every pair.

python -m benchmarks.homology proteins FASTA SIZE ...
python -m benchmarks.homology dna TEST_FASTA TRAINING_FASTA
python -m benchmarks.homology recall FASTA START END [SHORTEST LONGEST]
python -m benchmarks.homology large FASTA SIZE

Sets are slices of a file's distinct sequences, shuffled once. Times are the CPU seconds of whole
processes on one thread, after one small search that compiles the kernels.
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
from pathlib import Path

import numpy as np

from benchmarks.measure import python, row
from evalspec.homology import builtin
from evalspec.homology.definition import Definition
from evalspec.homology.library import build_library
from evalspec.homology.search import related_pairs, search
from evalspec.homology.verify import verify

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
    pairs = related_pairs(*sets, PROTEIN) if len(sets) == 1 else search(*sets, DNA)
    print(time.process_time() - start)
    Path(found).write_bytes(pickle.dumps(pairs))


def with_mmseqs(folder, queries, targets):
    options = "-s 7.5 --threads 1 --format-output query,target"
    return run(folder, f"mmseqs easy-search {queries.name} {targets.name} hits work {options}")


def recalls(folder, definition, pairs, sets):
    """Each tool's share of the related pairs that either found. The peer's hits are verified."""
    library, _ = build_library([text for texts in sets for text in texts], definition.alphabet)
    query, target = np.loadtxt(folder / "hits", int, usecols=(0, 1)).T
    hits = np.unique(np.sort([pairs.queries[query], pairs.targets[target]], axis=0), axis=1)
    theirs = {(a, a) for a in hits[0, hits[0] == hits[1]] if len(sets) > 1}
    shorter, longer = hits[:, hits[0] != hits[1]]
    for strands in library.strands_of(shorter).reshape(len(shorter), -1).T:
        found = zip(*verify(library, definition, strands, longer), strict=True)
        theirs |= {(a, b) for a, b, identity in found if identity >= definition.identity}
    ours = set(map(tuple, np.sort([pairs.first, pairs.second], axis=0).T[pairs.related]))
    return [f"{len(found) / len(ours | theirs):.2%}" for found in (ours, theirs)]


def header(*cells):
    row(*cells)
    row(*["---"] * len(cells))


def proteins(folder, path, *sizes):
    header("proteins", "evalspec, s", "MMseqs2, s", "ratio", "recall", "MMseqs2's", "peak, GB")
    everything = shuffled(path)
    with_evalspec(folder, write(folder / "set.fa", everything[:400]))
    for size in map(int, sizes):
        file = write(folder / "set.fa", everything[:size])
        pairs, ours, _, peak = with_evalspec(folder, file)
        theirs = with_mmseqs(folder, file, file)
        shares = recalls(folder, PROTEIN, pairs, [everything[:size]])
        ratio = f"{theirs / ours:.1f}×"
        row(f"{size:,}", f"{ours:.1f}", f"{theirs:.0f}", ratio, *shares, f"{peak:.2f}")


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
    found = []
    for cells in (-1, np.inf):
        builtin.EXHAUSTIVE_CELLS = cells
        found.append(related_pairs(texts[int(start) : int(end)], PROTEIN).identity)
    header("identity", "pairs", "found")
    for low, high in ((0.4, np.inf), (0.3, np.inf), (0.25, 0.3), (0.2, 0.25), (0, 0.2)):
        seeded, every = (((low <= identity) & (identity < high)).sum() for identity in found)
        row(f"{low} to {min(high, 1)}", f"{every:,}", f"{seeded / every:.2%}" if every else "")


def large(folder, path, size):
    """All against all, scaled up from samples of a set of proteins with shuffled letters."""
    real, size, shuffler = shuffled(path), int(size), random.Random(0)
    texts = ["".join(shuffler.sample(text, len(text))) for text in shuffler.choices(real, k=size)]
    targets, few, more, sample = write(folder / "targets.fa", texts), 10, 510, 5000
    setup, longer = (
        with_mmseqs(folder, write(folder / "queries.fa", texts[:count]), targets)
        for count in (few, more)
    )
    theirs = setup + (longer - setup) / (more - few) * size
    ours = with_evalspec(folder, write(folder / "set.fa", texts[:sample]))[2] * (size / sample) ** 2
    header("proteins", "evalspec, s", "MMseqs2, s", "ratio")
    row(f"{size:,}", f"{ours:,.0f}", f"{theirs:,.0f}", f"{theirs / ours:.1f}×")


if __name__ == "__main__":
    # Idle BLAS threads would be counted as work.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    mode, *arguments = sys.argv[1:] or [""]
    modes = {function.__name__: function for function in (proteins, dna, recall, large)}
    if mode == "one":
        one(*arguments)
    elif mode in modes:
        with tempfile.TemporaryDirectory() as name:
            modes[mode](Path(name), *arguments)
    else:
        raise SystemExit(__doc__)

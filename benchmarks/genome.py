"""The search of DNA beside megablast, on windows of a genome that do not overlap.

python -m benchmarks.genome FASTA COUNT LENGTH

A fifth of the windows are searched against the rest. With `random` in place of a FASTA file, the
genome is simulated and has no repeats.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.homology import DNA, header, read, run, write
from benchmarks.measure import row
from benchmarks.sequence_sets import bases
from evalspec.homology.search import search


def compare(folder, path, count, length):
    random = np.random.default_rng(0)
    parts = bases(random, count * length) if path == "random" else read(path)
    genome = "".join(parts).upper().replace("N", "")
    starts = random.permutation(len(genome) // length)[:count] * length
    windows = [genome[start : start + length] for start in starts]
    test, training = windows[: count // 5], windows[count // 5 :]
    # The first search loads the kernels.
    search(test[:200], training[:1000], DNA)
    start = time.process_time()
    pairs = search(test, training, DNA)
    ours = time.process_time() - start
    write(folder / "test.fa", test)
    write(folder / "training.fa", training)
    theirs = run(folder, "makeblastdb -in training.fa -dbtype nucl -out db")
    theirs += run(folder, "blastn -task megablast -query test.fa -db db -outfmt 6 -out hits")
    lines = map(str.split, (folder / "hits").read_text().splitlines())
    hits = [pairs.queries[int(line[0])] << 32 | pairs.targets[int(line[1])] for line in lines]
    related = (pairs.first.astype(np.int64) << 32 | pairs.second)[pairs.related]
    found = f"{np.isin(related, hits).mean():.0%}" if len(related) else ""
    header("evalspec, s", "megablast, s", "related pairs", "that megablast found")
    row(f"{ours:.2f}", f"{theirs:.2f}", f"{len(related):,}", found)


if __name__ == "__main__":
    if len(sys.argv) != 4:
        raise SystemExit(__doc__)
    with tempfile.TemporaryDirectory() as name:
        compare(Path(name), sys.argv[1], *map(int, sys.argv[2:]))

"""K-mer features beside CountVectorizer, and 900 outcomes beside a loop of scikit-learn.

python -m benchmarks.baselines
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.measure import python, row, seconds

ROWS, TRACKS = 50_000, 900


def kmers():
    from sklearn.feature_extraction.text import CountVectorizer

    from evalspec.models.sequence_features import kmer_features
    from evalspec.plan.arrays import _cells

    letters = np.frombuffer(b"ACGT", np.uint8)[
        np.random.default_rng(0).integers(4, size=(100_000, 500))
    ]
    texts = letters.view("S500").ravel().astype(str).tolist()
    ours = seconds(lambda: kmer_features(_cells("dna", texts), 6, True, (), []), 2)
    theirs = seconds(
        lambda: CountVectorizer(analyzer="char", ngram_range=(6, 6)).fit_transform(texts)
    )
    row(
        "6-mers of 100,000 × 500 bp",
        f"{ours:.2f}",
        "`CountVectorizer`",
        f"{theirs:.1f}",
        f"{theirs / ours:.0f}× faster",
        "",
    )


def ours(path):
    import evalspec

    data = {"path": path, "outcome": {"columns": "y_*"}}
    evalspec.run({"evalspec": 1, "data": data, "models": {"m": {"column": "score_*"}}})


def theirs(path):
    from sklearn.metrics import average_precision_score, roc_auc_score

    with np.load(path) as arrays:
        for y, score in zip(arrays["y"].T.copy(), arrays["score"].T.copy(), strict=True):
            roc_auc_score(y, score), average_precision_score(y, score)


def tracks(folder):
    random, path = np.random.default_rng(0), folder / "tracks.npz"
    y = (random.random((ROWS, TRACKS), np.float32) < random.uniform(0.005, 0.1, TRACKS)).astype(
        np.int8
    )
    np.savez(path, y=y, score=y + random.standard_normal((ROWS, TRACKS), np.float32))
    peaks = []
    a, b = (
        seconds(lambda side=side: peaks.append(python("-m", "benchmarks.baselines", side, path)[1]))
        for side in ("ours", "theirs")
    )
    row(
        "900 outcomes × 50,000 rows",
        f"{a:.1f}",
        "bare auROC and auPRC",
        f"{b:.1f}",
        f"{a / b:.1f}× the time",
        f"{peaks[0]:.2f}",
    )


if __name__ == "__main__":
    if sys.argv[1:]:
        {"ours": ours, "theirs": theirs}[sys.argv[1]](sys.argv[2])
    else:
        row("job", "evalspec, s", "beside", "s", "ratio", "peak, GB")
        row(*["---"] * 6)
        with tempfile.TemporaryDirectory() as scratch:
            tracks(Path(scratch))
        kmers()

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import evalspec
from evalspec.models.letters import read_letters
from evalspec.models.sequence_features import count_kmers
from evalspec.plan.arrays import _cells
from tests.helpers import command, one, refusal, run, spec, variants, write_study

CV = {"cv": {"folds": 3}}
MOTIF = "TGACTCAGCA"
COMPLEMENT = str.maketrans("ACGT", "TGCA")


def reverse(text):
    return text.translate(COMPLEMENT)[::-1]


def bound_dna(n=300, seed=0):
    """Positives hold the motif, on either strand."""
    random, sequences = np.random.default_rng(seed), []
    for row in range(n):
        text, at = "".join(random.choice(list("ACGT"), 60)), random.integers(50)
        text = text[:at] + MOTIF + text[at + 10 :] if row % 2 else text
        sequences.append(reverse(text) if random.random() < 0.5 else text)
    return pd.DataFrame({"id": range(n), "dna": sequences, "label": np.arange(n) % 2})


@pytest.mark.parametrize(
    ("alphabet", "odd", "k"), [("ACGT", "N", 1), ("ACGT", "N", 4), ("ACDEKW", "X", 2)]
)
def test_kmer_counts_match_scikit_learn(alphabet, odd, k):
    random = np.random.default_rng(0)
    letters = list(alphabet * 9 + odd)
    texts = ["".join(random.choice(letters, random.integers(5, 80))) for _ in range(50)]

    def words(text):
        found = [
            text[at : at + k] for at in range(len(text) - k + 1) if odd not in text[at : at + k]
        ]
        return [min(word, reverse(word)) for word in found] if odd == "N" else found

    ours = count_kmers(read_letters(_cells("s", [text.lower() for text in texts])), k)
    assert (ours.toarray() == CountVectorizer(analyzer=words).fit_transform(texts).toarray()).all()


@pytest.mark.parametrize("model", [{"kind": "kmer"}, {"kind": "pwm"}])
def test_sequence_baselines_find_a_motif_and_not_noise(model):
    models, table = {"m": model | {"column": "dna"}}, bound_dna()
    assert one(run(table, splits=CV, models=models).estimates, metric="auroc").value > 0.9
    noise = table.assign(label=np.random.default_rng(1).permutation(table.label))
    found = one(run(noise, splits=CV, models=models).estimates, metric="auroc")
    assert found.low < 0.5 < found.high


def test_a_motif_reads_alike_from_jaspar_and_meme(tmp_path):
    counts = np.array([[17 if base == letter else 1 for letter in MOTIF] for base in "ACGT"])
    rows = "\n".join(
        f"{base}  [ {' '.join(map(str, row))} ]" for base, row in zip("ACGT", counts, strict=True)
    )
    (tmp_path / "m.jaspar").write_text(
        f">MA1 AP1\n{rows}\n>MA2 other\nA [1]\nC [1]\nG [1]\nT [1]\n"
    )
    matrix = "\n".join(" ".join(map(str, column / 20)) for column in counts.T)
    header = "MEME version 4\nBackground letter frequencies\nA .25 C .25 G .25 T .25\nMOTIF MA1 AP1"
    (tmp_path / "m.meme").write_text(
        f"{header}\nletter-probability matrix: w= 10\n{matrix}\nURL x\n"
    )
    pwm = {"kind": "pwm", "column": "dna"}
    models = {
        "j": pwm | {"path": tmp_path / "m.jaspar", "motif": "ap1"},
        "m": pwm | {"path": tmp_path / "m.meme"},
    }
    results = run(bound_dna(), models=models, metrics=["auroc"])
    assert results.estimates.value.min() > 0.99
    assert one(results.comparisons).difference == pytest.approx(0, abs=1e-3)
    assert "2 motifs" in refusal(bound_dna(), models={"j": pwm | {"path": tmp_path / "m.jaspar"}})


def test_the_nearest_neighbour_lends_its_outcome():
    from tests.axes.homology.test_axis import FAMILY, families

    table = families().assign(
        label=np.arange(60) // 3 % 2, side=np.resize(["train", "train", "test"], 60)
    )
    models = {"nn": {"kind": "nearest_neighbour", "by": "family"}}
    splits = {"s": {"given": "side"}, "new": {"by": "family"}}
    found = run(
        table, axes={"family": FAMILY}, splits=splits, models=models, metrics=["auroc"]
    ).estimates
    known, new = found[found.subgroup.isna()].itertuples()
    assert known.value == 1
    assert new.low < 0.5 < new.high


def test_an_ensemble_and_cells_of_several_scores_are_reduced():
    table = variants()
    cells = "." + ";" + table.good.astype(str) + "&" + table.weak.astype(str)
    table = table.assign(both=cells, most=table[["good", "weak"]].max(axis=1))
    models = {
        "columns": {"column": ["good", "weak"], "reduce": "max"},
        "cells": {"column": "both", "reduce": "max"},
        "plain": {"column": "most"},
    }
    assert run(table, models=models, metrics=["auroc"]).estimates.value.nunique() == 1
    assert "`reduce`" in refusal(table, models={"m": {"column": "both"}})


@pytest.mark.parametrize(
    "model",
    [
        {
            "kind": "estimator",
            "estimator": "linear",
            "features": [{"kmer": "dna", "k": 3}, {"one_hot": "dna"}],
        },
        {
            "kind": "estimator",
            "estimator": "gradient_boosting",
            "features": [{"kmer": "dna", "k": 2}],
        },
        {
            "kind": "estimator",
            "estimator": "sklearn.svm.SVC",
            "features": {"kmer": "dna"},
            "tune": {"C": [0.01, 1]},
        },
        {"kind": "pwm", "column": "dna"},
        {"kind": "probe", "embeddings": "e.npz"},
    ],
)
def test_test_outcomes_change_no_prediction_threshold_or_choice(tmp_path, model):
    table = bound_dna(240).assign(side=np.repeat(["train", "test"], 120))
    layers = np.random.default_rng(0).normal(size=(2, 240, 5))
    # The first layer suits the training rows, and the second the test rows.
    layers[0, :120, 0] += table.label[:120]
    layers[1, 120:, 0] += 5 * table.label[120:]
    np.savez(tmp_path / "e.npz", id=table.id, first=layers[0], second=layers[1])

    def learned(rows):
        blocks = {"splits": {"s": {"given": "side"}}, "models": {"m": model}, "threshold": "youden"}
        results = evalspec.run(write_study(tmp_path, rows, {"id": "id"}, **blocks))
        results.write(tmp_path / "out", pdf=False)
        predictions = (tmp_path / "out/rows/predictions/m.csv").read_text()
        return (
            predictions,
            results.records.choices,
            [c.thresholds for c in results.records.confusions],
        )

    first = learned(table)
    assert first == learned(
        table.assign(label=np.where(table.index < 120, table.label, table.index // 7 % 2))
    )
    assert first[1][0].by_fold[0].get("layer", "first") == "first"


def test_code_runs_only_when_it_is_allowed(tmp_path):
    (tmp_path / "mine.py").write_text(
        "from pathlib import Path\nfrom sklearn.naive_bayes import GaussianNB\n"
        "Path(__file__).with_name('ran').touch()\ndef make():\n    return GaussianNB()\n"
    )
    models = {"m": {"kind": "python", "factory": "mine.py:make", "features": "good"}}
    path, out = write_study(tmp_path, splits=CV, models=models), ("-o", tmp_path / "out")
    assert [command(*words).exit_code for words in (("validate", path), ("split", path, *out))] == [
        0,
        0,
    ]
    for refused in (command("run", path, *out), command("plan", path)):
        assert (refused.exit_code, "--allow-code" in refused.stderr) == (2, True)
    assert not (tmp_path / "ran").exists()
    assert command("run", path, *out, "--no-pdf", "--allow-code").exit_code == 0
    outside = {"m": {"kind": "estimator", "estimator": "subprocess.Popen", "features": "good"}}
    assert "--allow-code" in refusal(splits=CV, models=outside)


def test_an_estimator_is_passed_through_the_api():
    from sklearn.compose import make_column_transformer

    words = make_column_transformer((CountVectorizer(analyzer="char", ngram_range=(5, 5)), "dna"))
    pipeline = make_pipeline(words, LogisticRegression())
    content = spec(splits=CV, models={"mine": {"features": "dna", "encode": False}})
    found = evalspec.run(content, data=bound_dna(), models={"mine": pipeline}).estimates
    assert one(found, metric="auroc").value > 0.9
    assert not hasattr(pipeline[-1], "coef_")
    with pytest.raises(evalspec.EvalspecError, match="features"):
        evalspec.run(spec(splits=CV), data=variants(), models={"other": pipeline})


@pytest.mark.parametrize(
    ("blocks", "words"),
    [
        ({"baselines": {"c": {"kind": "constant"}}}, ["use no predictors"]),
        (
            {"models": {"m": {"column": "good", "regime": "fine_tuned"}}},
            ["benefit of pretraining", "not compared with a classical", "one seed"],
        ),
    ],
)
def test_weak_opponents_are_warned_of(blocks, words):
    said = " ".join(run(splits=CV, **blocks).warnings)
    assert all(word in said for word in words)


@pytest.mark.parametrize("kind", ["kmer", "pwm"])
def test_padded_dna_is_dna(kind):
    table = bound_dna().assign(dna=lambda rows: rows.dna + "-" * 20)
    results = run(table, splits=CV, models={"m": {"kind": kind, "column": "dna"}})
    assert "dna (DNA, both strands)" in results.records.tasks[0].models[0].description
    assert one(results.estimates, metric="auroc").value > 0.9
    assert read_letters(_cells("s", ["MKWLAC----*"])).kind == "protein"


def jaspar(folder, order, end=""):
    rows = (
        f"{b} [ {' '.join('1000' if b == c else '100' for c in MOTIF * 3)} ]{end}" for b in order
    )
    (folder / "m.jaspar").write_text("\n".join([">MA1", *rows]))
    return {"m": {"kind": "pwm", "column": "dna", "path": folder / "m.jaspar"}}


def test_a_motifs_rows_go_by_their_letters(tmp_path):
    usual, other = (
        run(bound_dna(), models=jaspar(tmp_path, o)).estimates for o in ("ACGT", "ATGC")
    )
    assert other.equals(usual)
    assert "not a matrix" in refusal(bound_dna(), models=jaspar(tmp_path, "ACGG"))


def test_long_rows_in_another_format_are_refused_at_once(tmp_path):
    assert "holds no motif" in refusal(bound_dna(), models=jaspar(tmp_path, "ACGT", ";"))


def test_gaps_that_are_scored_all_the_same_are_warned_of():
    table = bound_dna().assign(a=1.0 * np.arange(300), b=np.arange(300) % 7)
    table.loc[:4, ["dna", "a"]] = None
    models = {"k": {"kind": "kmer", "column": "dna"}, "e": {"column": ["a", "b"], "reduce": "mean"}}
    said = " ".join(run(table, splits=CV, models=models).warnings)
    assert "no sequence of 5 known letters in 5 rows" in said
    assert "In 5 rows, some" in said

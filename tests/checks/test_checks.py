"""Each check as a user meets it."""

import gzip

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import evalspec
from evalspec.checks.registry import BUILT_IN
from evalspec.data import id_lists
from evalspec.homology import outside
from tests.checks import worlds
from tests.helpers import SHARED, command, needs_shared, one, refusal, run, variants, write_study

VARIANT = {"id": ["chrom", "pos", "ref", "alt"]}
GENE = {"gene": {"column": "gene"}}


def placed():
    table = variants()
    return table.assign(
        chrom=["chr1", "chrX"] * 200,
        pos=1000 * np.arange(1, 401),
        ref="A",
        alt="G",
        date=pd.date_range("2019-07-01", periods=400).astype(str),
    )


def auroc(rows):
    return pytest.approx(roc_auc_score(rows.label, rows.good))


def trained_on(path, table, data=None, **blocks):
    models = {"good": {"column": "good", "trained_on": str(path)}}
    found = run(table, data, models=models, **blocks).findings
    return one(found, check="training_overlap", model="good")


@pytest.mark.parametrize("check", worlds.CHECKS)
def test_a_planted_leak_is_caught_and_a_clean_study_is_not(check):
    runs = 5 if check == "shuffled_labels" else 20
    assert worlds.flag_rate(check, True, runs) >= 0.9
    assert worlds.flag_rate(check, False, runs) <= 0.02


def test_sound_studies_pass_strict():
    assert worlds.strict_failures(10) == 0


def test_each_check_that_cannot_run_names_a_key():
    found = run().findings
    assert sorted(found.check) == sorted(BUILT_IN)
    assert set(found.status) == {"not_assessable"}
    assert found.message.str.contains("`").all()


@pytest.mark.parametrize(
    ("name", "head", "line"),
    [
        ("ids.txt", "", "{c}:{p}:A:G\n"),
        ("ids.txt.gz", "variant\n", "chr{c}-{p}-a-g\r\n"),
        ("ids.txt", "\n", " {c}_{p}_A/G \n\n"),
        ("ids.csv", "Training set\nscore;ALT;Ref;POS;Chrom\n", '0,5;G;"A";{p};{c}\n'),
        ("ids.vcf", "##x\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\n", "{c}\t{p}\t.\tA\tT,G\t.\n"),
    ],
)
def test_training_ids_in_any_spelling(tmp_path, monkeypatch, name, head, line):
    monkeypatch.setattr(id_lists, "BLOCK", 500)
    table = placed()
    lines = [line.format(c=row.chrom[3:], p=row.pos) for row in table[:100].itertuples()]
    text = (head + "".join(lines) + line.format(c="2", p=101_000)).encode()
    (tmp_path / name).write_bytes(gzip.compress(text) if name.endswith(".gz") else text)
    found = trained_on(tmp_path / name, table, VARIANT)
    assert (found.n, found.severity) == (100, "violation")
    assert (found.before, found.after) == (auroc(table), auroc(table[100:]))


def test_ids_that_could_never_match_are_refused(tmp_path):
    (tmp_path / "ids.txt").write_text("rs123\nrs456\n")
    models = {"good": {"column": "good", "trained_on": str(tmp_path / "ids.txt")}}
    assert "none could match" in refusal(placed(), VARIANT, models=models)
    assert "needs `data.id`" in refusal(placed(), models=models)


def test_memory_is_judged_against_a_reference(tmp_path):
    table = variants(2000)
    (tmp_path / "ids.txt").write_text("\n".join(table.id[:1000]))
    bonus = 2 * table.label * (table.index < 1000)

    def message(**columns):
        blocks = {"baselines": {"weak": {"column": "weak"}}}
        return trained_on(tmp_path / "ids.txt", table.assign(**columns), {"id": "id"}, **blocks)[
            "message"
        ]

    assert "suggests memorisation" in message(good=table.good + bonus)
    assert "no evidence of memorisation" in message(
        good=table.good + bonus, weak=table.weak + 2 * bonus
    )


def test_training_intervals(tmp_path):
    (tmp_path / "t.bed").write_text("track x\n1\t0\t9000\nX\t2000\t3000\nX\t3999\t4000\n")
    axes = {"place": {"kind": "region", "chromosome": "chrom", "start": "pos"}}
    assert trained_on(tmp_path / "t.bed", placed(), axes=axes).n == 6
    models = {"good": {"column": "good", "trained_on": str(tmp_path / "t.bed")}}
    assert "needs a region axis" in refusal(placed(), models=models)


def test_training_homologs(tmp_path, monkeypatch):
    monkeypatch.setattr(outside, "LETTERS_AT_ONCE", 300)
    random, letters = np.random.default_rng(0), list("ACDEFGHIKLMNPQRSTVWY")
    proteins = random.choice(letters, (60, 120))
    kin = np.where(random.random((9, 120)) < 0.3, random.choice(letters, (9, 120)), proteins[:9])
    others = [*kin, *random.choice(letters, (5, 120)), proteins[20]]
    (tmp_path / "t.fa").write_text("".join(f">p\n{''.join(p)}\n" for p in others))
    table = variants(60).assign(protein=["".join(p) for p in proteins])
    axes = {"family": {"kind": "homology", "column": "protein"}}
    assert trained_on(tmp_path / "t.fa", table, axes=axes).n == 10


@pytest.mark.parametrize(("cutoff", "n"), [("2019", 184), ("2019-08", 62), ("2019-07-10", 10)])
def test_a_cutoff_counts_to_the_end_of_its_period(cutoff, n):
    table, axes = placed(), {"date": {"kind": "time", "column": "date"}}
    models = {"good": {"column": "good", "trained_until": cutoff}}
    found = one(run(table, models=models, axes=axes).findings, check="training_cutoff")
    assert (found.n, found.severity, found.after) == (n, "warning", auroc(table[n:]))
    splits = {"later": {"by": "date", "test": {"from": "2019-07-05"}}}
    found = run(table, models=models, axes=axes, splits=splits).findings
    assert one(found, check="training_cutoff").severity == "violation"


@pytest.mark.parametrize(
    ("start", "step", "fitting"),
    [(43_000, 100, 43_450), (201_501, 1, 201_505), (1.5e12, 1e10, 1545 * 10**9), (1, 1, 5)],
)
def test_a_cutoff_must_be_on_the_scale_of_its_axis(start, step, fitting):
    def with_cutoff(cutoff):
        models = {"good": {"column": "good", "trained_until": cutoff}}
        return {"models": models, "axes": {"t": {"kind": "time", "column": "t"}}}

    table = variants(100).assign(t=start + step * (np.arange(100) % 10))
    with pytest.raises(evalspec.EvalspecError, match="not on the scale"):
        run(table, **with_cutoff(2020))
    assert one(run(table, **with_cutoff(fitting)).findings, check="training_cutoff").n == 50


def test_late_features_fail_strict_until_accepted(tmp_path):
    table = placed()
    table["lab"] = table.date + " 09:30"
    table.loc[:29, "lab"] = "2024-01-01"
    entry = {"kind": "feature_dates", "dates": "lab", "prediction_time": "date"}
    for accepted, status in (({}, 1), ({"accepted": "Typing errors."}, 0)):
        spec = write_study(tmp_path, table, {"id": "id"}, leakage=[entry | accepted])
        done = command("run", spec, "-o", tmp_path / "out", "--no-pdf", "--strict")
        assert done.exit_code == status
    named = pd.read_csv(tmp_path / "out/rows/leakage/flagged.csv")
    assert list(named.id) == list(table.id[:30])
    assert "Typing errors." in (tmp_path / "out/report.html").read_text()


def test_declared_sources_are_followed_through_other_models():
    models = {
        "good": {"column": "good", "uses": "meta", "selected_on": "test"},
        "meta": {"column": "weak", "uses": ["PolyPhen-2"]},
        "alone": {"column": "effect", "selected_on": "validation"},
    }
    data = {"outcome": {"column": "label", "informed_by": "polyphen2"}, "selected_by": "META"}
    found = run(data=data, models=models).findings
    for check in ("label_sources", "benchmark_selection"):
        own = found[found.check == check]
        assert list(own.status) == ["flagged", "flagged", "not_flagged"]
    assert "selected on the test" in one(found, check="benchmark_selection", model="good").message


def test_a_batch_is_a_confounder_and_the_margin_can_be_set():
    table = variants(2000)
    table["batch"] = np.where(table.label ^ (table.index % 10 == 0), "a", "b")
    table["good"] = table.weak + 9 * (table.batch == "a")
    for keys, status in (({}, "flagged"), ({"margin": 0.5}, "not_flagged")):
        results = run(table, leakage=[{"kind": "within_group", "by": "batch", **keys}])
        assert one(results.findings, check="within_group", axis="batch").status == status
        assert results.estimates.n_units[0] == 2000


def test_missingness_that_gives_the_outcome_away():
    table = variants().assign(biopsy=lambda t: t.weak.where(t.label == 1))
    models = {"m": {"kind": "estimator", "estimator": "glm", "features": ["good", "biopsy"]}}
    entry = {"kind": "feature_ablation", "features": "bio*"}
    found = run(table, models=models, splits={"s": {"folds": 3}}, leakage=[entry]).findings
    assert (
        "whether biopsy is missing" in one(found, check="single_feature", status="flagged").message
    )
    ablated = one(found, check="feature_ablation")
    assert (ablated.before, ablated.after) == (1, pytest.approx(auroc(table).expected, abs=0.01))


@pytest.mark.parametrize("kind", ["continuous", "multiclass"])
def test_other_outcomes_are_checked(kind):
    table = variants(900)
    table["y"] = table.effect if kind == "continuous" else np.digitize(table.effect, [-1, 1])
    table["copy"] = table.y + 0.01 * table.weak
    found = run(
        table,
        {"outcome": {"column": "y", "kind": kind}},
        axes=GENE,
        splits={"genes": {"by": "gene", "folds": 3}, "random": {"folds": 3}},
        models={"m": {"kind": "estimator", "estimator": "glm", "features": ["weak", "copy"]}},
        leakage=[
            {"kind": kind, "features": "copy"} for kind in ("feature_baseline", "feature_ablation")
        ],
    ).findings
    flagged = set(found.check[found.status == "flagged"]) - {"related_rows", "group_prior"}
    assert flagged == {"single_feature", "feature_baseline", "feature_ablation"}


@needs_shared
@pytest.mark.parametrize(("name", "gap"), [("exovar", 0.197), ("varibench_selected", 0.270)])
def test_grimm(name, gap):
    table = pd.read_csv(SHARED / f"data/grimm2015/{name}_tool_scores.csv", dtype=str)
    found = run(
        table,
        {"outcome": {"column": "True Label", "positive": 1}},
        axes={"protein": {"column": "Ensembl-Protein-ID"}},
        models={m: {"column": m, "direction": "lower"} for m in ("FatHMM-W", "SIFT")},
    ).findings
    assert one(found, check="group_prior", status="flagged").value > 0.92
    weighted = one(found, check="within_group", status="flagged")
    assert (weighted.model, weighted.value) == ("FatHMM-W", pytest.approx(gap, abs=5e-4))


@needs_shared
def test_clingen():
    table = pd.read_csv(SHARED / "data/clingen/clingen_dated.csv")
    data = {"outcome": {"column": "label", "informed_flag": "used_pp3_bp4"}}
    found = run(table, data, models={"revel": {"column": "REVEL"}}).findings
    revel = one(found, check="label_sources")
    assert (revel.before, revel.after) == pytest.approx((0.9734, 0.8855), abs=1e-4)
    assert "does not prove" in revel.message


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"#CHROM\tPOS\tID\tREF\tALT\n1\t5\t17\tA\tG\n", "none could match"),
        (b"Training rows\nv00001,1\nv00002,0\nv00003,1\n", "none could match"),
        (b"p.Ala1Gly\n", "none could match"),
        (bytes(range(256)), "`encoding`"),
        (b">v1\nACDE\n", "homology axis"),
    ],
)
def test_a_misread_list_is_no_all_clear(tmp_path, text, message):
    (tmp_path / "ids.txt").write_bytes(text)
    models = {"good": {"column": "good", "trained_on": str(tmp_path / "ids.txt")}}
    assert message in refusal(data={"id": "id"}, models=models)


def test_other_conventions_and_models_that_use_a_trained_one(tmp_path):
    (tmp_path / "ids.txt").write_text("1 1000.0 G A\n1, 2999, A, G\n1:4999:A:G\n")
    models = {
        "good": {"column": "good", "trained_on": str(tmp_path / "ids.txt")},
        "meta": {"column": "effect", "uses": "good"},
        "weak": {"column": "weak"},
    }
    results = run(placed(), VARIANT, models=models)
    found = results.findings.query("check == 'training_overlap'").set_index("model")
    assert (found.n["good"], found.n["meta"], found.status["weak"]) == (1, 1, "not_assessable")
    assert any("counted from 0" in warning for warning in results.warnings)


def test_small_groups_that_mean_nothing_do_not_lower_a_correlation():
    table = variants(3000).assign(pair=np.arange(3000) // 2)
    data = {"outcome": {"column": "effect", "kind": "continuous"}}
    found = run(table, data, axes={"pair": {"column": "pair"}}).findings
    assert one(found, check="within_group").value == pytest.approx(0, abs=0.03)


def test_a_margin_holds_for_its_own_axis():
    table = variants(2000).assign(site=lambda t: t.label ^ (t.index % 10 == 0))
    table["good"] = table.weak + 9 * table.site
    leakage = [
        {"kind": "within_group", "by": "gene", "margin": 0.9},
        {"kind": "within_group", "by": "site"},
    ]
    assert (
        one(run(table, leakage=leakage).findings, check="within_group", axis="site").status
        == "flagged"
    )


def test_a_variant_is_the_same_with_and_without_chr():
    table = placed().assign(side=["train"] * 200 + ["test"] * 200)
    table.loc[200:209, ["chrom", "pos"]] = [
        [c[3:], p] for c, p in table[["chrom", "pos"]][:10].to_numpy()
    ]
    assert (
        one(run(table, VARIANT, splits={"s": {"given": "side"}}).findings, check="duplicates").n
        == 10
    )


def test_results_name_no_id_from_a_training_list(tmp_path):
    (tmp_path / "ids.txt").write_text("v00001\nv77777\n")
    found = trained_on(tmp_path / "ids.txt", variants(), {"id": "id"})
    assert "(2 ids)" in found.message
    assert "v00001" not in found.message
    assert "v77777" not in found.message


def test_a_suspect_predictor_is_not_held_against_a_model_that_does_not_use_it():
    table, noise = variants(600), np.random.default_rng(1).normal(size=(2, 600))
    table = table.assign(copy=table.label + 0.4 * noise[0], derived=table.good)
    table["proxy"] = np.exp(table["copy"]) + noise[1]
    glm, equation = {"kind": "estimator", "estimator": "glm"}, {"kind": "equation", "link": "logit"}
    models = {
        "with": glm | {"features": ["good", "copy"]},
        "spline": glm | {"features": [{"spline": "copy", "knots": 3}]},
        "without": glm | {"features": ["good"]},
        "sum_with": equation | {"linear_predictor": "good + copy"},
        "sum_without": equation | {"linear_predictor": "2*good"},
        "unknown": {"column": "derived", "uses": "copy"},
        "indirect": glm | {"features": ["derived"]},
        "by_proxy": glm | {"features": ["proxy"]},
    }
    leakage = [{"kind": "feature_baseline", "features": "copy"}]
    found = run(table, models=models, splits={"cv": {"folds": 2}}, leakage=leakage).findings
    status = found[found.check == "feature_baseline"].set_index("model").status
    assert set(status.index[status != "flagged"]) == {"without", "sum_without"}

"""`evalspec check`, which audits a released split with no spec."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import evalspec
from evalspec.cli.commands import app

DATA = Path(__file__).parents[3] / "shared/data"


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def command(*arguments):
    return CliRunner().invoke(app, arguments)


def overlap(results):
    """By axis, or for copies by "copy": the test rows that match training, and validation only."""
    found = (f for f in results.records.findings if f.check in ("duplicates", "related_rows"))
    return {f.axis or "copy": (f.n, f.n_validation) for f in found if f.n is not None}


def violations(results):
    return {found.axis or found.check for found in results.records.findings if found.fails_strict}


def letters(random, n, length=60, alphabet="ACGT"):
    return ["".join(row) for row in random.choice(list(alphabet), (n, length))]


def write_fasta(name, sequences, title="seq_{}"):
    records = (f">{title.format(k + 1, k % 2)}\n{text}\n" for k, text in enumerate(sequences))
    Path(name).write_text("".join(records))


def measured(random, n, **columns):
    table = pd.DataFrame(random.normal(size=(n, 4)), columns=["age", "bmi", "crp", "ldl"])
    return table.assign(**columns)


def test_classes_in_file_names_and_a_spec_that_run_reproduces(random):
    own = {name: letters(random, 30) for name in ("a", "b", "c", "d", "e", "f")}
    near = [("A" if text[0] != "A" else "C") + text[1:] for text in own["a"][5:8]]
    reverse = own["a"][8][::-1].translate(str.maketrans("ACGT", "TGCA"))
    write_fasta("train_enhancer.fa", own["a"])
    write_fasta("train_non_enhancer.fa", own["b"])
    write_fasta("test_enhancer.fa", [*own["c"], *own["a"][:5], *near, reverse])
    write_fasta("test_non_enhancer.fa", [*own["d"], *own["f"][:2]])
    write_fasta("val_enhancer.fa", own["e"])
    write_fasta("val_non_enhancer.fa", own["f"])
    done = command(
        "check", "train_*", "test_*", "--validation", "val_*", "-o", "out", "--no-pdf", "--strict"
    )
    assert done.exit_code == 1, done.output
    results = evalspec.load_results("out")
    assert overlap(results) == {"copy": (6, 2), "sequence": (9, 2)}
    assert results.records.findings[0].n_by_class == {"negative": (0, 32), "positive": (6, 39)}
    assert set(results.estimates.model) == {"nearest", "composition"}
    assert "numbered separately" in done.output
    assert done.output.strip().endswith(Path("out/methods/review.txt").read_text().strip())

    assert command("run", "out/spec.yaml", "-o", "again", "--no-pdf").exit_code == 0
    first, second = (json.loads(Path(f, "results.json").read_text()) for f in ("out", "again"))
    second["provenance"]["created"] = first["provenance"]["created"]
    assert first == second
    assert command("verify", "out").exit_code == 0


@pytest.mark.parametrize("title", ["s{}|{}|x", "s{} label={}", "s{}_{}"])
def test_classes_in_fasta_headers(random, title):
    train = letters(random, 40)
    write_fasta("train.fa", train, title)
    write_fasta("test.fa", [*train[:3], *letters(random, 27)], title)
    results = evalspec.check("train.fa", "test.fa")
    assert results.records.findings[0].n_by_class == {"negative": (2, 15), "positive": (1, 15)}


def test_numbered_files_are_pieces_and_a_list_of_peptides_has_no_header(random):
    peptides = letters(random, 60, 12, "ACDEFGHIKLMNPQRSTVWY")
    for name, own in zip(("tr_1", "tr_2", "te_1", "te_2"), (0, 15, 29, 45), strict=True):
        Path(f"{name}.txt").write_text("\n".join(peptides[own : own + 15]))
    results = evalspec.check("tr_*", "te_*")
    assert (results.records.tasks[0].n, results.records.tasks[0].outcome_kind) == (60, "none")
    assert overlap(results)["copy"] == (1, 0)


def test_a_header_in_capitals_is_no_peptide(random):
    for name in ("train", "test"):
        peptides = letters(random, 30, 12, "ACDEFGHIKLMNPQRSTVWY")
        Path(f"{name}.csv").write_text("\n".join(["PEPTIDE", *peptides]))
    results = evalspec.check("train.csv", "test.csv")
    assert (results.records.tasks[0].n, overlap(results)["copy"]) == (60, (0, 0))


def test_row_numbers_neither_accuse_nor_hide_copies(random):
    train, test = measured(random, 200, origin="a"), measured(random, 80, origin="b")

    def numbered(table):
        return table.assign(id=np.arange(len(table)), no=np.arange(len(table)) + 1)

    assert not violations(evalspec.check(numbered(train), numbered(test)))
    copied = pd.concat([test, train[100:104].round(3).assign(origin="b")])
    assert overlap(evalspec.check(numbered(train), numbered(copied)))["copy"] == (4, 0)


def test_two_cohorts_with_their_own_numbers_are_not_one(random):
    """The second cohort is a subset of a larger one, so it skips some numbers."""
    train = measured(random, 300, pid=np.arange(300) + 1)
    numbers = random.choice(np.arange(5, 200), 70, replace=False)
    results = evalspec.check(train, measured(random, 70, pid=numbers))
    assert not violations(results)
    assert "numbered separately" in results.review
    assert overlap(evalspec.check(train, train.iloc[numbers]))["copy"] == (70, 0)


def test_ids_from_one_are_trusted_if_the_same_people_were_measured_again(random):
    def visit(traits):
        measures = (traits + random.normal(0, 0.4, traits.shape)).round(3)
        return pd.DataFrame(measures, columns=["a", "b", "c"]).assign(
            id=np.arange(len(traits)) + 1, label=random.integers(2, size=len(traits))
        )

    people, others = random.normal(size=(2, 300, 3))
    assert violations(evalspec.check(visit(people), visit(people)))
    assert not violations(evalspec.check(visit(people), visit(others)))
    # Rows of one number are alike in any two files that are sorted alike.
    assert not violations(evalspec.check(*(visit(np.sort(own, 0)) for own in (people, others))))


def test_a_receptor_is_a_copy_only_if_both_chains_are(random):
    alpha, beta = (letters(random, 90, 14, "ACDEFGHIKLMNPQRSTVWY") for _ in range(2))
    train = pd.DataFrame({"CDR3a": alpha[:60], "CDR3b": beta[:60]})
    test = pd.DataFrame({"CDR3a": alpha[:8] + alpha[68:], "CDR3b": beta[:3] + beta[63:]})
    found = overlap(evalspec.check(train, test))
    assert (found["copy"], found["cdr3a"]) == ((3, 0), (8, 0))


def test_a_follow_up_time_among_the_predictors_is_named(random):
    train, test = (
        measured(random, 80, time=random.exponential(size=80), died=np.arange(80) % 2)
        for _ in range(2)
    )
    assert '"time", which may record follow-up' in evalspec.check(train, test).review


def test_variants_of_one_sequence_get_an_additive_baseline(random):
    sites = letters(random, 300, 3, "ACDEFGHIKL")
    table = pd.DataFrame(
        {
            "sequence": [f"MQYKLILNGKTLKGETTTEAVDAATAEKVFKQYAND{own}WTYDDATK" for own in sites],
            "target": [own.count("A") + random.normal(0, 0.1) for own in sites],
        }
    ).drop_duplicates("sequence")
    results = evalspec.check(table[:180], table[180:])
    assert results.estimates.query("model == 'additive' and metric == 'pearson'").value.item() > 0.9
    assert set(results.findings.query("check == 'single_feature'").status) == {"not_assessable"}


def test_ids_from_one_are_trusted_if_the_records_agree(random):
    train = measured(random, 100, id=range(100), born=random.integers(1930, 1990, 100))
    test = measured(random, 30, id=range(30), born=train.born[:30])
    assert overlap(evalspec.check(train, test))["copy"] == (30, 0)


def test_patients_are_violations_and_sites_and_dates_are_described(random):
    def visits(patients):
        n, day = len(patients), pd.Timestamp("2020-01-01")
        dates = (day + pd.to_timedelta(random.integers(900, size=n), "D")).astype(str)
        table = measured(random, n, PatientID=patients, hospital=np.arange(n) % 3, date=dates)
        return table.assign(source="registry", died=random.integers(2, size=n))

    visits(np.arange(200) // 2).to_csv("train.csv")
    visits(np.arange(194, 280) // 2).to_csv("leaky.csv")
    visits(np.arange(200, 280) // 2).to_csv("sound.csv")
    leaky, sound = (evalspec.check("train.csv", f"{name}.csv") for name in ("leaky", "sound"))
    assert (overlap(leaky)["patient_id"], violations(leaky)) == ((6, 0), {"patient_id"})
    assert (overlap(sound)["hospital"], violations(sound)) == ((80, 0), set())
    assert set(sound.estimates.model) == {"linear"}
    assert "No test observation has the same PatientID" in sound.review


def test_a_guessed_outcome_excludes_no_row(random):
    train = measured(random, 60, label=[0, 1] * 30)
    test = pd.concat([measured(random, 30, label=[0, 1] * 15), train[:5].assign(label=np.nan)])
    results = evalspec.check(train, test)
    assert (overlap(results)["copy"], results.records.tasks[0].excluded) == ((5, 0), [])
    assert "We excluded 5" in evalspec.check(train, test, outcome="label").review


def test_variants_match_in_another_notation():
    train = pd.DataFrame({"chrom": "chr1", "pos": range(100, 200), "ref": "A", "alt": "G"})
    test = pd.DataFrame(
        {"chrom": "1", "pos": [100, 101, 300, 102], "ref": "A", "alt": list("GGGT")}
    )
    results = evalspec.check(train, test)
    assert overlap(results) == {"copy": (2, 0), "locus": (3, 0)}
    assert violations(results) == {"duplicates"}


def test_pairs_that_are_new_on_one_side_pass_and_smiles_keep_their_case(random):
    proteins = letters(random, 30, 40, "ACDEFGHIKLMNPQRSTVWY")

    def pairs(ring):
        return pd.DataFrame({"smiles": [ring + "C" * k for k in range(30)], "target": proteins})

    results = evalspec.check(pairs("c1ccccc1"), pairs("C1CCCCC1"))
    assert overlap(results) == {"copy": (0, 0), "smiles": (0, 0), "target": (30, 0)}
    assert not violations(results)
    assert "homologs may be in both sets" in results.review


def test_a_reversed_pair_is_a_copy():
    names = [f"P{k:05}" for k in range(60)]
    train = pd.DataFrame({"protein_a": names[:-1], "protein_b": names[1:]})
    test = pd.DataFrame({"protein_a": [names[1], names[9]], "protein_b": [names[0], names[30]]})
    assert overlap(evalspec.check(train, test))["copy"] == (1, 0)


def test_a_bed_file_loses_no_row_to_a_header():
    Path("a.bed").write_text("chr1\t100\t200\nchr1\t500\t600\nchr2\t900\t950\n")
    Path("b.bed").write_text("chr1\t150\t250\nchr1\t600\t700\nchr2\t500\t600\n")
    assert overlap(evalspec.check("a.bed", "b.bed"))["locus"] == (1, 0)


def test_identifiers_and_texts_that_repeat_within_a_set_are_still_compared():
    def table(numbers, column, form):
        return pd.DataFrame({column: [form.format(k) for k in (*numbers, *numbers[:20])]})

    for column, form in (("scan_id", "A{}"), ("note", "the {} of a long sentence in a corpus")):
        sets = (table(numbers, column, form) for numbers in (range(500, 700), range(695, 795)))
        assert violations(evalspec.check(*sets))


def test_a_baseline_that_fails_leaves_the_verdict(random):
    train, test = measured(random, 60, label=0), measured(random, 30, label=[0, 1] * 15)
    results = evalspec.check(train, test)
    assert (results.estimates.empty, overlap(results)["copy"]) == (True, (0, 0))
    assert "No baseline was fitted" in results.review


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["a.csv", "none.csv"], "no such file"),
        (["a.csv", "none_*.csv"], "no file matches"),
        (["a.csv", "[ab].csv", "b.csv"], "Put each wildcard in quotes"),
        (["*.csv", "b.csv"], "both train and test"),
        (["a.csv", "other.csv"], "no column in common"),
        (["a.csv", "empty.csv"], "no rows"),
        (["a.csv", "b.csv", "--outcome", "weigth"], 'Did you mean "weight"'),
        (["a.csv", "b.csv", "--identity", "30"], "Write 30% as 0.3"),
        (["a.csv", "b.csv", "--identity", "0.3"], "no column holds sequences"),
    ],
)
def test_bad_input(arguments, message):
    for name, text in {"a": "1,2\n", "b": "3,4\n", "empty": ""}.items():
        Path(f"{name}.csv").write_text(f"age,weight\n{text}")
    Path("other.csv").write_text("u,v\n1,2\n")
    done = command("check", *arguments)
    assert (done.exit_code, message in done.output) == (2, True), done.output


@pytest.mark.skipif(not DATA.exists(), reason="the public data are absent")
@pytest.mark.parametrize(
    ("pattern", "sets", "expected", "leaks"),
    [
        ("audits/ienhancer/*.{}.txt", "cv ind", {"copy": (100, 0)}, True),
        ("promoters/{}_negative*", "train test", {"locus": (4101, 0)}, True),
        ("audits/thermompnn/*_{}.csv", "train test val", {"sequence": (0, 52)}, False),
        # Its test proteins are new, but many have a homolog in the training set.
        ("pairs/*_cold_{}.*", "train test val", {"smiles": (0, 83), "protein": (0, 129)}, True),
        ("pairs/*_random_{}.*", "train test val", {"protein": (973, 32)}, True),
    ],
)
def test_published_splits(pattern, sets, expected, leaks):
    train, test, *others = (DATA / pattern.format(name) for name in sets.split())
    results = evalspec.check(train, test, validation=others or None)
    assert expected.items() <= overlap(results).items()
    assert bool(violations(results)) == leaks


@pytest.mark.parametrize("visits", [1, 3])
def test_patients_who_are_numbered_in_each_file_are_the_same_only_if_alike(random, visits):
    def cohort(n):
        table = measured(random, n, patient_id=np.arange(n) + 1, sex=random.choice(["f", "m"], n))
        return pd.concat([table] * visits, ignore_index=True)

    def again(table):
        return table + random.normal(0, 0.5, table.shape)

    numbers = ["age", "bmi", "crp", "ldl"]
    train, test = cohort(200), cohort(80)
    results = evalspec.check(train, test)
    assert "patient_id" not in violations(results)
    assert overlap(results)["copy"] == (0, 0)
    assert "numbered separately" in results.review
    same = train[train.patient_id <= 80].reset_index(drop=True)
    for later in (test.assign(sex=same.sex), test.assign(**again(same[numbers]))):
        assert max(overlap(evalspec.check(train, later)).values()) == (len(test), 0)
    # Unrelated measurements prove nothing, and nor do other codes for the same sex.
    recoded = test.assign(sex=same.sex.map({"f": "m", "m": "f"}))
    for pair in ((train.drop(columns="sex"), test.drop(columns="sex")), (train, recoded)):
        assert violations(evalspec.check(*pair))


def test_a_random_split_of_each_patients_rows_is_flagged_whatever_else_they_share(random):
    table = measured(random, 600, patient_id=np.arange(600) % 60 + 1).sample(frac=1, random_state=0)
    assert "patient_id" in violations(evalspec.check(table[:450], table[450:]))


@pytest.mark.parametrize("columns", [("seq_a", "seq_b"), ("smiles", "target")])
def test_the_proteins_of_pairs_are_searched_for_homologs(random, columns):
    known, new = (letters(random, 30, 80, "ACDEFGHIKLMNPQRSTVWY") for _ in range(2))

    def pairs(proteins, first):
        drugs = [f"{'C' * (first + k)}(=O)N" for k in range(30)]
        partners = drugs if "smiles" in columns else np.roll(proteins, 1)
        return pd.DataFrame(dict(zip(columns, (partners, proteins), strict=True)))

    assert not violations(evalspec.check(pairs(known, 1), pairs(new, 31)))
    new[0] = known[0][:60] + new[0][60:]
    results = evalspec.check(pairs(known, 1), pairs(new, 31))
    assert violations(results) == {"homologs"}
    assert overlap(results)["homologs"] == (1 if "smiles" in columns else 2, 0)


def test_a_predictor_with_spreadsheet_errors_is_kept_and_they_are_counted(random):
    table = measured(random, 200, grade=np.arange(200) % 5)
    table = table.assign(died=1 * (table.bmi + random.normal(0, 0.3, 200) > 0)).astype(str)
    table.loc[[3, 4, 170], "bmi"] = ["#DIV/0!", "#VALUE!", "#DIV/0!"]
    table.loc[5, "grade"] = "#REF!"
    table[:140].to_csv("train.csv", index=False)
    table[140:].to_csv("test.csv", index=False)
    results = evalspec.check("train.csv", "test.csv")
    assumed = " ".join(results.records.spec["report"]["audit"]["assumed"])
    assert "is a missing value (3 cells)" in assumed
    assert "is a missing value (1 cell)" in assumed
    assert results.estimates.query("metric == 'auroc'").value.item() > 0.9

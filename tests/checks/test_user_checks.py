"""A user's own leakage check, from a file or an installed package."""

import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import evalspec
from evalspec.checks.registry import load_checks
from evalspec.plan.validate import validate
from tests.helpers import command, one, variants, write_study

EXAMPLES = Path(__file__).parents[2] / "examples"
PILOT = """
from pathlib import Path
from evalspec import Check

Path(__file__).with_name("ran").touch()

def run(audit, limit=0):
    rows = (audit.column("phase") == "pilot") & audit.tested
    message = f"{rows.sum()} <b>test</b> {audit.noun} come from the pilot study."
    yield audit.found(rows.sum() > limit, message, "violation", rows, n=rows.sum())

CHECK = Check(
    run=run, title="Pilot data", leakage="benchmark", problem="the test set includes pilot data",
    advice="The model was designed on them.",
)
"""
ENTRY = {"kind": "pilot", "function": "mine.py:CHECK", "columns": "phase"}


def study(folder, code=PILOT, leakage=(ENTRY,), **blocks):
    (folder / "mine.py").write_text(code)
    table = variants().assign(phase=["pilot"] * 7 + ["main"] * 392 + [None], row=range(400))
    return write_study(folder, table, {"id": "row"}, leakage=list(leakage), **blocks)


def findings(path):
    return evalspec.run(path, allow_code=True).findings


def test_it_reaches_strict_claims_and_a_report_that_renders_without_it(tmp_path):
    claims = {"good": {"kind": "at_least", "model": "good", "metric": "auroc", "value": 0.6}}
    path, out = study(tmp_path, claims=claims), tmp_path / "out"
    assert command("run", path, "--allow-code", "--strict", "-o", out, "--no-pdf").exit_code == 1
    assert list(pd.read_csv(out / "rows/leakage/flagged.csv").row) == list(range(7))
    (tmp_path / "mine.py").unlink()
    (out / "report.html").unlink()
    assert command("report", out, "--no-pdf").exit_code == 0
    page = (out / "report.html").read_text()
    assert "Leakage violation: the test set includes pilot data" in page
    assert "Leakage checks that raised a concern: pilot data." in page
    assert "7 &lt;b&gt;test&lt;/b&gt; observations come from the pilot study." in page
    (claim,) = evalspec.load_results(out).records.claims
    assert claim.caveat_checks == ["pilot"]
    assert claim.caveats[0].endswith("The model was designed on them.")


def test_a_second_entry_accepts_its_findings_and_params_reach_it(tmp_path):
    accepted = study(tmp_path, leakage=[{"kind": "pilot", "accepted": "Sealed."}, ENTRY])
    found = evalspec.run(accepted, allow_code=True).records.findings
    assert [(f.n, f.accepted, f.fails_strict) for f in found if f.check == "pilot"] == [
        (7, "Sealed.", False)
    ]
    lenient = study(tmp_path, leakage=[ENTRY | {"params": {"limit": 7}}])
    assert one(findings(lenient), check="pilot").status == "not_flagged"


def test_no_code_runs_without_permission_nor_in_validate(tmp_path):
    path = study(tmp_path)
    with pytest.raises(evalspec.EvalspecError, match=r"leakage\.0\.function.*--allow-code"):
        evalspec.run(path)
    assert "needs --allow-code" in command("validate", path).output
    assert not (tmp_path / "ran").exists()


def test_a_plain_function_sees_the_outcome_and_predictions_and_cannot_change_them(tmp_path):
    code = """
from sklearn.metrics import roc_auc_score

def f(audit):
    y, score = audit.outcome, audit.predictions("good")
    value = roc_auc_score(y, score)
    y[:], score[:] = 0, 0
    return audit.found(value > 0.99, "It was measured.", model="good", value=value)
"""
    entries = [{"kind": kind, "function": "mine.py:f"} for kind in ("too_good", "again")]
    results = evalspec.run(study(tmp_path, code, entries), allow_code=True)
    expected = pytest.approx(roc_auc_score(variants().label, variants().good))
    assert one(results.findings, check="again").value == expected
    assert results.records.checks["too_good"].title == "Too good"


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        ("1 / 0", "raised ZeroDivisionError"),
        ("raise SystemExit(0)", "raised SystemExit"),
        ("pass", "gave no finding"),
        ("yield from ()", "gave no finding"),
        ("return False", "gave a bool, and not a finding"),
        ("yield audit.found(False, 'Fine.'); 1 / 0", "raised ZeroDivisionError"),
        ("yield audit.found(None, 'Fine.')", "not True or False"),
        ("yield audit.found(False, '')", "needs a `message`"),
        ("yield audit.found(False, 'Fine.', value=float('nan'))", "`value` is nan"),
        ("yield audit.found(True, 'Bad.', 'fatal')", "invalid `severity`"),
        ("yield audit.found(True, 'Bad.', rows=[3, 4])", "`rows` must hold"),
        ("yield audit.found(True, 'Bad.', model='god')", 'no model "god"'),
        ("yield audit.found(False, 'Fine.', severty='violation')", 'no field "severty"'),
        ("audit.column('gene')", "not among the `columns`"),
    ],
)
def test_a_check_that_fails_is_an_error_and_never_a_pass(tmp_path, body, complaint):
    path = study(tmp_path, f"def CHECK(audit):\n    {body}")
    with pytest.raises(evalspec.EvalspecError, match=f'leakage.0: the check "pilot" .*{complaint}'):
        findings(path)


@pytest.mark.parametrize(
    ("code", "entries", "complaint"),
    [
        ("CHECK = 3", [ENTRY], "is not a check"),
        (PILOT.replace('"benchmark"', '"other"'), [ENTRY], "invalid `leakage`"),
        (PILOT, [ENTRY | {"kind": "duplicates"}], "name of a built-in check"),
        (PILOT, [ENTRY, ENTRY | {"function": "mine.py:run"}], "another check has this name"),
        (PILOT, [ENTRY | {"columns": "phaze"}], 'Did you mean "phase"'),
        (PILOT, [ENTRY | {"function": "absent.py:CHECK"}], "absent.py|cannot be read"),
        (PILOT, ["pilot"], 'no kind "pilot"'),
    ],
    ids=range(7),
)
def test_a_badly_declared_check_is_refused(tmp_path, code, entries, complaint):
    with pytest.raises(evalspec.EvalspecError, match=complaint):
        findings(study(tmp_path, code, entries))


def test_an_installed_check_runs_when_it_is_named_and_needs_no_permission(tmp_path, monkeypatch):
    site = tmp_path / "site"
    (info := site / "pilots-1.0.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Name: pilots\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[evalspec.checks]\npilot = pilots:CHECK\n")
    (site / "pilots.py").write_text(PILOT)
    monkeypatch.syspath_prepend(site)
    assert "pilot" not in set(evalspec.run(study(tmp_path, leakage=["duplicates"])).findings.check)
    path = study(tmp_path, leakage=[{"kind": "pilot", "columns": "phase"}])
    task = validate(path).document.tasks["main"]
    assert not (site / "ran").exists()
    assert one(evalspec.run(path).findings, check="pilot").n == 7
    assert pickle.loads(pickle.dumps(load_checks(task, tmp_path)))["pilot"].title == "Pilot data"


def test_the_example_finds_that_three_predictors_identify_the_gene(tmp_path):
    for name in ("own_check", "missense"):
        shutil.copytree(EXAMPLES / name, tmp_path / name)
    found = findings(tmp_path / "own_check/spec.yaml")
    assert one(found, check="near_copies", split="new_genes").status == "not_flagged"
    assert one(found, check="near_copies", split="random").value > 0.99


def test_with_many_outcomes_it_sees_each_and_knows_where_one_is_missing(tmp_path):
    (tmp_path / "mine.py").write_text("""
import numpy as np

def f(audit):
    n = np.isnan(audit.outcome).sum()
    yield audit.found(n > 0, f"{n} are missing.", n=n)
    yield audit.found(True, "It was examined.", "violation" if n else "warning")
""")
    table = variants().assign(a=lambda t: t.effect, b=lambda t: t.weak.where(t.index >= 5))
    path = write_study(
        tmp_path,
        table,
        {"outcome": {"columns": ["a", "b"], "kind": "continuous"}},
        models={"m": {"column": {"a": "good", "b": "good"}}},
        leakage=[{"kind": "missing", "function": "mine.py:f"}],
    )
    first, second = findings(path).query("check == 'missing'").itertuples()
    assert (first.status, first.n, second.severity) == ("flagged", 5, "violation")


def test_the_options_of_checks_are_read_without_a_numerical_library():
    code = "import sys, evalspec.checks.registry as r; r.option_blocks(); print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", code], cwd=EXAMPLES.parent, text=True)
    assert not {"numba", "pandas", "scipy", "sklearn"} & set(imported.split())

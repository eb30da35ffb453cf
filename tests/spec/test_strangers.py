"""Specs that someone else wrote, or that some editor saved."""

import json
import re
import subprocess
import sys

import pytest
from sklearn.utils import all_estimators

import evalspec
from evalspec.plan.resolve import resolve, resolved_spec
from evalspec.spec.estimators import SCIKIT_LEARN_MODULES
from tests.fuzz.specs import is_accepted, mutant
from tests.helpers import ROOT, command, refusal, spec, write_study

HEAD = "evalspec: 1\ndata: {path: table.csv, outcome: label}\n"
FITTED = HEAD + "splits: {cv: {}}\nmodels: {m: {kind: estimator, estimator: glm, features: a, %s}}"


def entries(n, value="{}"):
    return "{" + ", ".join(f"n{number}: {value}" for number in range(n)) + "}"


PAST_LIMITS = [
    ("at most 1 MB", "#" * 1_000_001),
    ("200,000 values", "a: [" + "1," * 499_000 + "]"),
    ("characters", f"a: &a {'x' * 400_000}\nb: [{'*a,' * 100_000}]"),
    ("32 levels", "[\n" * 400_000),
    ("32 levels", "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(200))),
    ("2,000 is", HEAD + f"tasks: {entries(2001)}"),
    ("Each task repeats", HEAD + f"models: {entries(900, '{column: a}')}\ntasks: {entries(900)}"),
    ("1,000 is", HEAD + f"models: {entries(1001)}"),
    ("100 is", HEAD + f"splits: {entries(101)}"),
    (
        "2,000,000 tests",
        HEAD + f"models: {entries(900, '{column: a}')}\nsplits: {entries(9)}\n"
        "comparisons: {splits: all}",
    ),
    ("at most 1,000,000", HEAD + "inference: {resamples: 1000000000000}"),
    ("2 to 200", HEAD + "splits: {cv: {folds: 999999999}}"),
    ("at most 100 items", FITTED % "seeds: 999999999"),
    ("200 candidates", FITTED % f"tune: {entries(500, '[1, 2]')}"),
    ("at most 12", HEAD + "models: {m: {kind: kmer, column: a, k: 99}}"),
]
CAPPED = """
import resource, sys, time
from evalspec import EvalspecError
from evalspec.plan.validate import validate

resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
for path in sys.argv[1:]:
    # The system ends the process if one refusal takes seconds of its time.
    resource.setrlimit(resource.RLIMIT_CPU, (int(time.process_time()) + 3, -1))
    try:
        validate(path)
    except EvalspecError as found:
        print(repr(str(found)))
"""


def test_a_spec_past_a_limit_is_refused_under_caps_on_memory_and_time(tmp_path):
    paths = [tmp_path / f"{number}.yaml" for number in range(len(PAST_LIMITS))]
    for path, (_, text) in zip(paths, PAST_LIMITS, strict=True):
        path.write_text(text)
    said = subprocess.check_output([sys.executable, "-c", CAPPED, *paths], cwd=ROOT, text=True)
    for (limit, _), line in zip(PAST_LIMITS, said.splitlines(), strict=True):
        assert limit in line


def test_a_dict_has_limits_too():
    endless, wide = spec(), ["x"]
    endless["report"] = endless
    for _ in range(20):
        wide = [wide] * 9
    for content, limit in (endless, "32 levels"), (spec(title=wide), "200,000 values"):
        with pytest.raises(evalspec.EvalspecError, match=limit):
            evalspec.run(content)


def estimator(name, **params):
    model = {"kind": "estimator", "estimator": name, "features": "good", "params": params}
    return {"splits": {"cv": {"folds": 2}}, "models": {"m": model}}


@pytest.mark.parametrize(
    ("blocks", "reason"),
    [
        (estimator("planted.Model"), "--allow-code"),
        (estimator("sklearn.pipeline.Pipeline", memory="x"), "modules of estimators"),
        (estimator("sklearn.feature_extraction.text.CountVectorizer"), "modules of estimators"),
        (estimator("sklearn.datasets.fetch_openml"), "modules of estimators"),
        (estimator("sklearn.svm._base.np.load"), "has no"),
        (estimator("sklearn.ensemble.BaggingClassifier", estimator="planted.Model"), "not accept"),
        (estimator("sklearn.ensemble.BaggingClassifier", estimator={"estimator": "planted.Model"}),
         "not accept"),
        (estimator("sklearn.neighbors.KNeighborsClassifier", metric="planted.f"), "fit failed"),
    ],
)  # fmt: skip
def test_nothing_but_an_estimator_is_imported(tmp_path, monkeypatch, blocks, reason):
    (tmp_path / "planted.py").write_text("class Model: pass")
    monkeypatch.syspath_prepend(tmp_path)
    assert reason in refusal(**blocks)
    assert "planted" not in sys.modules


def test_no_estimator_that_a_spec_may_name_takes_a_file():
    def takes_a_file(kind):
        names = " ".join(set(kind._get_param_names()) - {"fit_path"})
        return re.search(r"\b(memory|input|\w*(file|path|dir|home|url|download)\w*)\b", names)

    modules = {kind.__module__.split(".")[1] for _, kind in all_estimators() if takes_a_file(kind)}
    assert {"pipeline", "feature_extraction"} <= modules
    assert not modules & set(SCIKIT_LEARN_MODULES)


def test_edited_results_run_no_code_and_write_nothing_outside(tmp_path):
    out, title = tmp_path / "a/out", "{{ 7 * 191 }} {% raise %} {0} %s"
    path = write_study(tmp_path, title=title, splits={"cv": {"by": "gene"}})
    assert command("run", path, "-o", out, "--no-pdf").exit_code == 0
    assert title in (out / "report.html").read_text()
    (tmp_path / "model.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    stored = json.loads((out / "results.json").read_text())
    stored["spec"]["models"]["m"] = {"kind": "python", "factory": "model.py:f", "features": "good"}
    (out / "results.json").write_text(json.dumps(stored))
    before = sorted(tmp_path.rglob("*"))
    assert "--allow-code" in command("verify", out).stderr
    assert command("report", out, "--no-pdf").exit_code == 0
    (out / "results.json").write_text(json.dumps(stored).replace('"cv"', '"/../../../cv"'))
    assert command("report", out, "--no-pdf").exit_code in (0, 2)
    assert [p for p in tmp_path.rglob("*") if p not in before and out not in p.parents] == []


@pytest.mark.parametrize("block", ["tasks", "splits", "models"])
def test_a_name_is_no_path(block):
    assert "cannot be a name" in refusal(**{block: {"../x": {}}})


def test_the_version_inside_a_task_is_refused():
    assert "set it at the top" in refusal(tasks={"a": {"evalspec": 1}})


TEXT = 'evalspec: 1\ntitle: "Étude"\ndata:\n  outcome: label\n  where: {gene: {not: "TP53"}}\n'


@pytest.mark.parametrize(
    "saved",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.replace("\n", "\r\n").encode("utf-16"),
        ("\ufeff" + TEXT).encode("utf-16-be"),
        TEXT.replace(": ", ":\t").encode(),
        re.sub('"(.*?)"', "\u201c\\1\u201d", TEXT).encode(),
        re.sub('"(.*?)"', "\u2018\\1\u2019", TEXT).encode(),
    ],
    ids=["BOM", "UTF-16 and CRLF", "big-endian", "tab after key", "curly", "single curly"],
)
def test_a_spec_loads_as_editors_save_it(tmp_path, saved):
    (tmp_path / "plain.yaml").write_bytes(TEXT.encode())
    (tmp_path / "saved.yaml").write_bytes(saved)
    plain, other = (resolved_spec(resolve(tmp_path / f"{n}.yaml")) for n in ("plain", "saved"))
    assert (other, other["title"]) == (plain, "Étude")


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (TEXT.encode("cp1252"), "UTF-8"),
        (TEXT.replace("  ", "\t").encode(), "has a tab"),
        (TEXT.replace("  ", "\xa0\xa0").encode(), "no-break space"),
        (TEXT.replace("evalspec: ", "evalspec:\xa0").encode(), "no-break space"),
        (TEXT.replace('"TP53"', "[\u201cTP53, p53\u201d]").encode(), "curly quotes"),
        (f"```yaml\n{TEXT}```".encode(), "fence"),
    ],
)
def test_a_refusal_names_the_cause(tmp_path, saved, cause):
    (tmp_path / "spec.yaml").write_bytes(saved)
    assert cause in command("validate", tmp_path / "spec.yaml").stderr


def test_mutants_are_accepted_or_refused(tmp_path):
    def accepted(seed):
        (tmp_path / "spec.yaml").write_bytes(mutant(seed))
        return is_accepted(tmp_path / "spec.yaml")

    assert set(map(accepted, range(300))) == {True, False}

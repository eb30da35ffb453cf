import re
import sys
from html import unescape
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import yaml
from pypdf import PdfReader

import evalspec
from evalspec.metrics.registry import METRICS
from evalspec.report import formats
from evalspec.report.figures import flow
from evalspec.report.references import catalogue
from evalspec.report.study import StudyView
from evalspec.results.records import Average
from tests.helpers import ROOT, command, one, refusal, run, variants, write_study

HOSTILE = '<script>x</script> {{ 7*7 }} $\\frac$ <img src="file:///etc/hosts"> \x1b[31m'


@pytest.mark.usefixtures("shared_cache")
def test_the_shipped_study(tmp_path):
    pytest.importorskip("weasyprint", exc_type=(ImportError, OSError), reason="needs Pango")
    result = command("run", ROOT / "specs/missense.yaml", "-o", tmp_path)
    estimates = pd.read_csv(tmp_path / "tables/estimates.csv")
    new, random = (
        one(estimates, model="trees", metric="auroc", split=s) for s in ("new_genes", "random")
    )
    assert random.low > new.high
    html = (tmp_path / "report.html").read_text()
    pdf = " ".join(page.extract_text() for page in PdfReader(tmp_path / "report.pdf").pages)
    for text in (html, pdf, result.stdout):
        assert f"{new.low:.3f} to {new.high:.3f}" in text
        assert "3 planned hypothesis tests" in " ".join(text.split())
    assert all(link.startswith(("data:", "#")) for link in re.findall('(?:src|href)="(.*?)"', html))
    assert re.findall(r"Table (\d+)\.", html) == [
        str(n) for n in range(1, html.count("<table") + 1)
    ]


def test_users_text_stays_text(tmp_path):
    table = variants().assign(group=np.resize([HOSTILE, "=cmd()"], 400), id=lambda t: "=" + t.id)
    results = run(
        table.rename(columns={"group": "@group"}),
        {"id": "id"},
        title=HOSTILE,
        models={"a": {"column": "good", "label": HOSTILE}, "b": {"column": "weak"}},
        splits={"s": {"by": "@group", "folds": "each", "label": HOSTILE}},
    )
    results.write(tmp_path, pdf=False)
    for html in ((tmp_path / "report.html").read_text(), results._repr_html_()):
        assert "<script" not in html
        assert 'src="file' not in html
        assert "{{ 7*7 }}" in html
    labels = ElementTree.parse(tmp_path / "figures/estimates.svg").getroot().itertext()
    assert any(label.startswith("<script>") for label in labels)
    for path in tmp_path.rglob("*.csv"):
        assert not re.search(r'(^|,)"?[=@]', path.read_text(), re.MULTILINE)


def test_without_pango_the_html_is_still_written(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "weasyprint", None)
    result = command("run", write_study(tmp_path), "-o", tmp_path / "out")
    assert result.exit_code == 0
    assert (tmp_path / "out/report.html").exists()
    [line] = [line for line in result.stderr.splitlines() if "baseline" not in line]
    assert "libpango" in line


def test_a_report_with_nothing_to_estimate(tmp_path):
    table = variants(4).assign(label=[0, 1, 0, 1], good=np.nan, weak=1.0)
    run(table, baselines={"weak": {"column": "weak"}}).write(tmp_path, pdf=False)
    assert "no test observation is scored" in (tmp_path / "report.html").read_text()


def test_different_rows_are_said_beside_the_estimates():
    table = variants()
    blocks = {"baselines": {"weak": {"column": "weak"}}}
    assert "different subsets" not in run(table, **blocks)._repr_html_()
    table.loc[:50, "weak"] = np.nan
    assert "different subsets" in run(table, **blocks)._repr_html_()


def test_keys_in_warnings_are_set_as_code():
    html = run(axes={"gene": {"column": "gene"}}, inference={"cluster": "rows"})._repr_html_()
    assert "<code>inference.cluster</code>" in html


def test_a_lower_error_is_better():
    data = {"outcome": {"column": "effect", "kind": "continuous"}}
    results = run(data=data, baselines={"weak": {"column": "weak"}}, metrics="rmse")
    assert "significantly better" in results._repr_html_()


@pytest.mark.parametrize(("p", "text"), [(0.0502, "0.0502"), (0.3, "0.30"), (1e-9, "<0.0001")])
def test_a_p_value_is_not_rounded_across_alpha(p, text):
    assert formats.p_value(p) == text


def written(results, folder):
    results.write(folder, pdf=False)
    return (folder / "report.html").read_text()


def test_the_shortest_spec_has_no_empty_section(tmp_path):
    html = written(run(), tmp_path)
    assert re.findall(r'<section id="(\w+)"', html) == [
        "summary", "data", "models", "performance", "leakage", "limitations", "methods",
        "probast", "checklists", "provenance", "notes",
    ]  # fmt: skip
    assert "found no violation" not in html
    assert "The observations were assumed to be independent" in html.partition("<nav")[0]


def test_many_tasks_share_tables_and_few_are_shown_in_full(tmp_path):
    table = variants(1000).assign(part=np.arange(1000) % 10)
    tasks = {f"t{k}": {"data": {"where": {"part": k}}} for k in range(10)}
    blocks = {"baselines": {"weak": {"column": "weak"}}, "tasks": tasks}
    results = run(table, report={"tasks": "t7"}, **blocks)
    html = written(results, tmp_path)
    assert [path.name for path in (tmp_path / "figures").iterdir()] == ["t7"]
    assert all(f">{task}</td>" in html for task in tasks)
    wins = results.comparisons.significant.eq(True).sum()
    assert 0 < wins < 10
    assert f"significantly better in {wins}" in html
    assert 'Did you mean "t7"?' in refusal(table, report={"tasks": "t77"}, **blocks)


def test_a_long_table_is_cut_and_its_file_is_whole(tmp_path):
    models = {f"m{k}": {"column": "good"} for k in range(50)}
    html = written(run(models=models, comparisons={"pairs": [["m0", "m1"]]}), tmp_path)
    [name] = re.findall(r"10 more rows are in (\S+\.csv)", html)
    assert len(pd.read_csv(tmp_path / name)) == 50


def test_characteristics_agree_with_pandas():
    table = variants().assign(side=np.resize(["train", "train", "test"], 400))
    table["sex"] = np.resize(["F", "m", "M", "NA", "F"], 400)
    table.loc[::7, "weak"] = np.nan
    model = {"kind": "estimator", "estimator": "glm", "features": ["weak", "sex"]}
    found = run(table, models={"a": model}, splits={"s": {"given": "side"}})
    found = found.records.tasks[0].characteristics
    outcome, weak, sex = found.variables
    for index, rows in enumerate([table, *(table[table.side == s] for s in ("train", "test"))]):
        assert list(found.sides.values())[index] == len(rows)
        assert outcome.levels["positive"][index] == rows.label.sum()
        assert weak.quartiles[index] == pytest.approx(
            rows.weak.quantile([0.25, 0.5, 0.75]).tolist()
        )
        assert weak.missing[index] == rows.weak.isna().sum()
        assert sex.levels["M"][index] == rows.sex.isin(["m", "M"]).sum()
        assert sex.missing[index] == (rows.sex == "NA").sum()


@pytest.mark.parametrize(("least", "named"), [(None, 0), (4, 2), (1000, 0)])
def test_min_cell_decides_which_groups_are_named(least, named, tmp_path):
    table = variants().assign(site=["Rare"] * 4 + ["Common"] * 396)
    claims = {"fair": {"kind": "equitable", "model": "good", "across": "site", "margin": 0.9}}
    results = run(
        table, models={"good": {"column": "good"}}, subgroups=["site"], claims=claims,
        report={"min_cell": least} if least else {},
    )  # fmt: skip
    assert results.estimates.subgroup.nunique() == named
    everything = written(results, tmp_path) + (tmp_path / "results.json").read_text()
    assert ("Rare" in everything) == ("site=Common" in everything) == (named > 0)
    assert results.claims.verdict[0] != "supported"


def test_small_groups_that_are_left_out_in_turn_are_not_named():
    table = variants(120).assign(person=[f"Patient{k // 3}" for k in range(120)])
    results = run(table, splits={"s": {"by": "person", "folds": "each"}})
    assert "Patient" not in results.records.model_dump_json()


def test_the_listed_spec_is_the_same_plan(tmp_path):
    tasks = {"a": {}, "b": {"metrics": ["auprc"]}}
    results = run(tasks=tasks, splits={"z": {"by": "gene", "folds": 3}, "y": {"folds": 3}})
    [listed] = re.findall("<pre[^>]*>(.*)</pre>", written(results, tmp_path), re.DOTALL)
    again = evalspec.run(yaml.safe_load(unescape(listed)), data=variants())
    assert again.records.provenance.plan_hash == results.records.provenance.plan_hash


def test_every_metric_has_its_references():
    sources = {work for metric in METRICS.values() for work in metric.source.split("; ")}
    assert sources <= set(catalogue())


def test_an_unknown_statement_is_refused_with_the_nearest():
    assert 'Did you mean "funding"?' in refusal(report={"statements": {"fundng": "None."}})


@pytest.mark.parametrize(
    ("numbers", "text"),
    [
        ((0.6634, 0.4412, 0.8291), "0.663 (0.441 to 0.829)"),
        ((0.6634, 0.6512, 0.6791), "0.663 (0.651 to 0.679)"),
        ((0.99581, 0.99524, 0.99638), "0.9958 (0.9952 to 0.9964)"),
        ((0.2421, 0.0041, 0.4812), "0.242 (0.004 to 0.481)"),
    ],
)
def test_three_decimals_unless_the_interval_needs_more(numbers, text):
    fields = dict(zip(("value", "low", "high"), numbers, strict=True))
    assert formats.with_limits(Average(model="a", metric="auroc", n_tasks=2, **fields)) == text


@pytest.mark.parametrize("pair", [["ours", "weak"], ["good", "ours"]])
def test_a_declared_test_does_not_hide_the_strongest_baseline(pair):
    table = variants().assign(ours=lambda t: t.good + t.weak)
    baselines = {name: {"column": name} for name in ("weak", "good")}
    results = run(
        table, models={"ours": {"column": "ours"}}, baselines=baselines,
        comparisons={"pairs": [pair]},
    )  # fmt: skip
    html = results._repr_html_()
    assert re.search("with good, the strongest of the 2 baselines, .*in auROC −", html)
    assert results.comparisons.in_family.sum() == 1


def test_models_that_lack_the_same_rows_can_be_ranked():
    table = variants()
    table.loc[:50, ["good", "weak"]] = np.nan
    assert (
        "different subsets" not in run(table, baselines={"weak": {"column": "weak"}})._repr_html_()
    )


def test_every_connector_of_the_flow_diagram_ends_at_a_box(monkeypatch):
    drawn, draw = [], flow._draw
    monkeypatch.setattr(flow, "_draw", lambda *parts: drawn.append(parts) or draw(*parts))
    models = {"m": {"kind": "estimator", "estimator": "glm", "features": "good"}}
    splits = {"internal": {"bootstrap": 20}, "cv": {"folds": 2}}
    list(flow.flow_figures(StudyView(run(models=models, splits=splits).records).views[0], {}))
    [(frames, links)] = drawn
    assert {ys[-1] for _, ys in links} <= {top for _, top, *_ in frames}

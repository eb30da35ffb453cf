import re
import sys
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader

from evalspec.report import formats
from tests.helpers import ROOT, command, one, run, variants, write_study

HOSTILE = '<script>x</script> {{ 7*7 }} $\\frac$ <img src="file:///etc/hosts"> \x1b[31m'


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
        assert "3 tests were declared" in text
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
    assert "no test row is scored" in (tmp_path / "report.html").read_text()


def test_different_rows_are_said_beside_the_estimates():
    table = variants()
    blocks = {"baselines": {"weak": {"column": "weak"}}}
    assert "different rows" not in run(table, **blocks)._repr_html_()
    table.loc[:50, "weak"] = np.nan
    assert "different rows" in run(table, **blocks)._repr_html_()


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

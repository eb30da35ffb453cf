"""Each addition that CONTRIBUTING.md shows is one file and one line of registration."""

import re
import sys
from dataclasses import replace
from types import ModuleType

import pyarrow as pa
import pytest
from pyarrow import orc

import evalspec
from evalspec.checks import registry as checks
from evalspec.metrics import METRICS
from evalspec.metrics import registry as metrics
from evalspec.metrics.metric import UNBOUNDED
from evalspec.report import sections
from evalspec.report.study import StudyView
from evalspec.spec.files import FORMATS
from tests.helpers import ROOT, variants

MEAN_DIFFERENCE = """
from evalspec.metrics.counts import ratio

def prepare(metrics, data):
    y, score = data.y, data.score
    totals = data.summed([y, y * score, 1 - y, (1 - y) * score])

    def statistic(counts):
        events, of_events, others, of_others = totals(counts)
        return {m.name: ratio(of_events, events) - ratio(of_others, others) for m in metrics}

    return statistic
"""


def test_a_new_check_reader_section_and_metric_work_together(tmp_path, monkeypatch):
    shown = re.findall("```python\n(.*?)```", (ROOT / "CONTRIBUTING.md").read_text("utf-8"), re.S)
    names = "checks.small_folds", "data.orc", "report.sections.inputs", "metrics.difference"
    for name, code in zip(names, [*shown, MEAN_DIFFERENCE], strict=True):
        monkeypatch.setitem(sys.modules, f"evalspec.{name}", module := ModuleType(name))
        exec(code, vars(module))
    monkeypatch.setattr(checks, "BUILT_IN", (*checks.BUILT_IN, "small_folds"))
    monkeypatch.setitem(FORMATS, "orc", ("orc:Orc", ".orc"))
    entry = sections.Entry("inputs", "Input files", "inputs")
    monkeypatch.setattr(sections, "OUTLINE", [entry, *sections.OUTLINE])
    kernel = "evalspec.metrics.difference:prepare"
    metric = replace(METRICS["cohens_d"], kind="difference", range=UNBOUNDED, prepare=kernel)
    monkeypatch.setitem(metrics._BY_ANY_NAME, "difference", metric)

    table = variants().assign(fold=lambda own: own.index % 2)
    orc.write_table(pa.Table.from_pandas(table), tmp_path / "table.orc")
    results = evalspec.run(
        {
            "evalspec": 1,
            "data": {"path": str(tmp_path / "table.orc"), "outcome": "label"},
            "splits": {"cv": {"given": "fold"}},
            "models": {"m": {"column": "good", "trained_in": "cv"}},
            "metrics": ["difference"],
        }
    )

    means = table.groupby(["fold", "label"]).good.mean().unstack()
    assert results.estimates.value.item() == pytest.approx((means[1] - means[0]).mean())
    assert "small_folds" in set(results.findings.check)
    first = sections.build_sections(StudyView(results.records), {})[0]
    assert first.blocks[0].text.endswith(f"table.orc has {len(table):,} rows.")

"""Wherever the report calls a p-value adjusted, it is the adjusted one."""

import re

import pytest

from tests.helpers import run
from tests.report.text import report_text


@pytest.mark.parametrize(
    ("raw", "adjusted", "verdict"),
    [(0.011, 0.033, "was significantly"), (0.021, 0.063, "was not significantly different")],
)
def test_the_first_page_and_the_table_print_the_adjusted_p_value(raw, adjusted, verdict):
    baselines = {name: {"column": name} for name in ("weak", "effect")}
    records = run(baselines=baselines, metrics=["auroc"]).records
    tested = {"p": raw, "p_adjusted": adjusted, "significant": adjusted <= 0.05}
    comparisons = [found.model_copy(update=tested) for found in records.comparisons]
    text = report_text(records.model_copy(update={"comparisons": comparisons}))
    for section in ("summary", "methods"):
        assert set(re.findall(r"adjusted p\s=\s(\d\.\d+)", text[section])) == {str(adjusted)}
        assert verdict in text[section]
    assert str(raw) not in text["summary"]
    assert f"| {raw} | {adjusted}" in text["comparisons"]

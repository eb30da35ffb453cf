"""The summary that `run` prints."""

from evalspec.cli.terminal import print_summary
from evalspec.report import formats
from tests.helpers import run, variants


def test_it_shows_labels_and_what_a_score_adds(capsys):
    records = run(
        models={"good": {"column": "good", "adjust": ["weak"], "label": "Ours [/v2]"}},
        splits={"s": {"test": 0.5, "label": "Held [out]"}},
    ).records
    print_summary(records)
    said = capsys.readouterr().out
    assert "Held [out]" in said
    assert "\n Ours [/v2] " in said
    effect = next(e for e in records.estimates if e.metric.startswith("adjusted"))
    gain = records.comparisons[0]
    assert (
        f"Adding “Ours [/v2]” to weak changed the auROC by {formats.point(gain)} (95% CI "
        f"{formats.limits(gain)}). The adjusted odds ratio per SD of “Ours [/v2]” was "
        f"{formats.point(effect)} (95% CI {formats.limits(effect)})."
    ) in said


def test_it_says_when_a_declared_test_could_not_be_made(capsys):
    table = variants().assign(rare=lambda t: t.weak.where(t.label == 1))
    for columns, said in (
        (["weak"], "level of 5%.\n"),
        (["rare"], "5%. The planned test could not be carried out. "),
        (["weak", "rare"], "5%. 1 of the planned tests could not be carried out."),
    ):
        print_summary(run(table, baselines={c: {"column": c} for c in columns}).records)
        assert said in capsys.readouterr().out

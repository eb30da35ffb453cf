"""Run sheets against the known resolutions, and sample sizes against R and simulation."""

import re
from itertools import combinations
from math import ceil

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtri
from statsmodels.stats.power import TTestIndPower, TTestPower

import evalspec
from evalspec.analyses.experiments.design import make_design
from evalspec.analyses.experiments.power import (
    Goal,
    d_for_size,
    gain_for_rows,
    rows_for_auroc,
    size_for_d,
)
from tests.helpers import command, infer, run


def names(n):
    return [f"f{k}" for k in range(n)]


def signs(design):
    header, *rows = design.sheet(1, 0)
    table = pd.DataFrame(rows, columns=header)
    return table, 2 * table[design.factors].to_numpy() - 1


# The highest resolutions, from Box, Hunter and Hunter's table.
@pytest.mark.parametrize(
    ("n", "runs", "resolution"),
    [(3, 4, 3), (4, 8, 4), (7, 8, 3), (5, 16, 5), (8, 16, 4), (10, 16, 3), (6, 32, 6), (7, 32, 4),
     (11, 32, 4), (7, 64, 7), (8, 64, 5), (11, 64, 4), (9, 128, 6), (10, 128, 5), (11, 128, 5)],
)  # fmt: skip
def test_a_fraction_has_the_best_resolution_and_the_aliases_shown(n, runs, resolution):
    design = make_design(names(n), runs)
    _, x = signs(design)
    words = (w for k in range(1, n + 1) for w in combinations(range(n), k))
    shortest = next(len(w) for w in words if np.ptp(x[:, w].prod(axis=1)) == 0)
    assert (len(x), design.resolution, shortest) == (runs, resolution, resolution)
    same = {}
    for word in [*combinations(range(n), 1), *combinations(range(n), 2)]:
        same.setdefault(x[:, word].prod(axis=1).tobytes(), []).append(
            ":".join(f"f{k}" for k in word)
        )
    assert sorted(design.aliases()) == sorted(terms for terms in same.values() if terms[1:])
    assert 2 ** make_design(names(n), resolution=resolution).n_base <= runs


def test_blocks_hide_no_main_effect():
    table, x = signs(make_design(names(5), blocks=4))
    assert list(table.block.value_counts()) == [8] * 4
    assert not pd.DataFrame(x).groupby(table.block).sum().any(axis=None)
    with pytest.raises(evalspec.EvalspecError, match="hide a main effect"):
        make_design(names(7), runs=8, blocks=2)


def test_the_filled_sheet_is_the_input_of_the_analysis(tmp_path):
    sheet = tmp_path / "sheet.csv"
    arguments = "design", *names(10), "--runs", 16, "--seeds", 2, "--blocks", 2, "-o", sheet
    said = command(*arguments).stdout
    table = pd.read_csv(sheet)
    table["response"] = 0.1 * table.f7 + table.block + np.random.default_rng(0).normal(0, 0.005, 32)
    table.to_csv(sheet, index=False)
    assert command(*arguments).exit_code == 2
    (tmp_path / "spec.yaml").write_text(said[said.index("evalspec: 1") :])
    found = evalspec.run(tmp_path / "spec.yaml").effects.set_index("term")
    assert found.significant["f7"]
    assert found.value.drop("f7").abs().max() < 0.01
    assert found.value["f7"] == pytest.approx(0.1, abs=0.005)
    assert f"f7 = {found.aliases['f7'].replace(', ', ' = ')}\n" in said


# From R's power.t.test(strict = TRUE).
@pytest.mark.parametrize(
    ("d", "paired", "each"),
    [(0.2, 198.1508, 393.4057), (0.5, 33.3671, 63.7656), (0.8, 14.3028, 25.5246)],
)
def test_sizes_for_d(d, paired, each):
    sizes = [size_for_d(d, Goal(), form) for form in (True, False)]
    assert sizes == pytest.approx([paired, each], abs=1e-3)
    assert f"{ceil(paired)} pairs" in command("power", "--d", d).stdout


def simulated(random, n, auroc, difference, prevalence, correlation, size=1, icc=0.0):
    """A group's rows share a class, and the share `icc` of their noise."""
    group = np.arange(n) // size
    y = (random.random(n) < prevalence)[group]
    noise = random.multivariate_normal([0, 0], [[1, correlation], [correlation, 1]], (2, n))
    noise = np.sqrt(icc) * noise[0][group] + np.sqrt(1 - icc) * noise[1]
    return y, (noise + np.sqrt(2) * ndtri([auroc + difference, auroc]) * y[:, None]).T, group


def power_at(n, *assumed, runs=600):
    random = np.random.default_rng(0)
    draws = (simulated(random, n, *assumed) for _ in range(runs))
    return np.mean([infer(y, list(scores), unit=group)[1].p < 0.05 for y, scores, group in draws])


@pytest.mark.parametrize("assumed", [(0.8, 0.05, 0.3, 0.5), (0.9, 0.02, 0.1, 0.8)])
def test_power_at_the_recommended_rows(assumed):
    assert power_at(ceil(rows_for_auroc(*assumed, Goal())), *assumed) == pytest.approx(
        0.8, abs=0.05
    )


def test_power_at_the_recommended_groups(tmp_path):
    assumed = 0.75, 0.06, 0.4, 0.5, 5, 0.4
    flags = "--auroc", "--difference", "--prevalence", "--correlation", "--group-size", "--icc"
    stated = command("power", *(part for pair in zip(flags, assumed, strict=True) for part in pair))
    y, (new, old), gene = simulated(np.random.default_rng(1), 5000, *assumed)
    run(
        pd.DataFrame({"label": y, "good": new, "old": old, "gene": gene}),
        axes={"gene": {"column": "gene"}},
        baselines={"old": {"column": "old"}},
    ).write(tmp_path, pdf=False)
    for said in (stated, command("power", "--pilot", tmp_path, "--difference", 0.06)):
        n = int(re.search(r"([\d,]+) rows", said.stdout)[1].replace(",", ""))
        assert power_at(n, *assumed) == pytest.approx(0.8, abs=0.05)


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["--d", 0],
        ["--d", "nan"],
        ["--difference", 0.3, "--auroc", 0.8, "--prevalence", 0.1],
        ["--n", 1],
        ["--n", 50, "--d", 0.5],
        ["--n", 50, "--auroc", 0.8],
    ],
)
def test_bad_requests_are_refused(arguments):
    assert command("power", *arguments).exit_code == 2


@pytest.mark.parametrize(("n", "alpha"), [(3, 0.05), (30, 0.05), (400, 0.001)])
def test_the_detectable_d_has_the_power_that_statsmodels_gives(n, alpha):
    for paired, test in ((True, TTestPower()), (False, TTestIndPower())):
        d = d_for_size(n, Goal(alpha), paired)
        assert size_for_d(d, Goal(alpha), paired) == pytest.approx(n)
        assert test.power(d, n, alpha) == pytest.approx(0.8)
    assert "a d of 0.499 with 64 in each" in command("power", "--n", 64).stdout
    assert "Paired: a d of over 10" in command("power", "--n", 2).stdout


def test_the_detectable_difference_is_the_inverse_of_the_size(tmp_path):
    run(baselines={"weak": {"column": "weak"}}, axes={"gene": {"column": "gene"}}).write(
        tmp_path, pdf=False
    )
    stated = "--auroc", 0.8, "--prevalence", 0.1, "--group-size", 5, "--icc", 0.3
    for assumed in (stated, ("--pilot", tmp_path)):
        said = command("power", "--difference", 0.02, "--tests", 3, *assumed).stdout
        n = re.search(r"([\d,]+) rows", said)[1].replace(",", "")
        assert " of 0.0200," in command("power", "--n", n, "--tests", 3, *assumed).stdout
    assert "No gain is large enough" in command("power", "--n", 20, *stated).stdout
    assert command("power", "--n", 3, "--pilot", tmp_path).exit_code == 2


def test_power_at_the_detectable_gain():
    gain = gain_for_rows(0.8, 600, 0.3, 0.5, Goal())
    assert power_at(600, 0.8, gain, 0.3, 0.5) == pytest.approx(0.8, abs=0.05)

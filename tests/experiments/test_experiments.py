"""Experiments against R's values, published averages and simulation."""

import json
from itertools import product

import numpy as np
import pandas as pd
import pytest
import scipy.stats
import statsmodels.formula.api as smf

import evalspec
from evalspec.analyses.experiments.benchmark import Nesting
from tests.helpers import ROOT, SHARED, command, needs_shared, one, refusal, run, variants

ABC = ["pretrained", "lora", "augmentation"]


@pytest.fixture
def analyse(tmp_path):
    def analysed(table, kind, method="holm", **keys):
        table.to_csv(tmp_path / "runs.csv", index=False)
        keys = keys if kind == "benchmark" else {"response": "y"} | keys
        experiment = {"kind": kind, "path": str(tmp_path / "runs.csv"), **keys}
        study = {"evalspec": 1, "multiple_testing": {"method": method}}
        return evalspec.run(study | {"experiments": {"e": experiment}})

    return analysed


def grid(seed=0, seeds=3):
    table = pd.DataFrame(product((0, 1), (0, 1), (0, 1), range(seeds)), columns=[*"abc", "seed"])
    noise = np.random.default_rng(seed).normal(0, 0.01, len(table))
    return table.assign(y=0.1 * table.a + 0.02 * table.seed + noise)


@needs_shared
@pytest.mark.parametrize(
    ("entry", "keys"),
    [("factorial.effects", {}), ("factorial_seeds.effects_blocked", {"seed": "seed"})],
)
def test_effects_match_r(analyse, entry, keys):
    entries = json.loads((SHARED / "oracle/expected.json").read_text())["entries"]
    expected = next(e for e in entries if e["id"] == entry)
    table = pd.read_csv(SHARED / "oracle" / expected["input"])
    found = analyse(table, "factorial", response="performance", factors=ABC, **keys).effects
    ours = dict(zip(found.term, found.value, strict=True))
    if keys:
        ours |= dict(zip("p:" + found.term, found.p, strict=True))
        ours |= {"se": found.se[0], "df": found.df[0]}
    assert ours == pytest.approx(expected["value"], abs=1e-10)
    assert found.low.notna().all() == bool(keys)


def test_an_unbalanced_design_matches_a_formula_fit(analyse):
    table = grid().drop([0, 1, 7, 20])
    results = analyse(table, "factorial", factors=[*"abc"], seed="seed")
    signed = table.assign(**{name: 2 * table[name] - 1 for name in "abc"})
    fit = smf.ols("y ~ a * b * c + C(seed)", signed).fit()
    for effect in results.effects.itertuples():
        assert [effect.low, effect.high] == pytest.approx(list(2 * fit.conf_int().loc[effect.term]))
    assert "unbalanced" in " ".join(results.records.experiments[0].notes)


def test_false_alarms_and_coverage_with_a_seed_effect(analyse):
    alarms = covered = 0
    for seed in range(2000):
        table = grid(seed).assign(y=lambda t: t.y - 0.1 * t.a)
        found = analyse(
            table, "factorial", "bonferroni", factors=[*"ab"], seed="seed", order=1
        ).effects
        alarms += found.significant.any()
        covered += ((found.low < 0) & (found.high > 0)).mean()
    assert alarms / 2000 <= 0.06
    assert 0.93 <= covered / 2000 <= 0.97


def test_factors_switched_together_are_one_term(analyse):
    table = grid().assign(larger=lambda t: t.a).rename(columns={"a": "pretrained"})
    found = analyse(table, "factorial", factors=["pretrained", "larger", "b"], seed="seed").effects
    assert not {"pretrained", "larger"} & set(found.term)
    assert "Aliased with larger" in one(found, term="pretrained + larger").note


def test_factors_that_exclude_each_other_have_no_effects(analyse):
    found = analyse(grid().query("a + b + c == 2"), "factorial", factors=[*"abc"], order=1).effects
    assert found.value.isna().all()


def test_a_factor_that_follows_the_blocks_has_no_effect(analyse):
    table = grid().assign(gpu=lambda t: t.a)
    found = one(analyse(table, "factorial", factors=[*"ab"], blocks="gpu").effects, term="a")
    assert np.isnan(found.value)
    assert "confounded" in found.note


def test_levels_seeds_and_copies_as_people_write_them(analyse):
    table = grid()
    plain = analyse(table, "factorial", factors=[*"ab", "c"], seed="seed").effects
    worded = table.assign(a=table.a.map({0: "None", 1: "LoRA"}), b=table.b.map({0: "z", 1: "x"}))
    factors = {"a": [], "b": ["Z", "x"], "c": []}
    found = analyse(pd.concat([worded, worded[:5]]), "factorial", factors=factors, seed="seed")
    assert list(found.effects.low) == pytest.approx(list(plain.low))
    own_seeds = analyse(table.assign(seed=range(24)), "factorial", factors=[*"abc"], seed="seed")
    assert own_seeds.effects.df[0] == 16
    with pytest.raises(evalspec.EvalspecError, match="needs two levels"):
        analyse(table, "factorial", factors=["seed"])


def test_groups_of_features_are_refitted():
    table = variants(2000).assign(noise=np.random.default_rng(1).normal(size=2000))
    model = {"kind": "estimator", "estimator": "glm", "features": ["good", "noise"]}
    factors = {"signal": "go*", "junk": "noise"}
    blocks = {
        "models": {"m": model},
        "splits": {"s": {"folds": 4}},
        "experiments": {"e": {"kind": "factorial", "model": "m", "factors": factors}},
    }
    results = run(table, **blocks)
    means = [setting.mean for setting in results.records.experiments[0].settings]
    assert means[0] == 0.5
    assert means[3] == pytest.approx(one(results.estimates, metric="auroc").value, abs=1e-3)
    assert results.effects.value[0] == pytest.approx(sum(means[2:]) / 2 - sum(means[:2]) / 2)
    assert list(results.effects.significant) == [True, False, False]
    factors["junk"] = "weak"
    assert 'no feature "weak"' in refusal(table, **blocks)


def test_optimism_is_what_picking_among_equals_gains(analyse):
    table, found = pd.DataFrame(product(range(20), range(4)), columns=["rate", "seed"]), []
    for seed in range(100):
        runs = table.assign(y=np.random.default_rng(seed).normal(size=80))
        effects = analyse(runs, "sensitivity", parameters="rate", seed="seed").effects
        found.append(effects.set_index("term").value)
    mean = pd.concat(found, axis=1).mean(axis=1)
    # The expected largest of 20 standard normal values is 1.867.
    assert mean["best"] == pytest.approx(1.867 / 2, abs=0.08)
    assert mean["best_on_fresh_runs"] == pytest.approx(0, abs=0.15)
    lowest = analyse(runs, "sensitivity", parameters="rate", direction="lower").effects
    assert one(lowest, term="best").value == pytest.approx(runs.groupby("rate").y.mean().min())
    wide = runs.pivot(index="rate", columns="seed", values="y")
    fresh = np.mean([wide[k][wide.drop(columns=k).mean(axis=1).idxmin()] for k in wide])
    assert one(lowest, term="best_on_fresh_runs").value == pytest.approx(fresh)


def test_labels_saved(analyse):
    table = pd.DataFrame(
        product(("new", "old"), (10, 100, 1000, 10000), range(4)), columns=["m", "n", "seed"]
    )
    keys = {"size": "n", "model": "m", "seed": "seed"}
    truth, covered = np.log(table.n * np.where(table.m == "new", 5, 1)), 0
    for seed in range(200):
        noisy = table.assign(y=truth + np.random.default_rng(seed).normal(0, 0.2, 32))
        found = one(analyse(noisy, "learning_curve", **keys).effects, term="new")
        covered += found.low < 5 < found.high
    assert covered / 200 >= 0.92
    exact = analyse(table.assign(y=-truth), "learning_curve", direction="lower", **keys)
    assert exact.effects.value[0] == pytest.approx(5)
    beyond = analyse(table.assign(y=truth), "learning_curve", against="new", **keys).effects
    assert "does not reach" in beyond.note[0]


@needs_shared
def test_proteingym(analyse):
    folder = SHARED / "data/proteingym"
    table = pd.read_csv(folder / "DMS_substitutions_Spearman_DMS_level.csv")
    published = pd.read_csv(folder / "Summary_performance_DMS_substitutions_Spearman.csv")
    keys = {"task": "DMS ID", "average": ["UniProt ID", "Selection Type"]}
    others = ["MSA_Neff_L_category", "Taxon"]
    with pytest.raises(evalspec.EvalspecError, match="another scale"):
        analyse(table, "benchmark", ignore=others, **keys)
    results = analyse(table, "benchmark", ignore=[*others, "Number of Mutants"], **keys)
    found = results.effects.set_index("term").loc[published.Model_name]
    assert list(found.value) == pytest.approx(list(published.Average_Spearman), abs=5.01e-4)
    errors = list(published.Bootstrap_standard_error_Spearman)
    assert list(found.gap_se.fillna(0)) == pytest.approx(errors, abs=1e-3)
    assert "could also rank first" in results.records.experiments[0].headline


def board(seed, tasks=30):
    random = np.random.default_rng(seed)
    scores = random.normal(size=(tasks, 1)) + random.normal(0, 0.3, (tasks, 6))
    return pd.DataFrame(scores + np.array([0, 0, 0, 0, 0, -0.6]), columns=[*"abcdef"]).assign(
        task=range(tasks)
    )


def test_a_best_model_is_seldom_put_out_of_the_tie(analyse):
    found = [
        analyse(board(seed), "benchmark", task="task", ignore=[]).effects for seed in range(150)
    ]
    by_model = pd.concat(found).assign(out=lambda t: t.significant.eq(True)).groupby("term")
    assert np.mean([t.query("term != 'f'").significant.eq(True).any() for t in found]) <= 0.05
    assert by_model.out.mean()["f"] >= 0.95
    assert pd.concat(found).query("term != 'f'").rank_low.eq(1).mean() >= 0.95


def test_skipping_hard_tasks_wins_nothing_and_long_equals_wide(analyse):
    table = board(0)
    table["f"] = table.f.where(table.f > 0.5)
    wide = analyse(table, "benchmark", task="task", models=[*"abcdef"]).effects
    skipper = one(wide, term="f")
    assert np.isnan(skipper["rank"])
    assert skipper.gap < 0 < skipper.value - wide.value[0]
    long = analyse(table.melt("task"), "benchmark", task="task", model="variable", response="value")
    pd.testing.assert_frame_equal(wide, long.effects)


def test_nested_intervals_cover():
    random, group = np.random.default_rng(0), np.repeat(np.arange(30), np.arange(30) % 5 + 1)
    nesting = Nesting.of([np.arange(len(group)), group, group % 3, 0 * group])
    values = random.normal(size=(30, 4000))[group] + random.normal(size=(len(group), 4000))
    mean, se, df = nesting.clusters(values + 5.0 * (group % 3 - 1)[:, None]).mean()
    assert 0.94 <= np.mean(np.abs(mean) < scipy.stats.t.ppf(0.975, df) * se) <= 0.96


def test_a_spec_of_experiments_alone(tmp_path):
    spec = ROOT / "specs/ablation.yaml"
    for arguments in (["validate"], ["plan"], ["run", "-o", tmp_path, "--no-pdf"]):
        assert command(*arguments, spec).exit_code == 0
    assert command("split", spec, "-o", tmp_path).exit_code == 2
    stored = evalspec.load_results(tmp_path)
    assert one(stored.effects, term="pretrained:adapter").value == pytest.approx(0.015, abs=0.006)
    assert len(list((tmp_path / "figures").iterdir())) == 4


def test_an_underpowered_comparison_says_so(tmp_path):
    table = variants().assign(weak=lambda t: t.good + 0.3 * np.cos(np.arange(400)))
    for margin, expected in ((0.001, True), (0.2, False)):
        results = run(table, baselines={"w": {"column": "weak"}}, comparisons={"margin": margin})
        assert one(results.comparisons, metric="auroc").underpowered == expected
        results.write(tmp_path, pdf=False)
        assert ("(underpowered)" in (tmp_path / "report.html").read_text()) == expected


def test_a_run_that_crashed_on_a_hard_seed_wins_nothing(analyse):
    table = pd.DataFrame(product(range(4), range(3)), columns=["rate", "seed"])
    table["y"] = 0.8 - 0.01 * table.rate - 0.2 * (table.seed == 2)
    results = analyse(table[:-1], "sensitivity", parameters="rate", seed="seed")
    assert results.records.experiments[0].settings[0].levels == ["0"]
    assert "3 runs" in results.warnings[0]


def test_what_is_no_model_task_or_repeat_is_refused(analyse):
    table, wide = board(0), {"task": "task", "ignore": []}
    for bad in (table.assign(**{"Unnamed: 0": 1}), table.assign(task=[*range(29), "Average"])):
        with pytest.raises(evalspec.EvalspecError, match="an index or a summary"):
            analyse(bad, "benchmark", **wide)
    epochs = pd.concat([grid(), grid().query("a == 1").assign(y=1)])
    with pytest.raises(evalspec.EvalspecError, match="last epoch"):
        analyse(epochs, "factorial", factors=[*"abc"], seed="seed")


def test_a_leaderboards_names_and_headline(analyse):
    table = board(0).rename(columns={"a": "3.1", "b": "3.10", "c": "4"}).drop(columns=[*"ef"])
    table["d"] = table.d[1:] + 1
    results = analyse(
        table.melt("task"), "benchmark", task="task", model="variable", response="value"
    )
    assert set(results.effects.term) == {"3.1", "3.10", "4", "d"}
    assert "tasks that they share: d." in results.records.experiments[0].headline
    alone = analyse(board(0)[:1], "benchmark", task="task", ignore=[])
    assert "too few tasks" in alone.records.experiments[0].headline


def on_machines():
    """The worst variant ran mostly on the machine that flatters."""
    table = pd.DataFrame(product("abcd", range(4)), columns=["variant", "seed"])
    table["machine"] = [0, 0, 0, 1, 0, 1, 2, 0, 1, 2, 1, 0, 2, 2, 1, 2]
    truth = table.variant.map({"a": 0.03, "b": 0.02, "c": 0.01, "d": 0.0})
    noise = np.random.default_rng(0).normal(0, 0.002, 16)
    return table.assign(y=truth + 0.1 * table.machine + 0.05 * table.seed + noise)


def test_variants_across_machines_match_a_formula_fit(analyse):
    table, keys = on_machines(), {"parameters": "variant", "seed": "seed"}
    assert analyse(table, "sensitivity", **keys).records.experiments[0].settings[0].levels == ["d"]
    [found] = analyse(table, "sensitivity", blocks="machine", **keys).records.experiments
    fit = smf.ols("y ~ variant + C(machine) + C(seed)", table).fit()
    expected = [fit.predict(table.assign(variant=name)).mean() for name in "abcd"]
    assert [setting.mean for setting in found.settings] == pytest.approx(expected)
    assert "adjusted for machine and seed" in found.headline
    assert "cannot be estimated" in found.headline
    for machine in (table.variant, table.variant < "c"):
        with pytest.raises(evalspec.EvalspecError, match="confound the effects"):
            analyse(table.assign(machine=machine), "sensitivity", blocks="machine", **keys)


def test_a_seed_on_a_second_machine_is_no_fresh_run(analyse):
    once = pd.DataFrame(product(range(8), range(3)), columns=["rate", "seed"])
    once["y"] = np.random.default_rng(0).normal(size=24)
    twice = pd.concat([once.assign(gpu="a", y=once.y - 5), once.assign(gpu="b", y=once.y + 5)])
    keys = {"parameters": "rate", "seed": "seed"}
    found = analyse(twice, "sensitivity", blocks="gpu", **keys).effects
    assert list(found.value) == pytest.approx(
        list(analyse(once, "sensitivity", **keys).effects.value)
    )


def test_optimism_across_machines_is_what_picking_among_equals_gains(analyse):
    table, found = pd.DataFrame(product(range(6), range(3)), columns=["rate", "gpu"]), []
    for seed in range(150):
        runs = table.assign(y=5 * (table.gpu - 1) + np.random.default_rng(seed).normal(size=18))
        shuffled = runs.sample(frac=1, random_state=seed)
        found.append(analyse(shuffled, "sensitivity", parameters="rate", blocks="gpu").effects)
    mean = pd.concat(found).groupby("term").value.mean()
    # The expected largest of 6 standard normal values is 1.267.
    assert mean["best"] == pytest.approx(1.267 / 3**0.5, abs=0.08)
    assert mean["best_on_fresh_runs"] == pytest.approx(0, abs=0.12)


def test_a_gaps_d_is_over_the_units_that_they_share(analyse):
    table = board(0, 60).assign(protein=np.arange(60) * np.arange(60) // 100)
    table["b"] = table.b[5:]
    keys, gaps = {"task": "task", "models": [*"abc"], "against": "a"}, table.b - table.a
    for average, units in (([], gaps), (["protein"], gaps.groupby(table.protein).mean())):
        found = analyse(table, "benchmark", average=average, **keys).effects
        assert one(found, term="b").gap_d == pytest.approx(units.mean() / units.std())
        assert np.isnan(one(found, term="a").gap_d)

import numpy as np

from tests.helpers import run, variants

GENE = {"gene": {"column": "gene"}}


def unit(table=None, **blocks):
    return run(table, **blocks).records.tasks[0].unit


def with_genes(*names):
    return variants().assign(gene=np.resize(names, 400))


def test_words_for_missing_values_are_names_only_if_declared():
    table = with_genes("NA", "NULL", "\\N", "A", "B")
    results = run(table, axes=GENE)
    assert results.records.tasks[0].unit.n_units == 242
    assert any("`data.not_missing`" in warning for warning in results.warnings)
    assert run(table, {"not_missing": "NA"}, axes=GENE).records.tasks[0].unit.n_units == 163


def test_dashes_are_missing_and_not_one_group():
    task = run(with_genes("A", "-", "?", ""), axes=GENE).records.tasks[0]
    assert (task.axes[0].n_missing, task.unit.n_units) == (300, 301)


def test_letter_case_does_not_part_a_gene():
    assert unit(with_genes("BRCA1", "brca1", "TP53"), axes=GENE).n_units == 2


def test_genes_that_became_dates():
    assert "spreadsheet" in run(with_genes("SEPT2", "2-Sep"), axes=GENE).warnings[0]


def test_axes_merge_transitively():
    table = variants().assign(a=np.arange(400) // 4, b=(np.arange(400) + 2) // 4)
    table.loc[table.index % 20 >= 18, "b"] = np.nan
    assert unit(table, axes={"a": {"column": "a"}, "b": {"column": "b"}}).n_units == 20


def test_crossed_axes_are_clustered_both_ways():
    table = variants().assign(lab=np.arange(400) % 8)
    found = unit(table, axes=GENE | {"lab": {"column": "lab"}})
    assert (found.axes, found.n_units) == (["lab"], 8)
    assert (found.clustering, found.clusters) == ("multiway", {"gene": 40, "lab": 8})


def test_the_unit_does_not_depend_on_the_order_of_splits():
    splits = {"random": {"folds": 2}, "genes": {"by": "gene", "folds": 2}}
    assert unit(splits=splits) == unit(splits=dict(reversed(splits.items()))) == unit(axes=GENE)


def test_few_units_never_fall_back_to_rows():
    estimates = run(with_genes("A", "B", "C"), axes=GENE).estimates
    assert estimates.low.isna().all()
    assert (estimates.n_units == 3).all()


def test_strata_and_the_cluster_key():
    stratum = {"gene": {"column": "gene", "role": "stratum"}}
    assert unit(axes=stratum).n_units == 400
    assert unit(axes=stratum, inference={"cluster": "gene"}).n_units == 40
    by_rows = run(axes=GENE, inference={"cluster": "rows"})
    assert by_rows.records.tasks[0].unit.n_units == 400
    assert "too narrow" in by_rows.warnings[0]


def test_a_second_crossed_axis_never_narrows_an_interval():
    table = variants(2000).assign(site=np.arange(2000) % 6)
    blocks = {"baselines": {"weak": {"column": "weak"}}}
    by_gene = run(table, axes=GENE, **blocks)
    both = run(table, axes=GENE, splits={"s": {"by": "site", "folds": "each"}}, **blocks)
    overall = both.estimates[both.estimates.subgroup.isna()]
    assert (overall.low <= by_gene.estimates.low).all()
    assert (overall.high >= by_gene.estimates.high).all()
    assert both.comparisons.p[0] >= by_gene.comparisons.p[0]
    assert both.estimates.n_units.max() == 40


def test_the_permutation_test_swaps_genes_beside_delongs_intervals():
    blocks = {"axes": GENE, "baselines": {"effect": {"column": "effect"}}}
    first, second = (
        run(inference={"method": method, "test": "permutation"}, **blocks).comparisons.p[0]
        for method in ("delong", "jackknife")
    )
    assert first == second

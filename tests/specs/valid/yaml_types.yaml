evalspec: 1
title: 2020-01-01
data:
  path: {path: ../table.csv, separator: comma}
  outcome: {column: label, positive: 1}
  where:
    chrom: [01, 08, 010]
    gene: {not: NO}
splits:
  2: {folds: 2}
models:
  forest: &forest
    kind: estimator
    estimator: random_forest
    features: [score, other]
    params: {n_estimators: 5, max_features: 1.0, ccp_alpha: 1e-3, bootstrap: false, max_depth: null}
  stumps: {<<: *forest, params: {n_estimators: 5, max_features: 1}}
multiple_testing: {method: BH, alpha: 5e-2}

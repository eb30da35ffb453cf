# A model that looks better on a random split than on new genes.
# The data are simulated, by examples/missense/simulate.py.
evalspec: 1
title: A missense predictor on new genes (simulated data)

data:
  path: ../examples/missense/variants.csv
  id: [gene, change]
  outcome: {column: label, positive: Pathogenic, negative: Benign, exclude: Uncertain}

axes:
  gene: {column: gene, show_names: true} # variants of one gene are related, so intervals resample genes

splits: # the first is primary
  new_genes: {by: gene, folds: 5, label: New genes}
  random: {folds: 5, label: Random split}

models:
  trees:
    label: Boosted trees
    kind: estimator
    estimator: gradient_boosting
    features: [conservation, burial, substitution, gene_*]

baselines:
  earlier: {column: earlier_score, label: Earlier score}
  logistic:
    label: Logistic regression
    kind: estimator
    estimator: linear
    features: [conservation, burial, substitution]
  gene_prior: {kind: group_mean, by: gene, label: Gene's training rate}

metrics: [auroc, auprc, calibration_slope] # the first is primary

report:
  observations: variants
  event: were pathogenic
  checklists: [tripod_ai, dome]
  statements: # the report lists the rows that are still missing
    data_sources: Simulated variants in 160 genes.
    intended_use: An example of evalspec. The model is of no clinical use.
    treatments: not applicable

# Clinical validation: are the risks calibrated, and would acting on them help?
# The biopsies are real: examples/README.md credits them. The targets below are only examples.
evalspec: 1
title: The risk that a breast mass is malignant

data:
  path: ../examples/biopsy/biopsies.csv
  outcome: {column: diagnosis, positive: malignant, negative: benign}

splits: # with several hospitals, leave each out in turn: {by: hospital, folds: each}
  internal: {folds: 5, label: Cross-validation}

models: # a finished model is a column: {column: risk, output: probability}
  cytology:
    label: Five measures of the nuclei
    kind: estimator
    estimator: glm
    features: [radius, texture, smoothness, concavity, symmetry]

baselines:
  size: {kind: estimator, estimator: glm, features: [radius], label: Radius alone}

metrics: [c_statistic, calibration_slope, oe_ratio, sensitivity, specificity, ppv, net_benefit@0.1]
threshold: {sensitivity: 0.95} # chosen off the test rows
deployment: {prevalence: 0.1} # where the test would be used, malignancy is rarer

claims:
  beats_size: {kind: better, model: cytology, than: size}
  calibrated: {kind: calibrated, model: cytology}

report:
  observations: biopsies
  event: were malignant

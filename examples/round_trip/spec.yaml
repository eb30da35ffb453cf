# A network that is trained elsewhere, on evalspec's folds. The data are simulated.
evalspec: 1
title: A network trained outside evalspec (simulated data)

data:
  path: ../missense/variants.csv
  id: [gene, change]
  outcome: {column: label, positive: Pathogenic, negative: Benign, exclude: Uncertain}

splits:
  new_genes: {by: gene, folds: 3, validation: 0.15}

models:
  tuned: {kind: predictions, path: work/fine_tuned.csv, output: probability, regime: fine_tuned}
  frozen: {kind: probe, embeddings: work/pretrained.npz, control: work/random.npz}

baselines:
  scratch: {kind: predictions, path: work/scratch.csv, output: probability, regime: scratch}
  logistic: {kind: estimator, estimator: linear, features: [conservation, burial, substitution]}

metrics: [auroc, auprc, calibration_slope]

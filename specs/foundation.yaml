# A foundation model: do its frozen embeddings hold more than random weights give?
# The data are simulated, by examples/embeddings/simulate.py. To bring back a fine-tuned
# network's predictions, see examples/round_trip.
evalspec: 1
title: Probing a protein language model (simulated data)

data:
  path: ../examples/embeddings/simulated_proteins.csv
  id: id
  outcome: soluble

axes:
  family: {column: family}

splits:
  new_families: {by: family, folds: 5, label: New families}

models:
  probe: # inner folds choose the layer, and the control becomes a baseline
    label: Linear probe
    kind: probe
    embeddings: ../examples/embeddings/simulated_pretrained.npz
    control: ../examples/embeddings/simulated_random.npz

baselines:
  likelihood: {column: likelihood, regime: zero_shot, label: Zero-shot likelihood}
  classical:
    label: Charge and length
    kind: estimator
    estimator: linear
    features: [charge, length]

report: {observations: proteins, event: were soluble}

# Three analyses of finished runs. The runs are simulated, by examples/runs/simulate.py.
evalspec: 1
title: What a pretrained model owes its skill to (simulated runs)

experiments:
  components:                 # `evalspec design` writes a run sheet like this one
    kind: factorial
    path: ../examples/runs/simulated_ablation.csv
    response: auroc
    factors: [pretrained, adapter, augmented]
    seed: seed
  sweep:
    kind: sensitivity
    path: ../examples/runs/simulated_sweep.csv
    response: auroc
    parameters: [rate, dropout]
    seed: seed
  labels:
    kind: learning_curve
    path: ../examples/runs/simulated_sizes.csv
    response: auroc
    size: labels
    model: model
    seed: seed
    against: scratch

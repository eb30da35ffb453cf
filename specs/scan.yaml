# A mutational scan: does a model predict residues that it has never seen mutated?
# The measurements are real: examples/README.md credits them.
evalspec: 1
title: The stability of protein G mutants at new positions

data:
  path: ../examples/stability/gb1.csv
  id: mutant
  extract: {new_residue: {column: mutant, pattern: "(.)$"}}
  outcome: {column: ddg, kind: continuous}

axes:
  residue: {kind: position, column: mutant} # mutants of one residue are related
  new_residue: {column: new_residue, role: stratum}

splits: # the first is primary. `scheme: contiguous` would hold out whole stretches
  new_positions: {by: residue, folds: 5, label: New positions}
  random: {folds: 5, label: Random split}

models: # add a zero-shot score as `esm: {column: esm, regime: zero_shot}`
  ridge: {kind: estimator, estimator: linear, features: {one_hot: mutant}, label: One-hot ridge}

baselines:
  substitution_mean: {kind: group_mean, by: new_residue, label: New residue's training mean}

metrics: [spearman, rmse]

report: {observations: mutants}

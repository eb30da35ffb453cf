# A polygenic score: what does it add to age, sex and ancestry, and for whom?
# The data are simulated, by examples/polygenic/simulate.py.
evalspec: 1
title: A polygenic score in three populations (simulated data)

data:
  path: ../examples/polygenic/simulated_cohort.csv
  id: person
  outcome: case

axes: # with a table from KING or PLINK: {kind: kinship, column: person, pairs: king.kin0}
  family: {column: family}

splits: # the regressions of `adjust` are fitted off the test rows
  new_families: {by: family, folds: 5, label: New families}

models:
  new: {column: pgs_new, adjust: [age, sex, pc1, pc2], label: New score}

baselines:
  earlier: {column: pgs_earlier, label: Earlier score}

subgroups: [ancestry]

claims:
  improves: {kind: better, model: new, than: earlier}
  portable: {kind: equitable, model: new, across: ancestry, margin: 0.02}

report: {observations: participants, event: were cases}

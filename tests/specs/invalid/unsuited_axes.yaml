evalspec: 1
data: {path: ../table.csv, outcome: label}
axes:
  when: {kind: time, column: effect}
models:
  a: {kind: group_mean, by: when}
splits:
  period: {by: gene, test: {from: 2022-01-01}}
  each: {by: when, folds: each}
  gap: {gap: 3 days}
  scheme: {by: gene, scheme: modulo}
  drop: {by: gene, drop: train}

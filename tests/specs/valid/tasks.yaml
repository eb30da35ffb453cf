evalspec: 1
data: {path: ../table.csv, id: id, outcome: {column: label}}
axes:
  gene: {column: gene}
models:
  ours: {column: score}
baselines:
  other: {column: other}
metrics: [auPRC, AUC]
tasks:
  classes:
  effects:
    data: {outcome: {column: effect, kind: continuous}}
    axes: {gene: null}
    metrics: [spearman]

evalspec: 1
data: {path: ../table.csv, id: id, outcome: label}
axes:
  gene: {column: gene}
models:
  good: {column: score, recalibrate: platt, adjust: other}
baselines:
  weak: {column: other, output: logit, threshold: 0.4}
metrics:
  - AUC
  - recall@5 within gene
  - precision
  - ece
  - {name: ece, bins: 4, binning: mass}
  - net_benefit@20%
  - {name: nri, cuts: [0.2, 0.5]}
threshold: {sensitivity: 0.9}
deployment: {prevalence: 0.01}
subgroups: [{column: other, quantiles: 2}, {purity: gene}]
comparisons: {metrics: [nri, precision at deployment, ece, Recall@5 within gene]}

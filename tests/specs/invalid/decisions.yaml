evalspec: 1
data: {path: ../table.csv, outcome: label}
models:
  a: {column: score, threshold: best}
  b: {column: score, threshold: {sensitivity: 90}}
  c: {column: score, recalibrate: temperature}
  d: {column: score, output: label, threshold: 1}
  e: {column: score, adjust: [waek]}
metrics:
  - recall@0.5
  - net_benefit
  - auroc@5
  - {name: auroc, bins: 5}
  - {name: ece, within: gene}
  - {name: nri, cuts: [0.3, 0.1]}
deployment: {prevalence: 5%}
subgroups: [gen]

evalspec: 1
data: {path: ../table.csv, id: id, outcome: label}
axes:
  chrom: {kind: chromosome, column: chrom}
  when: {kind: time, column: other}
models:
  mean: {kind: constant}
splits:
  later: {by: when, test: 0.3, validation: 0.1, gap: 0.01}
  cutoff: {by: when, test: {from: 0}}
  balanced: {folds: 2, stratify: chrom}
  conditions: {train: {score: {at_most: 0}}}
leakage: [duplicates, {kind: related_rows, axis: chrom, accepted: A stratum.}]

evalspec: 1
data: {path: ../table.csv, outcome: label}
axes:
  place: {kind: region, chromosome: chrom, start: effect, size: big}
  kin: {kind: kinship, column: id, pairs: nowhere.kin0}
  when: {kind: date, column: effect}
models:
  a: {column: score}
splits:
  values: {test: [G1]}
  mixed: {by: gene, test: 0.2, validation: [G1]}
  shares: {test: 0.6, validation: 0.5}
leakage: [duplicate]

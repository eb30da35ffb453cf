evalspec: 1
data: {path: ../table.csv, outcome: label}
models:
  ours: {column: score}

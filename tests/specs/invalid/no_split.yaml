evalspec: 2
data: {path: ../table.csv}
baselines:
  mean: {kind: constant}

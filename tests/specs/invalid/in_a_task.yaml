evalspec: 1
data: {outcome: label}
models:
  ours: {column: scor}
tasks:
  one: {data: {path: ../table.csv}, seed: 1}
  two: {data: {path: ../table.csv, outcome: lable}}
  three: {data: {path: ../tabel.csv}}
  four: {}

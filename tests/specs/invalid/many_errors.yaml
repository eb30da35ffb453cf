evalspec: 1
titel: Many errors
data:
  path: ../table.csv
  id: [ID, position]
  outcome: label
  where: {score: {at_lest: 1}}
axes:
  protein: {column: gene, role: strata}
splits:
  by_gene: {by: gen, folds: 1}
  two words: {folds: 5}
  both: {folds: 5, test: 0.2}
models:
  a: {colum: score}
  b: {column: scor, direction: down}
  b: {column: score}
  c: {kind: estimatr}
  d: {kind: estimator, estimator: os.system, features: [score]}
  e: {kind: estimator, estimator: sklearn.svm.SVD, features: [score]}
  f: {kind: estimator, estimator: glm, features: [label, phylop_*]}
  g: score
metrics: [auroc, rmse]
inference: {level: 95}
comparisons: {pairs: [[a, z]]}
multiple_testing: {method: fdr}

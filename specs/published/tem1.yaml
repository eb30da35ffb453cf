# Data: the TEM-1 scan of Stiffler et al., Cell 2015, with the scores that Meier et al. 2021
# distribute in the esm repository (MIT). The values are those published there.
evalspec: 1
title: Zero-shot scores on TEM-1

data:
  path: data/tem1/BLAT_ECOLX_Ranganathan2015_labeled.csv
  url: https://raw.githubusercontent.com/facebookresearch/esm/2b369911bb5b4b0dda914521b9475cad1656b2ac/examples/variant-prediction/data/BLAT_ECOLX_Ranganathan2015_labeled.csv
  sha256: 66bfe429429e4fea57485e74e84dd2459e442c037f37b79764da8ef63ed25d10
  id: mutant
  outcome: {column: "2500", kind: continuous}
axes:
  residue: {kind: position, column: mutant}
models:
  vae: {column: mutation_effect_prediction_vae_ensemble}
baselines:
  pairwise: {column: mutation_effect_prediction_pairwise}
  independent: {column: mutation_effect_prediction_independent}
metrics: [spearman]

claims:
  vae_value: {kind: value, model: vae, value: 0.775500}
  pairwise_value: {kind: value, model: pairwise, value: 0.717671}
  independent_value: {kind: value, model: independent, value: 0.614151}
  vae_beats_pairwise: {kind: better, model: vae, than: pairwise}

report: {observations: mutants}

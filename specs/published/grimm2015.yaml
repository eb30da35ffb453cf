# Data: Grimm et al., Human Mutation 2015 (GPL-3). The claims are questions put to the data.
evalspec: 1
title: Circularity in pathogenicity predictors

data:
  id: [CHR, Nuc-Pos, REF-Nuc, ALT-Nuc]
  outcome: {column: True Label, positive: 1, negative: -1}
axes:
  protein: {column: Ensembl-Protein-ID}
models:
  fathmm_w: {column: FatHMM-W, direction: lower, label: FatHMM-W}
baselines:
  polyphen2: {column: PolyPhen2, label: PolyPhen-2}
  sift: {column: SIFT, direction: lower, label: SIFT}
  cadd: {column: CADD, label: CADD}

tasks:
  exovar:
    data:
      path: data/grimm2015/exovar_tool_scores.csv
      url: https://raw.githubusercontent.com/dominikgrimm/pathogenicity/e7f4392e3193cc9b05a8e50baf1087876cccd53a/ToolScores/exovar_tool_scores.csv
      sha256: 74c6bdc7709df3c1d2cd460e657f3ab1f0f1b89cdf89fcc8139c313f54ac49e7
  varibench:
    data:
      path: data/grimm2015/varibench_selected_tool_scores.csv
      url: https://raw.githubusercontent.com/dominikgrimm/pathogenicity/e7f4392e3193cc9b05a8e50baf1087876cccd53a/ToolScores/varibench_selected_tool_scores.csv
      sha256: be87b46f5de85b3694abe5b20015a083591d4b72e49e0fc6c8ccf9bb0e15d53d

claims:
  beats_polyphen: {kind: better, task: exovar, model: fathmm_w, than: polyphen2}
  also_within_proteins:
    {kind: better, task: exovar, model: fathmm_w, than: polyphen2, metric: auroc within protein}

report: {observations: variants, event: were pathogenic}

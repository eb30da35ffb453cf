# Data: ProteinGym, by Notin et al., NeurIPS 2023 (MIT).
evalspec: 1
title: The ProteinGym zero-shot leaderboard for substitutions

experiments:
  leaderboard:
    kind: benchmark
    path: data/proteingym/DMS_substitutions_Spearman_DMS_level.csv
    url: https://raw.githubusercontent.com/OATML-Markslab/ProteinGym/bb685245f8f4bb95a5b54b470396c23826cd6284/benchmarks/DMS_zero_shot/substitutions/Spearman/DMS_substitutions_Spearman_DMS_level.csv
    sha256: f432423b87f79ac9778dfac86e3d95be041d246bc618dc0a406b35b0b7466437
    task: DMS ID
    ignore: [Number of Mutants, MSA_Neff_L_category, Taxon]
    average: [UniProt ID, Selection Type]

claims:
  top_average:
    kind: value
    experiment: leaderboard
    model: AIDO Protein-RAG (16B)
    value: 0.518
    source: Summary_performance_DMS_substitutions_Spearman.csv, in the same folder
  first_beats_second:
    {kind: better, experiment: leaderboard, model: AIDO Protein-RAG (16B), than: VenusREM}

# Data: Genomic Benchmarks, by Grešová et al., BMC Genomic Data 2023 (Apache-2.0).
# This counts the test windows that share at least one base with a training window.
evalspec: 1
title: Overlapping windows in the non-TATA promoter split

data:
  path:
    train:
      - path: data/promoters/train_positive.coords.csv.gz
        url: https://raw.githubusercontent.com/ML-Bioinfo-CEITEC/genomic_benchmarks/605d8539830e16c85abe7826990958303ffc5e1c/datasets/human_nontata_promoters/train/positive.csv.gz
        sha256: 8d8824518233a49cd02d9854a28154078bc69f3509719855dd4127a9024a44c9
      - path: data/promoters/train_negative.coords.csv.gz
        url: https://raw.githubusercontent.com/ML-Bioinfo-CEITEC/genomic_benchmarks/605d8539830e16c85abe7826990958303ffc5e1c/datasets/human_nontata_promoters/train/negative.csv.gz
        sha256: 44b93cc1eb1273645d4123078809d9012bed3933605f4da906723a971b5a730e
    test:
      - path: data/promoters/test_positive.coords.csv.gz
        url: https://raw.githubusercontent.com/ML-Bioinfo-CEITEC/genomic_benchmarks/605d8539830e16c85abe7826990958303ffc5e1c/datasets/human_nontata_promoters/test/positive.csv.gz
        sha256: 062277be939aea6538fe5e8a84792916835707e303e833d5ac1e6263c7416894
      - path: data/promoters/test_negative.coords.csv.gz
        url: https://raw.githubusercontent.com/ML-Bioinfo-CEITEC/genomic_benchmarks/605d8539830e16c85abe7826990958303ffc5e1c/datasets/human_nontata_promoters/test/negative.csv.gz
        sha256: 3dd480a549f5e4b12770038e4ecc7f55cbec8101aa89b146fa9c4546ff7fad84
  extract:
    label: {column: file, pattern: '_([a-z]+)\.coords'}
  outcome: {column: label, positive: positive}
axes:
  locus: {kind: region, chromosome: region, start: start, end: end}
splits:
  published: {given: source}
baselines:
  locus_mean: {kind: group_mean, by: locus}
  constant: {kind: constant}

report: {observations: sequences, event: were promoters}

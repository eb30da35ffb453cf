# Regulatory DNA: the activity of mutated lac promoters in a reporter assay.
# The measurements are real: examples/README.md credits them.
evalspec: 1
title: Promoter activity from sequence

data:
  path: ../examples/promoter/lac.csv.gz
  id: sequence # so that a sequence on both sides of the split would be found
  outcome: {column: mean_bin, kind: continuous}

# These are variants of one promoter. For windows of a genome, declare
#   axes: {chrom: {kind: chromosome, column: chrom},
#          locus: {kind: region, chromosome: chrom, start: start, end: end}}
# and hold out chromosomes: {by: chrom, test: [8, 9]}.
splits:
  given: {given: set, label: The split that mavenn gives}

models:
  additive:
    label: Each base at each position
    kind: estimator
    estimator: linear
    features: {one_hot: sequence}
    learning_curve: true

baselines:
  kmers: {kind: kmer, column: sequence, k: 4, label: 4-mer counts}
  composition: {kind: kmer, column: sequence, k: 1, label: GC content}

report: {observations: sequences}

# How much of a protein classifier's skill is the memory of homologs?
# The sequences are real: examples/README.md credits them.
evalspec: 1
title: Viral capsid proteins in new families

data:
  path: ../examples/capsid/proteins.fasta.gz
  id: id
  extract: {capsid: {column: description, pattern: "capsid=(.)"}}
  outcome: capsid

axes:
  family: {kind: homology, column: sequence, identity: 0.3}

splits:
  new_families: {by: family, folds: 5, label: New families}
  random: {folds: 5, label: Random split}

models:
  triplets: {kind: kmer, column: sequence, k: 3, label: 3-mer regression, learning_curve: true}

baselines:
  composition: {kind: kmer, column: sequence, k: 1, label: Composition}
  neighbour: {kind: nearest_neighbour, by: family, label: Nearest neighbour}

report: {observations: proteins, event: were capsid proteins}

# Data: DeepLoc 1.0, by Almagro Armenteros et al., Bioinformatics 2017, as Stärk et al. distribute it (MIT).
# This counts the test proteins with a homolog in one part of the training set, by evalspec's
# definition at 30% identity, which is not the one that the split was made with.
evalspec: 1
title: Homologs across the DeepLoc split

data:
  path:
    train:
      path: data/deeploc/deeploc_our_val_set.fasta
      url: https://raw.githubusercontent.com/HannesStark/protein-localization/7b0be1e64a91db8ad1a8feae994a4d09aa9d7b1b/data_files/deeploc_our_val_set.fasta
      sha256: 5fddf9a7c076c7a0c34e46bdf8a530fddb8cd17a54b28d8e7ebcf3d4fbbf77d6
    test:
      path: data/deeploc/deeploc_test_set.fasta
      url: https://raw.githubusercontent.com/HannesStark/protein-localization/7b0be1e64a91db8ad1a8feae994a4d09aa9d7b1b/data_files/deeploc_test_set.fasta
      sha256: b4d4fb4dbf53e87fb1bff9cbad41919c7c1f2615299a0dd50ecb5a4d002b4b6a
  id: id
  extract:
    location: {column: description, pattern: "^([A-Za-z.]+)"}
  outcome: {column: location, kind: multiclass}
axes:
  family: {kind: homology, column: sequence, identity: 0.3}
splits:
  published: {given: source}
baselines:
  neighbour: {kind: nearest_neighbour, by: family}
  constant: {kind: constant}

report: {observations: proteins}

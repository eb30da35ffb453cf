"""Writes variants.csv: a simulated missense study. No gene, variant or score in it is real.

Genes differ in their share of pathogenic variants, for reasons that no feature records. The
gene-level features say little about the outcome, but together they identify the gene. A flexible
model can therefore learn each gene's share, which helps on a random split and not on new genes.
"""

from pathlib import Path

import numpy as np
import pandas as pd

GENES = 160
RESIDUES = list("ACDEFGHIKLMNPQRSTVWY")


def simulate(seed: int = 0) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    sizes = np.clip(random.lognormal(3.0, 0.7, GENES).astype(int), 3, 150)
    gene = np.repeat(np.arange(GENES), sizes)
    n = len(gene)

    length = random.integers(300, 2500, GENES)
    constraint, expression = random.normal(size=(2, GENES))
    conservation, burial, substitution = random.normal(size=(3, n))
    damage = 1.0 * conservation + 0.6 * burial + 0.5 * substitution
    gene_effect = 0.3 * constraint + random.normal(0, 2.0, GENES)
    pathogenic = random.logistic(size=n) < damage + gene_effect[gene] - 0.8

    position = np.concatenate(
        [np.sort(random.choice(length[g], size, replace=False)) + 1 for g, size in enumerate(sizes)]
    )
    reference = random.integers(20, size=n)
    alternative = (reference + random.integers(1, 20, n)) % 20
    label = np.where(pathogenic, "Pathogenic", "Benign")
    published = damage + random.normal(0, 0.8, n)
    return pd.DataFrame(
        {
            "gene": [f"SIM{g + 1:03}" for g in gene],
            "change": [
                f"{RESIDUES[a]}{p}{RESIDUES[b]}"
                for a, p, b in zip(reference, position, alternative, strict=True)
            ],
            "label": np.where(random.random(n) < 0.05, "Uncertain", label),
            "conservation": conservation,
            "burial": np.where(random.random(n) < 0.1, np.nan, burial),
            "substitution": substitution,
            "gene_length": length[gene],
            "gene_constraint": constraint[gene],
            "gene_expression": expression[gene],
            "earlier_score": published,
        }
    ).round(3)


if __name__ == "__main__":
    simulate().to_csv(Path(__file__).with_name("variants.csv"), index=False, lineterminator="\n")

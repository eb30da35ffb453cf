"""Which rows hold the same text, where DNA is the same on either strand."""

import numpy as np
import pyarrow.compute as pc

from evalspec.core.arrays import Ints
from evalspec.data.cells import Cells
from evalspec.data.identifiers import as_text, canonical, codes_of, similar_codes
from evalspec.data.keys import row_keys
from evalspec.spec.data import SimilarNames

_COMPLEMENT = str.maketrans("acgt", "tgca")
# Shorter words of these letters may be names or alleles.
MIN_DNA_LENGTH = 12


def same_text(cells: Cells, similar: SimilarNames = None) -> Ints:
    """One number for the rows whose text is or may be the same, and -1 for a missing value."""
    encoded = row_keys([cells]).dictionary_encode()
    forms = canonical(encoded.dictionary)
    if pc.all(pc.match_substring_regex(forms, f"^[acgtun]{{{MIN_DNA_LENGTH},}}$")).as_py():
        strands = (text.replace("u", "t") for text in forms.to_pylist())
        forms = as_text(min(strand, strand.translate(_COMPLEMENT)[::-1]) for strand in strands)
    codes = codes_of(forms)
    if similar != "different" and (alike := similar_codes(pc.unique(forms))) is not None:
        codes = alike[codes]
    same: Ints = np.append(codes, -1)[encoded.indices.fill_null(-1).to_numpy()]
    return same

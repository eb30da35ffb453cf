"""Matches a study's variants to the rows of a file of scores, and checks that the builds agree."""

import hashlib
import string
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalspec.core.arrays import Ints, Mask
from evalspec.core.errors import EvalspecError, Key, error
from evalspec.core.prose import count, quote
from evalspec.data import clinvar, tabix
from evalspec.data.builds import Build
from evalspec.data.cells import Cells
from evalspec.data.identifiers import (
    NUMBERED_CHROMOSOMES,
    as_mask,
    as_text,
    chromosome_name,
    joined,
    positions,
)
from evalspec.data.loci import Loci, is_by_protein, read_loci

# Between two builds, three quarters of the reference bases differ. Within one, none should.
MAX_DISAGREEMENT = 0.1
# A study may number a few of its proteins by another isoform.
MAX_DISAGREEMENT_OF_RESIDUES = 0.5
MIN_DISAGREEING = 3
_POSITION_BITS = 40
_LETTERS = string.ascii_lowercase + "*"
# PLINK's XY is the pseudoautosomal region, with the positions of X.
_LETTERED = NUMBERED_CHROMOSOMES | {"25": "x", "xy": "x"}


class StudyVariants:
    """The variants that a join looks for. It is a `selection.Selector`."""

    n_costly = 0

    def __init__(self, columns: Sequence[Cells], file_may_be_spdi: bool, key: Key) -> None:
        self.columns, self.key, self.by_protein = columns, key, is_by_protein(columns)
        self.loci, self.file_may_be_spdi = _loci_of(columns, key), file_may_be_spdi
        names = set(self.loci.sequence.dictionary.to_pylist())
        # Chromosome 23 is X only in humans.
        is_human = not ({"23", "x"} <= names or names & set(map(str, range(27, 100))))
        self.aliases = _LETTERED if is_human and not self.by_protein else {}
        self.names = sorted({self.aliases.get(name, name) for name in names})
        self.sites = self._sites(self.loci)
        self.distinct = np.sort(pc.unique(self.sites[self.sites >= 0]))
        self.alleles = pc.unique(pa.concat_arrays([self.loci.ref, self.loci.alt])).sort()
        self.changes = np.unique(self._changes(self.loci))
        self.ranks = _ranks(self.sites, self.distinct)
        self.keys = self._keys(self.ranks, self.loci)

    @property
    def identity(self) -> object:
        numbers = self.distinct, self.changes, np.unique(self.keys.drop_null())
        digests = [hashlib.sha256(own.tobytes()).hexdigest() for own in numbers]
        return self.names, self.aliases, self.alleles.to_pylist(), digests

    def _changes(self, loci: Loci) -> Ints:
        """One number for each pair of the study's alleles, and -1 for other pairs."""
        ref, alt = (positions(side, self.alleles).astype(np.intp) for side in (loci.ref, loci.alt))
        return np.where((ref < 0) | (alt < 0), -1, ref * len(self.alleles) + alt)

    def _keys(self, ranks: Ints, loci: Loci) -> pa.Array:
        """One number for each variant, and null if the study lacks its site or its change."""
        change = _ranks(self._changes(loci), self.changes)
        return pa.array(ranks * len(self.changes) + change, mask=(ranks < 0) | (change < 0))

    def sequence_name(self, name: str) -> str:
        return self.aliases.get(name := chromosome_name(name), name)

    def _sites(self, loci: Loci) -> Ints:
        """One number for each sequence and position, and -1 outside the study's sequences."""
        names = (self.aliases.get(name, name) for name in loci.sequence.dictionary.to_pylist())
        numbers = positions(as_text(names), as_text(self.names)).astype(np.intp)
        sequence = numbers[loci.sequence.indices.to_numpy()]
        return np.where(
            (sequence >= 0) & loci.known, sequence << _POSITION_BITS | loci.position, -1
        )

    def numbered(self) -> pa.Array | None:
        if self.by_protein:
            return None
        # A file has the position before for an indel with its anchor base, and in SPDI.
        is_indel = as_mask(pc.not_equal(*map(pc.binary_length, (self.loci.ref, self.loci.alt))))
        earlier = self.sites[(is_indel | self.file_may_be_spdi) & (self.sites >= 0)] - 1
        sites = np.concatenate([self.distinct, earlier])
        sequence, position = np.divmod(np.maximum(sites, 0), 1 << _POSITION_BITS)
        return joined(
            [as_text(self.names).take(sequence), pc.cast(position, pa.large_string())], ":"
        )

    def regions(self) -> dict[str, list[tuple[int, int]]]:
        sequence, position = np.divmod(self.distinct, 1 << _POSITION_BITS)
        return {
            self.names[k]: tabix.regions(position[sequence == k]) for k in set(sequence.tolist())
        }

    def may_match(self, key: Sequence[pa.Array]) -> Mask:
        """The rows of the study's variants, and one for each reference allele at their sites."""
        kept, rows = np.zeros(len(key[0]), np.bool_), np.arange(len(key[0]))
        if self.by_protein:
            proteins = key[0].dictionary_encode()
            each = read_loci([proteins.dictionary, as_text(["a1a"] * len(proteins.dictionary))])
            rows = rows[(self._sites(each) >= 0)[proteins.indices.to_numpy()]]
        if not len(rows):
            return kept
        loci = read_loci([column.take(rows) for column in key])
        ranks = _ranks(self._sites(loci), self.distinct)
        kept[rows] = as_mask(pc.is_in(self._keys(ranks, loci), self.keys, skip_nulls=True))
        references, first = np.unique(_references(ranks, loci), return_index=True)
        kept[rows[first[references >= 0]]] = True
        return kept

    def keys_of(self, offered: Sequence[Cells], file: str, warnings: list[str]) -> pa.Array:
        """The key of each row of a file, once its reference alleles have been checked."""
        if not len(offered[0]):
            return as_text([])
        loci = _loci_of(offered, self.key)
        ranks = _ranks(self._sites(loci), self.distinct)
        self._check_references(loci, ranks, file, warnings)
        return self._keys(ranks, loci)

    def _check_references(self, theirs: Loci, ranks: Ints, file: str, warnings: list[str]) -> None:
        ours, own_sites = self.loci, self.ranks
        first, other = _references(own_sites, ours), _references(ranks, theirs)
        sites = np.where(other < 0, -1, ranks)
        shared = (first >= 0) & np.isin(own_sites, sites)
        differ = shared & ~np.isin(first, other, kind="table")
        if not differ.any():
            return
        n_shared, n = (len(np.unique(own_sites[rows])) for rows in (shared, differ))
        site = own_sites[differ].min()
        row = int(np.argmax(differ & (own_sites == site)))
        fact = (
            f"the reference {'residue' if self.by_protein else 'allele'} differs between the data "
            f"and {file} at {n:,} of the {count(n_shared, 'position')} that both have. For "
            f"example, the data have {ours.show(row)} where the file's reference is "
            f"{min(theirs.ref.filter(sites == site).to_pylist())[0].upper()}."
        )
        limit = MAX_DISAGREEMENT_OF_RESIDUES if self.by_protein else MAX_DISAGREEMENT
        if n <= limit * n_shared or n < min(MIN_DISAGREEING, n_shared):
            warnings.append(f"T{fact[1:]} Those variants were not matched.")
        elif self.by_protein:
            remedy = "Number the residues by the same isoform, from 1."
            raise error(f"{fact} {remedy}", self.key)
        else:
            raise error(
                f"{fact} They probably use different genome builds. {self._build_remedy()} If the "
                "builds agree, check that positions count from 1 and that the reference allele "
                "is listed first.",
                self.key,
            )

    def check_builds(self, ours: Build | None, theirs: Build | None, file: str) -> None:
        if ours and theirs and ours.name != theirs.name:
            raise error(
                f"the data use the genome build {ours.name}, according to {ours.source}, and "
                f"{file} uses {theirs.name}, according to {theirs.source}. {self._build_remedy()}",
                self.key,
            )

    def _build_remedy(self) -> str:
        if clinvar.assembly_column(self.columns[0].table.header) is not None:
            return "Choose the file's build with a condition such as `where: {Assembly: GRCh37}`."
        return "Use the file, or the column of positions, for the build of the data."

    def no_match(self, file: str) -> EvalspecError:
        example = self.loci.show(int(np.argmax(self.loci.known)))
        remedy = "both name proteins alike" if self.by_protein else "both use one genome build"
        return error(
            f"{file} has none of the {int(self.loci.known.sum()):,} variants of the data, such as "
            f"{example}. Check that {remedy}, and that the file covers these variants.",
            self.key,
        )


def _loci_of(columns: Sequence[Cells], key: Key) -> Loci:
    texts = [cells.text() for cells in columns]
    if not (loci := read_loci(texts)).known.any():
        forms = {
            1: "SPDI, or a form such as chr1-100-A-G",
            2: "a protein, and a substitution such as A2P or p.Ala2Pro",
            4: "the chromosome, position, reference allele and alternate allele, in that order",
        }
        example = quote(" ".join(text[0].as_py() for text in texts))
        raise error(
            f"no row of {columns[0].table.name} holds a variant in these columns, whose first has "
            f"{example}. They must hold {forms[len(columns)]}.",
            key,
        )
    return loci


def _ranks(values: Ints, ascending: Ints) -> Ints:
    """Each value's position, or -1."""
    at = np.searchsorted(ascending, values).clip(max=len(ascending) - 1)
    return np.where(ascending[at] == values, at, -1)


def _references(ranks: Ints, loci: Loci) -> Ints:
    """One number for each site and its reference letter. An insertion has none, and gets -1."""
    letter = positions(pc.utf8_slice_codeunits(loci.ref, 0, 1), as_text(_LETTERS))
    return np.where((ranks < 0) | (letter < 0), -1, ranks * len(_LETTERS) + letter)

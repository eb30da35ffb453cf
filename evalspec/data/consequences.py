"""The annotations of each transcript in a VCF record: VEP's CSQ and SnpEff's ANN."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from evalspec.data.identifiers import trimmed

# The subfields that mark a transcript, and the option with which VEP writes them.
MARKS = {"mane": (("MANE_SELECT", "MANE"), "--mane"), "canonical": (("CANONICAL",), "--canonical")}
_UNMARKED = ("", ".", "-", "0", "NO", "MANE_Plus_Clinical")
_FORMAT = re.compile(r"(?:Format:|annotations:\s*')\s*'?([^'\"]+\|[^'\"]+)")

Entry = list[str]


class AmbiguousAlleleError(Exception):
    """Two ALT alleles of a record have the same name in its annotations."""


@dataclass(frozen=True)
class Annotation:
    """An INFO field with one entry for each allele and transcript."""

    subfields: list[str]
    from_vep: bool

    @classmethod
    def declared(cls, description: str) -> "Annotation | None":
        if not (found := _FORMAT.search(description)):
            return None
        # SnpEff calls one subfield "AA.pos / AA.length".
        names = [name.split(" / ")[0].strip() for name in found[1].split("|")]
        return cls(names, "Format:" in description)

    def position(self, *names: str) -> int | None:
        return next((self.subfields.index(name) for name in names if name in self.subfields), None)

    def mark(self, transcript: str) -> int | None:
        return self.position(*MARKS[transcript][0])

    @cached_property
    def _allele_columns(self) -> tuple[int | None, int | None]:
        return self.position("Allele", "ALLELE"), self.position("ALLELE_NUM")

    def by_allele(self, entries: list[Entry], ref: str, alts: Sequence[str]) -> list[list[Entry]]:
        """A record that was split after annotation still has the entries of the other alleles."""
        name_at, number_at = self._allele_columns
        if len(alts) > 1 and number_at is not None and all(e[number_at] for e in entries):
            return [[e for e in entries if e[number_at] == str(k + 1)] for k in range(len(alts))]
        if name_at is None:
            if len(alts) > 1 and entries:
                raise AmbiguousAlleleError
            return [entries] * len(alts)
        held = {entry[name_at].upper() for entry in entries}
        is_snv = len(ref) == len(alts[0]) == 1
        if len(alts) == len(held) == 1 and (not is_snv or alts[0] in held):
            return [entries]
        names = max(self._spellings(ref, alts), key=lambda names: len(held.intersection(names)))
        if any(names.count(name) > 1 for name in held):
            raise AmbiguousAlleleError
        return [[entry for entry in entries if entry[name_at].upper() == name] for name in names]

    def _spellings(self, ref: str, alts: Sequence[str]) -> list[list[str]]:
        """The names that the annotations may give the alleles, the likeliest first.

        VEP removes the first base of an indel if all alleles have it, and with `--minimal` all
        bases that an allele has in common with the reference.
        """
        spellings = [list(alts), [trimmed(0, ref, alt)[2] or "-" for alt in alts]]
        bases = [alt for alt in alts if alt.isalpha()]
        if any(len(alt) != len(ref) for alt in bases) and all(alt[0] == ref[:1] for alt in bases):
            shortened = [(alt[1:] or "-") if alt.isalpha() else alt for alt in alts]
            spellings.insert(0 if self.from_vep else 1, shortened)
        return spellings

    def chosen(self, entries: list[Entry], transcript: str | None) -> list[Entry]:
        if transcript == "first":
            return entries[:1]
        if transcript in MARKS and (mark := self.mark(transcript)) is not None:
            return [entry for entry in entries if entry[mark] not in _UNMARKED]
        return entries


def as_cell(values: Sequence[str]) -> str:
    """The values of several transcripts as a list, or as one value if they agree."""
    given = [value for value in values if value not in ("", ".")]
    return given[0] if len(set(given)) == 1 else ";".join(given)

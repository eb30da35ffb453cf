import shutil

import pytest

from evalspec import EvalspecError
from evalspec.homology.definition import Definition
from evalspec.homology.search import related_pairs, search
from tests.axes.homology.sequences import by_number, families


@pytest.mark.skipif(not shutil.which("mmseqs"), reason="MMseqs2 is not installed")
@pytest.mark.parametrize("definition", [Definition("protein", 0.3), Definition("dna", 0.8)])
def test_close_relatives_are_the_same_from_both_engines(definition):
    texts = families(0, definition.alphabet, 10, (150, 250), (0, 0.05))
    sets = (texts[::2], texts[1::2] + texts[:1])
    expected = by_number(search(*sets, definition))
    assert len(expected) > 30
    assert by_number(search(*sets, definition, engine="mmseqs")) == expected


def test_a_missing_program_is_explained(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(EvalspecError, match="MMseqs2 is not installed"):
        related_pairs(["MKV", "MKL"], Definition("protein", 0.3), engine="mmseqs")


def test_a_failure_is_not_taken_for_an_absence_of_pairs(monkeypatch, tmp_path):
    program = tmp_path / "mmseqs"
    program.write_text("#!/bin/sh\n: > hits.tsv\necho out of memory >&2\nexit 3\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(EvalspecError, match="status 3: out of memory"):
        related_pairs(["MKV", "MKL"], Definition("protein", 0.3), engine="mmseqs")

"""Feeds mutated input to one parser. Anything but a result or an EvalspecError is a fault.

python -m tests.fuzz.parsers TARGET SECONDS [SEED]
"""

import contextlib
import io
import json
import random
import sys
import tempfile
import time
import traceback
import warnings
import zipfile
from functools import cache
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import pyarrow as pa

from evalspec.axes.kinship import kinship_axis
from evalspec.axes.position import position_axis
from evalspec.core.errors import EvalspecError
from evalspec.data import selection
from evalspec.data.cells import Cells
from evalspec.data.dataset import load_dataset
from evalspec.data.dates import read_times
from evalspec.data.lines import read_bed
from evalspec.data.lists import reduced
from evalspec.data.numbers import read_numbers
from evalspec.data.provenance import DataProvenance
from evalspec.data.sources import open_sources, read_table
from evalspec.data.tables import open_table
from evalspec.data.typed import plain_column
from evalspec.homology.ready_made import Names, read_links
from evalspec.models.motifs import read_motif
from evalspec.plan.validate import validate
from evalspec.spec.axes import KinshipAxis
from evalspec.spec.data import Data
from evalspec.spec.files import File
from tests.data.formats import encoded, zipped

PEOPLE = pd.DataFrame({"id": list("abcd"), "label": [0, 1, 0, 1], "good": range(4)})
TOKENS = [
    *"\t\n\r ,;|:\"'#.-+_@%*=?[](){}>\\/\0",
    *("\ufeff", "\xa0", "²", "٣", "ß", "İ", "−", "\u2028", "\x1f", "é", "\r\n", "...", "##"),
    *("0", "-1", "1e999", "1e-999", "nan", "inf", "NA", "9" * 12, "9" * 5000, "0,5", "null"),
    *(
        "1e308",
        "<DEL>",
        "chr",
        "&",
        "p.",
        "del",
        "fs",
        "kb",
        "Mb",
        "bp",
        ">Cluster 1",
        "ID1",
        "Kinship",
        "\\ud800",
        "[" * 2000,
    ),
]


@cache
def people():
    data = Data.model_validate({"outcome": "label", "id": "id"})
    return load_dataset(open_sources(data, Path(), [], PEOPLE), ["id", "label"], {})


def text_of(content):
    return content.decode(errors="replace")


def saved(content, folder, name="file.txt"):
    (folder / name).write_bytes(content)
    return File(path=name)


def validate_with(**blocks):
    start = {"evalspec": 1, "data": {"outcome": "label"}, "models": {"m": {"column": "good"}}}
    validate(start | blocks, PEOPLE)


def mutants(content, folder):
    values = plain_column(pa.array(text_of(content).split("\n")), "id", "")
    position_axis(Cells(people().sources.tables[0], 0, values), None)


def sizes(content, folder):
    size, _, buffer = text_of(content).partition("\n")
    region = {"kind": "region", "chromosome": "id", "start": "good", "size": size}
    validate_with(axes={"at": region | {"buffer": buffer or 0}})


def metric_names(content, folder):
    validate_with(metrics=text_of(content).split("\n"))


def clusters(content, folder):
    file, names = saved(content, folder), Names(["a", "b", "sp|P12345|LONG_HUMAN"])
    for complete in (True, False):
        with contextlib.suppress(EvalspecError):
            read_links(file, names, complete, folder, (), DataProvenance())
    list(read_bed(folder, file, (), DataProvenance()))


def kinship(content, folder):
    pairs = saved(content, folder).path
    axis = KinshipAxis(kind="kinship", column="id", pairs=pairs, keep="one")
    people().provenance.inputs.clear()
    kinship_axis(axis, people(), folder, ())


def tables(content, folder):
    read_all(saved(content, folder, "file.jsonl" if content[:1] == b"{" else "file.csv"), folder)


def read_all(file, folder):
    table = open_table(folder, file.path, file, ["id", "score"], ())
    for cells in read_table(table, range(len(table.header))[:4], (), DataProvenance()).values():
        for read in (read_numbers, lambda c: reduced([c], "max"), lambda c: read_times(c, None)):
            with contextlib.suppress(EvalspecError):
                read(cells)
        for row in range(len(cells))[-1:]:
            cells.place(row)


def containers(content, folder):
    """The last line is the ending. XML is the sheet of a sound archive, to get past its checks."""
    content, _, ending = content.rpartition(b"\n")
    ending = text_of(ending) if text_of(ending) in ENDINGS else ".csv"
    if ending == ".xlsx" and content.startswith(b"<"):
        with zipfile.ZipFile(io.BytesIO(BOOK)) as book:
            content = zipped({name: book.read(name) for name in book.namelist()} | {SHEET: content})
    read_all(saved(content, folder, f"file{ending}"), folder)


def vcf(content, folder):
    file = saved(content, folder, "file.vcf")
    table = open_table(folder, file.path, file, [], ())
    read_table(table, range(len(table.header)), (), DataProvenance())
    data = {"path": file.path, "transcript": "mane", "where": {"stars": {"at_least": 1}}}
    outcome = {"column": "CLNSIG", "preset": "clinvar"}
    load(data | {"outcome": outcome}, ["CLNSIG", "stars", "CSQ.X"], folder)


def variants(content, folder):
    """The study's table, a blank line, and the table of scores."""
    study, _, scores = content.partition(b"\n\n")
    saved(study, folder, "study.tsv")
    join = {"path": saved(scores, folder).path, "variant": ["c", "p", "r", "a"], "reduce": "max"}
    data = {"path": "study.tsv", "variant": "v", "join": join | {"columns": {"s": "s"}}}
    load(data, ["s"], folder)
    with patch.multiple(selection, MIN_BYTES=0, BYTES_PER_KEY=0):
        load(data, ["s"], folder)


def load(keys, names, folder):
    load_dataset(open_sources(Data.model_validate(keys), folder, names, None), names, {})


def motifs(content, folder):
    motif = read_motif(saved(content, folder), None, "ACGT", folder, (), DataProvenance())
    assert np.isfinite(motif.weights).all()


def sequences(content, folder):
    read_all(saved(content, folder, "file.fasta"), folder)


ENDINGS = (
    ".xlsx", ".xls", ".ods", ".parquet", ".feather", ".npz", ".dta", ".sav", ".xpt", ".csv.zip",
    ".csv.zst", ".jsonl.gz",
)  # fmt: skip
VCF = """\
##fileformat=VCFv4.3
##reference=GRCh38
##INFO=<ID=AF,Number=A,Type=Float,Description="Frequency">
##INFO=<ID=DB,Number=0,Type=Flag,Description="Known">
##INFO=<ID=CSQ,Number=.,Type=String,Description="Format: Allele|MANE_SELECT|ALLELE_NUM|X">
#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tP1
1\t5\t.\tA\tC,AT\t.\t.\tAF=.7,.1;CSQ=C|NM|1|2,T||2|1&3;CLNSIG=Benign;CLNREVSTAT={0}\tGT\t0/1
X\t9\tr\tTG\tT\t3\tPASS\tDB;CSQ=-|NM|1|a%3Bb;CLNSIG=Pathogenic;CLNREVSTAT={0}\tGT\t1/1
""".format("practice_guideline")
LISTS = pd.DataFrame({"id": [["a", "b"], ["c"]], "score": [[0.5, None], []]})
BOOK, SHEET = encoded(PEOPLE, ".xlsx"), "xl/worksheets/sheet1.xml"
SAMPLES = {
    containers: [
        zipfile.Path(io.BytesIO(BOOK), SHEET).read_bytes() + b"\n.xlsx",
        *(encoded(LISTS, ending) + f"\n{ending}".encode() for ending in (".parquet", ".feather")),
        *(encoded(PEOPLE, ending) + f"\n{ending}".encode() for ending in ENDINGS),
    ],
    vcf: [VCF, VCF.replace("|ALLELE_NUM", "|Y")],
    variants: [
        "v\nchr1-5-A-C\n1:9:TG:T\nNC_000023.11:6:A:G\n2_7_-_AA\n\n"
        "c\tp\tr\ta\ts\n1\t5\tA\tC\t0.5\n1\t5\tA\tC\t.\nchr1\t10\tGG\tG\t1\nX\t7\tA\tG\t2\n"
    ],
    motifs: [
        ">MA1 AP1\nA [ 1 2 ]\nC [ 0 5 ]\nG [ 9 1 ]\nT [ 1 1e308 ]\n",
        "MEME version 4\nALPHABET= ACGU\nMOTIF m\nletter-probability matrix: w= 1\n.1 .2 .3 .4\n",
    ],
    sequences: [">a score=0.5 date=2020-01-02\nACGT\nAC\n>sp|P1|X_HUMAN b OS=Homo sapiens\nMKV*\n"],
    mutants: ["A1P:D2N\nW38V\nWT\n12", "p.[Trp38Val;Ala3_Gly7del]\nK5fs*12\n7.0\n-"],
    sizes: ["1Mb\n10kb", "2.5 kbp\n1_000", "500"],
    metric_names: ["auroc\nRecall@20", "enrichment@1%\npartial_auroc@1e-2", "net benefit@.1"],
    clusters: [
        "a\ta\na\tb\nP12345\tP12345\n",
        ">Cluster 0\n0\t9aa, >a... *\n1\t9aa, >b... at 90%\n>Cluster 1\n0\t7aa, >sp|P12345|L... *",
        "id,cluster\na,1\nb,1\nP12345,2\n",
        "track name=x\nchr1\t5\t20\tname\nchr2 0 7\n",
    ],
    kinship: [
        "FID1\tID1\tFID2\tID2\tKinship\n1\ta\t2\tb\t0.25\n1\tc\t2\tx\t0.1\n1\tx\t2\td\t-0.01\n",
        "  IID1  IID2  PI_HAT\n  a  b  0.5\n  x  y  1\n",
    ],
    tables: [
        'id,score,date\na,0.5,2020-01-02\n"b, c",.;1e-3,"Dec 17,2024"\n,,\n',
        "Title\n\n#id;score;date\n007;0,5;13.01.2020\n7;NA;-\n",
        "id  score\na   1\nb   2\n",
        json.dumps({"id": 7, "score": [0.5, None], "a": {"b": True}}) + '\n{"id": "x"}\n',
    ],
}
TARGETS = {target.__name__: target for target in SAMPLES}


def samples_of(target):
    return [text.encode() if isinstance(text, str) else text for text in SAMPLES[target]]


def mutated(content, chance):
    for _ in range(chance.choice([1, 1, 2, 4, 8])):
        start = chance.randint(0, len(content))
        end = start + chance.choice([0, 0, 1, 1, 3, 20])
        source = chance.randint(0, len(content))
        pieces = [b"", chance.choice(TOKENS).encode(), content[source:][: chance.randint(1, 30)]]
        piece = chance.choices([*pieces, chance.randbytes(1)], [2, 6, 2, 1])[0]
        # Binary formats get further if their length stays.
        end = chance.choice([end, start + len(piece)])
        content = content[:start] + piece + content[end:]
    if chance.random() < 0.05:
        return text_of(content).encode(chance.choice(["utf-16", "cp1252"]), "replace")
    return content


def fuzz(target, seconds, seed=0):
    """Inputs that are accepted join the samples, so that later mutations reach further."""
    chance, samples = random.Random(seed), samples_of(target)
    accepted, faults, runs, end = list(samples), set(), 0, time.monotonic() + seconds
    warnings.simplefilter("error", RuntimeWarning)
    sys.unraisablehook = lambda lost: faults.add(print("Unraisable:", lost.exc_value))
    with tempfile.TemporaryDirectory() as folder:
        while time.monotonic() < end:
            content, runs = (
                mutated(chance.choice(chance.choice([samples, accepted])), chance),
                runs + 1,
            )
            try:
                target(content, Path(folder))
                accepted = [*accepted[-200:], content[:10_000]]
            except EvalspecError:
                pass
            except KeyboardInterrupt:
                break
            # A panic in a Rust library is no Exception.
            except BaseException as fault:
                frames = traceback.extract_tb(fault.__traceback__)
                last = [frame for frame in frames if "evalspec" in frame.filename][-1:]
                if (place := f"{type(fault).__name__} in {last}") not in faults:
                    faults.add(place)
                    print(f"{place}: {str(fault)[:200]}\n  {content[:400]!r}", flush=True)
    print(
        f"{target.__name__}: {runs:,} runs, {time.process_time():.0f} CPU s, {len(faults)} faults"
    )
    return len(faults)


if __name__ == "__main__":
    if len(sys.argv) < 3 or sys.argv[1] not in TARGETS:
        sys.exit(f"{__doc__}\nTargets: {', '.join(TARGETS)}")
    sys.exit(bool(fuzz(TARGETS[sys.argv[1]], *map(int, sys.argv[2:]))))

"""Mutates the shipped specs, and lists each kind of traceback or hang that reading them gives.

python -m tests.fuzz.specs SECONDS [FIRST_SEED]
"""

import random
import re
import signal
import sys
import tempfile
import time
import traceback
from pathlib import Path

from evalspec.core.errors import EvalspecError
from evalspec.plan.resolve import plan_hash
from evalspec.plan.validate import validate

ROOT = Path(__file__).parents[2]
PATHS = sorted([*ROOT.glob("specs/**/*.yaml"), *ROOT.glob("tests/specs/*/*.yaml")])
# With absolute paths, a mutant still finds its tables.
TEXTS = [
    re.sub(r"(?<=[ \[])\.\./", f"{path.parent.parent}/", path.read_text("utf-8")) for path in PATHS
]
LINES = [line for text in TEXTS for line in text.splitlines(keepends=True)]
WORD = re.compile(r"[\w./@%*-]+")
INNERMOST = re.compile(r"\{[^{}]*\}|\[[^][]*\]")
WORDS = sorted({word for text in TEXTS for word in WORD.findall(text)})
PAIRS = sorted({pair for text in TEXTS for pair in re.findall(r"\w+: [\w.@]+", text)})
PARTS = sorted({part for text in TEXTS for part in INNERMOST.findall(text)})
ODD = [
    "", "~", "[]", "{}", "[[]]", "[~]", "{a: ~}", "{kind: []}", "{kind: {}}", "''", "0", "-1",
    "1e999", ".nan", ".inf", "9" * 5000, "x" * 300, "true", "²", "٣", "<name>", '"[key]"', "*a",
    "&a [*a]", "!!binary x", "<<", "? [a]", '"\\0"', '"\\ud800"', '"\\n"', "/", ".", "..",
    "{{ 1 }}", "%s", '"{0}"', '"("', '"[a"', "\t", "\xa0", "\u201c", "\ufeff", "---", "|", "#",
]  # fmt: skip


def mutant(seed):
    chance = random.Random(seed)
    text = chance.choice(TEXTS)
    for _ in range(chance.choice((1, 1, 1, 2, 2, 4))):
        pattern, pool = chance.choice(
            [
                (WORD, WORDS),
                (WORD, ODD),
                (r"(?<=: )[\w./@]+", ODD),
                (r"(?<=: )[\w./@]+", PARTS),
                (INNERMOST, PARTS + ODD),
                (r"(?<=\{)", [f"{pair}, " for pair in PAIRS]),
                (r"(?<=\{)", [f"{chance.choice(PAIRS).split()[0]} {odd}, " for odd in ODD]),
                (r".*\n", [*LINES, *[""] * len(LINES)]),
                (r"(?m)^", LINES),
                (r"(?s).", ODD),
            ]
        )
        if found := list(re.finditer(pattern, text)):
            start, end = chance.choice(found).span()
            text = text[:start] + chance.choice(pool) + text[end:]
    return text.encode(chance.choice(["utf-8"] * 20 + ["utf-16", "cp1252"]), "replace")


def is_accepted(path):
    try:
        plan_hash(validate(path, await_predictions=True).document)
    except EvalspecError as refusal:
        str(refusal).encode()
        return False
    return True


def hung(*details):
    raise RuntimeError("this spec took ten seconds")


def main(seconds, first=0):
    end, seed, accepted, seen = time.monotonic() + seconds, first, 0, set()
    signal.signal(signal.SIGVTALRM, hung)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "spec.yaml")
        while time.monotonic() < end:
            path.write_bytes(mutant(seed))
            signal.setitimer(signal.ITIMER_VIRTUAL, 10)
            try:
                accepted += is_accepted(path)
            except Exception as fault:
                frames = traceback.extract_tb(fault.__traceback__)
                if (where := (frames[-1].filename, frames[-1].lineno)) not in seen:
                    seen.add(where)
                    print(f"seed {seed}:", traceback.format_exc(-4)[-1500:], flush=True)
            seed += 1
    print(f"{seed - first:,} specs, {accepted:,} accepted, in {time.process_time():.0f} CPU s")
    return len(seen)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))

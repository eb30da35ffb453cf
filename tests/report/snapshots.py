"""The reviewed text of whole reports.

`python -m tests.report.snapshots` writes it again. Read the difference before committing it.
"""

import re
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import evalspec
from evalspec.report.figures.drawings import draw_figures
from evalspec.report.study import StudyView
from tests.helpers import ROOT, SHARED
from tests.report.text import report_text, wrapped

FOLDER = Path(__file__).with_name("reviewed")
REAL_STUDIES = ("gusto", "grimm2015", "promoters")
GUSTO = {
    "evalspec": 1,
    "title": "External validation of the TIMI-II model in GUSTO-I",
    "data": {"outcome": "day30"},
    "axes": {"region": {"column": "regl"}},
    "models": {
        "timi": {"column": "timi", "output": "logit", "label": "TIMI-II"},
        "updated": {
            "column": "timi", "output": "logit", "recalibrate": "platt", "label": "Updated TIMI-II",
        },
    },
    "baselines": {"age": {"column": "age"}},
    "metrics": ["c_statistic", "oe_ratio", "calibration_slope", "brier", "net_benefit@0.1"],
    "subgroups": ["sex"],
    "report": {
        "observations": "participants",
        "event": "died within 30 days",
        "variables": {"age": "Age, years", "sex": "Sex", "sysbp": "Systolic blood pressure, mmHg"},
    },
}  # fmt: skip


def real_study(name, folder):
    if name == "gusto":
        table = pd.read_csv(SHARED / "data/gusto/gusto.csv.gz")
        factors = [table.sho, table.age > 65, table.hig, table.dia, table.hyp, table.hrt, table.ttr]
        factors = np.column_stack([*factors, table.sex == "female"])
        table["timi"] = -4.47 + factors @ [1.79, 0.99, 0.92, 0.74, 0.69, 0.59, 0.53, 0.47]
        return evalspec.run(GUSTO, data=table).records
    shutil.copytree(SHARED / "data" / name, folder / "data" / name)
    return evalspec.run(shutil.copy(ROOT / f"specs/published/{name}.yaml", folder)).records


def snapshot(name, records):
    """Drawing is slow, so only the real studies have their figures' captions."""
    figures = draw_figures(StudyView(records)) if name in REAL_STUDIES else None
    text = "\n\n".join(report_text(records, figures, skip=["provenance"]).values())
    return wrapped(re.sub(r"evalspec \S+ \(analysis plan \w+", "evalspec X (analysis plan Y", text))


def reviewed(name):
    return (FOLDER / f"{name}.txt").read_text(encoding="utf-8")


def main():
    studies = {spec.stem: evalspec.run(spec).records for spec in ROOT.glob("specs/*.yaml")}
    with tempfile.TemporaryDirectory() as folder:
        studies |= {
            name: real_study(name, Path(folder)) for name in REAL_STUDIES if SHARED.exists()
        }
    FOLDER.mkdir(exist_ok=True)
    for name, records in studies.items():
        (FOLDER / f"{name}.txt").write_text(snapshot(name, records), encoding="utf-8")


if __name__ == "__main__":
    main()

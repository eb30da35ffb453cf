"""Publishing is failed, interrupted or killed at each of its steps in turn."""

import itertools
import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from evalspec import EvalspecError
from evalspec.results.folder import hold, publish
from evalspec.results.moving import MANIFEST, READY, STAGING
from tests.helpers import ROOT, command, contents, write_study

OLD = ["results.json", "report.html", "tables/a.csv", "tables/gone.csv"]
NEW = ["results.json", "report.html", "tables/a.csv", "rows/splits/new.csv"]


def write(folder, names, text):
    with publish(folder, ("report.", "tables/", "rows/")) as stage:
        for name in names:
            stage(name).write_text(text)


def visible(folder):
    return {name: text for name, text in contents(folder).items() if not name.startswith(".")}


def write_until(step, fault, folder):
    """In a child process. Python's audit events announce each use of the file system."""
    steps = itertools.count()

    def hook(event, arguments):
        if event.startswith(("open", "os.", "shutil.", "ctypes.")) and next(steps) == step:
            os._exit(1) if fault is None else fault()

    if not (child := os.fork()):
        status = 2
        try:
            sys.addaudithook(hook)
            write(folder, NEW, "new")
            status = int(next(steps) > step)
        except (EvalspecError, KeyboardInterrupt):
            status = 1
        finally:
            os._exit(status)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def full_disk():
    raise OSError(28, "No space left on device")


def ctrl_c():
    raise KeyboardInterrupt


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("fault", [None, full_disk, ctrl_c], ids=["kill", "full disk", "ctrl-c"])
@pytest.mark.parametrize("shared", [False, True], ids=["own folder", "with a user's file"])
def test_the_results_are_whole_after_a_fault_at_any_step(tmp_path, fault, shared):
    mine = {"tables/mine.csv": b"mine"} if shared else {}
    old, new = dict.fromkeys(OLD, b"old") | mine, dict.fromkeys(NEW, b"new") | mine
    ends = []
    for step in itertools.count():
        folder = tmp_path / str(step) / "out"
        write(folder, OLD, "old")
        for name, text in mine.items():
            (folder / name).write_bytes(text)
        status = write_until(step, fault, folder)
        assert status in (0, 1)
        left = visible(folder)
        assert left.items() <= old.items() or left.items() <= new.items()
        assert left in (old, new) or "results.json" not in left
        with hold(folder):
            ends.append([old, new].index(visible(folder)))
        assert contents(folder.parent).keys() == {f"out/{n}" for n in (*visible(folder), MANIFEST)}
        if status == 0:
            break
    assert (0 in ends, ends[-1], len(ends) > 20) == (True, 1, True)


@pytest.mark.parametrize("refusal", ["foreseen", "unforeseen"])
def test_a_read_only_subfolder_leaves_the_earlier_results(tmp_path, monkeypatch, refusal):
    """Permissions do not bind root, so the system's refusal is simulated."""
    write(folder := tmp_path / "out", OLD, "old")
    access, replace = os.access, Path.replace

    def refusing(source, target):
        if folder / "tables" in (source.parent, target.parent):
            raise PermissionError(13, "Permission denied")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", refusing)
    if refusal == "foreseen":
        monkeypatch.setattr(os, "access", lambda p, mode: p.name != "tables" and access(p, mode))
    with pytest.raises(EvalspecError, match="permissions"):
        write(folder, NEW, "new")
    assert visible(folder) == dict.fromkeys(OLD, b"old")


def test_files_that_are_not_outdated_stay(tmp_path):
    write(tmp_path / "out", [*OLD, "stays.txt"], "old")
    write(tmp_path / "out", NEW, "new")
    assert visible(tmp_path / "out") == dict.fromkeys(NEW, b"new") | {"stays.txt": b"old"}
    assert list(tmp_path.iterdir()) == [tmp_path / "out"]


def test_the_working_directory_and_permissions_survive(tmp_path, monkeypatch):
    write(folder := tmp_path / "out", OLD, "old")
    for path in (folder, folder / "tables"):
        path.chmod(0o710)
    write(folder, OLD, "old")
    assert {path.stat().st_mode & 0o777 for path in (folder, folder / "tables")} == {0o710}
    monkeypatch.chdir(folder)
    write(here := Path(), NEW, "new")
    assert visible(here) == dict.fromkeys(NEW, b"new")


def test_writers_take_turns(tmp_path):
    folder, seen = tmp_path / "out", []

    def work(text):
        for _ in range(15):
            write(folder, [*NEW, f"tables/own_{text}.csv"], text)
            with hold(folder):
                seen.append(visible(folder))

    threads = [threading.Thread(target=work, args=(text,)) for text in "abc"]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    whole = [dict.fromkeys([*NEW, f"tables/own_{text}.csv"], text.encode()) for text in "abc"]
    assert (len(seen), [found for found in seen if found not in whole]) == (45, [])


def test_the_next_command_finishes_a_move(tmp_path):
    out = tmp_path / "out"
    command("run", write_study(tmp_path), "-o", out, "--no-pdf")
    (out / READY).mkdir()
    (out / READY / MANIFEST).write_bytes((out / MANIFEST).read_bytes())
    (out / "results.json").rename(out / READY / "results.json")
    assert command("verify", out).exit_code == 0


@pytest.mark.parametrize("name", ["../x", "figures/../../x", "{}/x", "link/x", "a\0", MANIFEST])
def test_no_name_leads_out_of_the_folder(tmp_path, name):
    write(folder := tmp_path / "out", OLD, "old")
    (folder / "link").symlink_to(tmp_path)
    with pytest.raises(EvalspecError, match="leads out"):
        write(folder, [name.format(tmp_path)], "new")
    assert not (tmp_path / "x").exists()


@pytest.mark.parametrize("linked", [READY, STAGING, "tables", f"{READY}/tables", ".evalspec-lock"])
def test_a_forged_move_touches_nothing_outside(tmp_path, linked):
    folder, outside = tmp_path / "out", tmp_path / "outside"
    names = json.dumps(["x", "tables/x", "../outside/x", str(outside / "x")])
    (folder / linked).parent.mkdir(parents=True)
    outside.mkdir()
    (folder / linked).symlink_to(outside / "lock" if "lock" in linked else outside)
    (folder / READY).mkdir(exist_ok=True)
    for path in (outside / "x", outside / MANIFEST, folder / MANIFEST):
        path.write_text(names)
    (folder / READY / MANIFEST).write_text(names if READY in linked else "[]")
    before = contents(outside)
    assert command("report", folder).exit_code == 2
    assert contents(outside) == before


STUCK = """
import os, signal, time
from sklearn.dummy import DummyClassifier

class Stuck(DummyClassifier):
    def fit(self, X, y):
        os.kill(os.getpid(), signal.SIGINT)
        time.sleep(600)
"""


def test_ctrl_c_does_not_wait_for_a_fit(tmp_path):
    (tmp_path / "model.py").write_text(STUCK)
    models = {"m": {"kind": "python", "factory": "model.py:Stuck", "features": "good"}}
    path = write_study(tmp_path, splits={"cv": {}}, models=models)
    write(tmp_path / "out", OLD, "old")
    arguments = "-m", "evalspec", "run", path, "-o", tmp_path / "out", "--allow-code"
    done = subprocess.run(
        [sys.executable, *arguments], cwd=ROOT, capture_output=True, text=True, timeout=120
    )
    assert (done.returncode, done.stderr.count("\n")) == (130, 1)
    assert visible(tmp_path / "out") == dict.fromkeys(OLD, b"old")

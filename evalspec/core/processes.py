"""Shares work that threads would not speed up between this process and others on its machine."""

import os
import signal
import time
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cache
from threading import Lock, Thread
from typing import Any

from evalspec.core.threads import Item, Result, thread_map

# A process needs about two seconds for its imports, so less remaining work would not repay it.
MIN_SECONDS = 3.0
# Until then, a process waits for the next model's fits.
IDLE_SECONDS = 30
# A new interpreter must not import from the working folder, which may be a stranger's, and loky's
# helper need not report that it tidies up after an interruption.
_ENVIRONMENT = {"PYTHONSAFEPATH": "1", "PYTHONWARNINGS": "ignore"}
_STARTING = Lock()


@cache
def _process(number: int) -> Any:
    from joblib.externals.loky import ProcessPoolExecutor

    # The helpers start with the first task, and inherit this process's environment.
    with _STARTING, ExitStack() as undo:
        for name in _ENVIRONMENT.keys() - os.environ.keys():
            os.environ[name] = _ENVIRONMENT[name]
            undo.callback(os.environ.pop, name)
        process = ProcessPoolExecutor(
            1, timeout=IDLE_SECONDS, initializer=_follow, initargs=(os.getpid(),), env=_ENVIRONMENT
        )
        process.submit(int)
    return process


def _follow(parent: int) -> None:
    """Ends a process when its parent ends, however abruptly, and leaves Ctrl-C to the parent."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # On Windows, a launcher may stand between the two.
    if os.name == "posix":
        Thread(target=watch, daemon=True).start()


def _call_in(number: int, function: Callable[[Any], Any], argument: object) -> Any:
    """Number 0 is this process."""
    try:
        return (
            _process(number).submit(function, argument).result() if number else function(argument)
        )
    except BrokenExecutor:
        _process.cache_clear()
        raise


@dataclass(frozen=True)
class Processes:
    jobs: int

    def each(
        self,
        function: Callable[[Item], Result],
        items: Sequence[Item],
        done: Callable[[int, Result], None],
    ) -> None:
        """Whatever fails is tried again here, in order, so errors are those of a single process."""
        start = time.thread_time()
        done(0, function(items[0]))
        is_long = (time.thread_time() - start) * (len(items) - 1) >= MIN_SECONDS
        left = set(range(1, len(items)))
        turns = iter(sorted(left))

        def work(number: int) -> None:
            with suppress(Exception):
                # A process takes no item until it has imported what the function needs.
                _call_in(number, callable, function)
                for turn in turns:
                    done(turn, _call_in(number, function, items[turn]))
                    left.remove(turn)

        if is_long and (jobs := min(self.jobs, len(left))) > 1:
            thread_map(work, range(jobs), jobs)
        for turn in sorted(left):
            done(turn, function(items[turn]))

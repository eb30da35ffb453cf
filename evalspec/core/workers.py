"""Sends work to a Dask cluster."""

import pickle
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from evalspec.core import software
from evalspec.core.errors import EvalspecError, error
from evalspec.core.prose import quote
from evalspec.core.threads import Item, Result

# Seconds to wait for the scheduler, and for a worker at the start or after the last has gone.
SCHEDULER_WAIT = 10.0
WORKER_WAIT = 60.0
_INSTALL = "Start the scheduler and the workers in the environment that runs this command."


@contextmanager
def connect(address: str | None) -> Iterator["Cluster | None"]:
    if address is None:
        yield None
        return
    try:
        import dask
        from distributed import Client
    except ImportError:
        message = 'a scheduler needs Dask. Install it: pip install "evalspec-tripod[dask]".'
        raise error(message) from None
    try:
        # Given anything but an address, Dask would start a cluster of its own.
        if not isinstance(address, str) or not address:
            raise ValueError
        client = Client(address, timeout=SCHEDULER_WAIT, set_as_default=False)
    # Dask reports a bad address, or another program at it, by many exceptions.
    except Exception:
        message = f"no Dask scheduler answers at {quote(address)}. Start one, or check the address"
        raise error(f"{message}, which looks like tcp://host:8786.") from None
    cluster = Cluster(client)
    try:
        cluster.start()
        # The data are in the graph on purpose: see `each`.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
            yield cluster
    finally:
        client.close()


class Cluster:
    def __init__(self, client: Any) -> None:
        self.client = client

    def start(self) -> None:
        try:
            self.client.wait_for_workers(1, timeout=WORKER_WAIT)
        except TimeoutError:
            raise _no_worker() from None
        try:
            found = self.client.run(_versions)
        except Exception as cause:
            raise error(f"a worker cannot run evalspec ({quote(cause)}). {_INSTALL}") from None
        for theirs in found.values():
            _compare(software.exact_versions(), theirs)

    def each(
        self,
        function: Callable[[Item], Result],
        items: Sequence[Item],
        done: Callable[[int, Result], None],
    ) -> None:
        """Every item has its turn before the first that failed is reported."""
        failures, ours = {}, software.exact_versions()
        # The scheduler can make a task's result again. Scattered data would die with its worker.
        shared = self.client.submit(bytes, _pickled(function), pure=False)
        work, pickled = partial(_work, ours), [_pickled(item) for item in items]
        futures = self.client.map(work, range(len(items)), pickled, function=shared, pure=False)
        for number, result in self._results(futures):
            if isinstance(result, EvalspecError):
                failures[number] = result
            else:
                done(number, result)
        if failures:
            raise failures[min(failures)]

    def _results(self, futures: list[Any]) -> Iterator[Any]:
        """As they finish. Dask alone would wait for ever on a cluster that has no worker left."""
        from distributed import as_completed

        waiting, last_seen = set(futures), time.monotonic()
        # A worker keeps a result for as long as its future is referred to.
        futures.clear()
        while waiting:
            with suppress(TimeoutError):
                for future in as_completed(waiting, self.client.loop, timeout=WORKER_WAIT / 20):
                    waiting.remove(future)
                    yield _result(future)
            with suppress(Exception):
                if not waiting or (self.client.status == "running" and self.client.nthreads()):
                    last_seen = time.monotonic()
            if time.monotonic() - last_seen > WORKER_WAIT:
                raise _no_worker()


def _result(future: Any) -> Any:
    try:
        return future.result()
    except Exception as cause:
        raise error(
            f"the cluster could not finish some work ({type(cause).__name__}). Check that its "
            "scheduler is running and its workers have enough memory, and run again."
        ) from cause


def _work(versions: dict[str, str], number: int, item: bytes, function: bytes) -> tuple[int, Any]:
    """Runs on a worker, which may have joined after the others were checked."""
    from joblib import parallel_config

    try:
        _compare(versions, software.exact_versions())
        try:
            call, argument = pickle.loads(function), pickle.loads(item)
        except (ImportError, AttributeError) as cause:
            raise error(f"a worker lacks some code ({cause}). Install it there.") from None
        # joblib would spread a forest's trees over the cluster too, and add them in any order.
        with parallel_config(backend="sequential"):
            return number, call(argument)
    except EvalspecError as found:
        return number, EvalspecError(found.problems)


def _versions() -> dict[str, str]:
    return software.exact_versions()


def _pickled(value: object) -> bytes:
    import cloudpickle  # type: ignore[import-untyped]

    try:
        return bytes(cloudpickle.dumps(value))
    except (TypeError, pickle.PicklingError) as cause:
        message = (
            f"this work cannot be sent to a worker ({cause}). Give an estimator as a `factory`"
        )
        raise error(f"{message}, or run without a scheduler.") from None


def _compare(ours: dict[str, str], theirs: dict[str, str]) -> None:
    for name, version in ours.items():
        if theirs.get(name) != version:
            raise error(f"a worker has {name} {theirs.get(name)}, and not {version}. {_INSTALL}")


def _no_worker() -> EvalspecError:
    message = f"the cluster has had no worker for {WORKER_WAIT:g} seconds."
    return error(f"{message} Start some with `dask worker ADDRESS`, and run again.")

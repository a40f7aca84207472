"""Runs on a Dask cluster. Its hosts need this release of hrc_cell, and no file of the study."""

import logging
import pickle
import re
import secrets
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import hrc_cell
from hrc_cell.errors import HrcError, InputError, NoAnswerError
from hrc_cell.studies.isolation import CRASHED, Outcome, Runners, Work
from hrc_cell.studies.sweep.backends import Ended

_ADDRESS = re.compile(r"((tcp|tls)://)?(\[[\w:.%]+\]|[\w.-]+):\d{1,5}")
_TIME_TO_CONNECT = 10.0

_on_this_worker: dict[str, Runners | None] = {}
"""By sweep; None for one that has ended."""
_lock = threading.Lock()


def require_dask(address: str) -> None:
    """Refuse, before any work, a wrong address or a missing package."""
    if not _ADDRESS.fullmatch(address):
        raise InputError(f"--scheduler is '{address[:200]}'. Give it as tcp://HOST:PORT.")
    try:
        import distributed  # noqa: F401
    except ImportError as error:
        raise InputError(
            "--scheduler needs Dask. Install hrc_cell with its extra 'dask', or run: pip install "
            "distributed. Without --scheduler, the sweep runs on local processes."
        ) from error


class Cluster:
    """Each thread of each worker has one run at a time."""

    def __init__(
        self, work: Work, timeout: float, address: str, tell: Callable[[str], None]
    ) -> None:
        from distributed import Client

        # A lost scheduler is reported as an error, and Dask would log a traceback beside it.
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
        try:
            self._client = client = Client(address, timeout=_TIME_TO_CONNECT, set_as_default=False)
        except (OSError, RuntimeError, TypeError, ValueError) as error:
            raise NoAnswerError(f"no Dask scheduler answers at {address}: {error}") from error
        if not client.nthreads():
            tell("The cluster has no worker yet. The sweep waits for one.")
        self._sweep = secrets.token_hex(8)
        # As a task's result it is sent once, and is made again if a worker that held it is lost.
        self._setup = client.submit(bytes, pickle.dumps((work, timeout)), pure=False)
        self._futures: list[Any] = []

    def submit(self, values: Mapping[str, Any], then: Callable[[Ended], None]) -> None:
        """`then` is called from another thread."""
        run = partial(_perform, hrc_cell.__version__, self._sweep, dict(values))
        future = self._client.submit(run, self._setup, pure=False, priority=-len(self._futures))
        self._futures.append(future)
        future.add_done_callback(lambda done: then(partial(_outcome, done)))

    def close(self) -> None:
        """End what is under way, and drop what waits. The cluster goes on."""
        if self._client.status == "running":
            with suppress(Exception):  # Whatever is left on a worker ends by itself.
                self._client.cancel(self._futures)
                self._client.run(_finish, self._sweep, on_error="ignore")
        with suppress(Exception):
            self._client.close(timeout=_TIME_TO_CONNECT)


def _outcome(future: Any) -> Outcome:
    from distributed import KilledWorker

    try:
        return Outcome(*future.result())
    except KilledWorker:
        return Outcome(CRASHED, {}, "each worker that took it has died", 1)
    except Exception as error:
        raise HrcError(
            f"the cluster has failed: {type(error).__name__}: {str(error)[:500]}\nSee that it "
            f"runs, with hrc_cell {hrc_cell.__version__} on every host. The same command then goes "
            "on from here."
        ) from error


def _perform(release: str, sweep: str, values: Mapping[str, Any], setup: bytes) -> tuple[Any, ...]:
    if release != hrc_cell.__version__:
        raise HrcError(f"a worker has hrc_cell {hrc_cell.__version__}")
    with _lock:
        if sweep not in _on_this_worker:
            _on_this_worker[sweep] = Runners(*pickle.loads(setup))  # noqa: S301 (as is any task)
        if (runners := _on_this_worker[sweep]) is None:
            raise HrcError("the sweep has ended")
    return tuple(runners.perform(values))


def _finish(sweep: str) -> None:
    with _lock:
        runners, _on_this_worker[sweep] = _on_this_worker.get(sweep), None
    if runners:
        runners.close()

"""The flags that put a command's work on several workers."""

import contextlib
import importlib
import logging
import signal
from collections.abc import Iterator
from typing import Any, NamedTuple

from risq.cli.flags import Command, with_flags
from risq.cli.terminal import say
from risq.errors import InputError, WorkerError

_HELP = {
    "workers": "Start this many worker processes, which divide the threads. Needs risq[dask].",
    "gpus": "Start a worker for each of this many GPUs.",
    "scheduler": "Use the workers of the Dask scheduler at this address.",
}
_MOST_WORKERS = 1024
_CONNECT_SECONDS = 10
_FIRST_WORKER_SECONDS = 120


@contextlib.contextmanager
def _surviving_closed_sockets() -> Iterator[None]:
    """Commands die silently when their reader goes. They must not when a worker does."""
    usual = signal.signal(signal.SIGPIPE, signal.SIG_IGN)
    try:
        yield
    except BrokenPipeError:
        signal.signal(signal.SIGPIPE, usual)
        signal.raise_signal(signal.SIGPIPE)
        raise
    finally:
        signal.signal(signal.SIGPIPE, usual)


@contextlib.contextmanager
def _without_logs() -> Iterator[None]:
    """Dask logs tracebacks for what the command reports in one line."""
    logging.disable(logging.ERROR)
    try:
        yield
    finally:
        logging.disable(logging.NOTSET)


def _connected(address: str) -> Any:
    import distributed

    try:
        return distributed.Client(address, timeout=_CONNECT_SECONDS)
    except ValueError as error:
        raise InputError(f"--scheduler takes an address such as tcp://host:8786: {error}") from None
    except (OSError, RuntimeError) as error:
        raise WorkerError(f"no Dask scheduler answers at {address}: {error}") from None


def _wait_for_a_worker(client: Any) -> None:
    """A job's script may have started them only just now."""
    if not client.nthreads():
        say(f"waiting up to {_FIRST_WORKER_SECONDS} s for the scheduler to have a worker")
        with contextlib.suppress(TimeoutError):
            client.wait_for_workers(1, timeout=_FIRST_WORKER_SECONDS)


class ClusterFlags(NamedTuple):
    """At most one is given."""

    workers: int | None = None
    gpus: int | None = None
    scheduler: str | None = None

    @property
    def flag(self) -> str | None:
        return next(
            (f"--{name}" for name, each in self._asdict().items() if each is not None), None
        )

    @property
    def is_given(self) -> bool:
        return self.flag is not None

    def refuse(self, **others: object) -> None:
        """Those of a command's other flags that do not work on workers."""
        for name, value in others.items():
            if self.is_given and value:
                raise InputError(f"--{name.replace('_', '-')} does not work with {self.flag}.")

    def device_here(self, device: str) -> str:
        """What this process needs, which is no card if the workers are elsewhere."""
        return device if self.scheduler is None else "cpu"

    @contextlib.contextmanager
    def client(self, device: str, threads: int | None) -> Iterator[tuple[Any, str, int | None]]:
        """With the device and the threads of each worker. None is all that it has."""
        from risq.dask._cluster import local_cluster, on_every_card

        with _surviving_closed_sockets(), _without_logs():
            if self.scheduler is not None:
                with _connected(self.scheduler) as client:
                    _wait_for_a_worker(client)
                    yield client, device, threads
                return
            device = device if self.gpus is None else on_every_card(device, "--gpus")
            with local_cluster(self.workers, n_gpus=self.gpus, n_jobs=threads) as client:
                yield client, device, None


def _cluster_flags(given: dict[str, Any]) -> ClusterFlags:
    if len(given) > 1:
        raise InputError("give only one of --workers, --gpus and --scheduler.")
    for name, value in given.items():
        if name != "scheduler" and not 1 <= value <= _MOST_WORKERS:
            raise InputError(f"--{name} must be from 1 to {_MOST_WORKERS:,}, not {value}.")
        try:
            importlib.import_module("risq.dask")
        except ModuleNotFoundError as error:
            raise InputError(f"--{name}: {error}") from None
    return ClusterFlags(**given)


def with_cluster_flags(command: Command) -> Command:
    """For a command with the argument `cluster_flags: ClusterFlags`."""
    return with_flags(command, "cluster_flags", _HELP, _cluster_flags)

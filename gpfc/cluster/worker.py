"""The Ray actor that does the work of a run.

The workers that share a run are its team. Each holds one shard of the population. The first one,
the lead, also runs the generation loop, and the others are its helpers.
"""

import ctypes
import gc
import pickle
import signal
import time
from collections.abc import Callable, Sequence
from typing import Any

import ray

from gpfc.cluster.pickling import dumps
from gpfc.cluster.sent_modules import SentModule, importing, in_use
from gpfc.gp.evolution.executors import LocalExecutors
from gpfc.gp.evolution.shard import Search, Shard

THREADS = 3  # one for the run, one for `heartbeat`, and one for calls that arrive meanwhile


class Worker:
    """Holds a shard, and may lead a run.

    A shard's arguments and results are sent as pickles. Arrays sent by Ray itself arrive
    read-only, and Numba would compile every kernel again for them.
    """

    def __init__(self) -> None:
        gc.set_threshold(100_000)  # speeds up the imports that come with the first calls
        # On SIGTERM, Ray would wait for the run to end. By default a process dies at once, and the
        # run starts again elsewhere. Python's signal.signal works only in the main thread.
        ctypes.CDLL(None).signal(signal.SIGTERM, None)
        self._status: Any = None
        self._n_shards = 0
        self._helpers: dict[int, list[Any]] = {}

    def heartbeat(self, seconds: float) -> None:
        """Answer after a pause. With one such call always open, a lost actor is noticed at once."""
        time.sleep(seconds)

    def prepare(self, function: Callable[..., None]) -> None:
        function(LocalExecutors())
        self._ready_at = time.monotonic(), time.process_time()

    def usage(self) -> tuple[int, float, float]:
        """Return the number of shards held, the seconds and the CPU seconds since `prepare`."""
        elapsed, used = (
            time.monotonic() - self._ready_at[0],
            time.process_time() - self._ready_at[1],
        )
        return self._n_shards, elapsed, used

    def run(self, ticket: int, helpers: list[Any], function: Callable[..., Any], *task: Any) -> Any:
        """Call `function(executors, set_status, *task)`, with shards here and on the helpers."""
        self.offer(ticket, helpers)
        try:
            return function(TeamExecutors(self, self._helpers[ticket]), self._set_status, *task)
        finally:
            self._status = None
            del self._helpers[ticket]

    def offer(self, ticket: int, helpers: list[Any]) -> None:
        """Add helpers to the run with this ticket, which may not have started yet."""
        self._helpers.setdefault(ticket, []).extend(helpers)

    def _set_status(self, status: Any) -> None:
        self._status = status

    def status(self) -> Any:
        return self._status

    def hold(self, search: Search, slots: range) -> None:
        self.shard = Shard(search, slots)
        self._n_shards += 1

    def hold_pickled(self, sent: tuple[bytes, tuple[SentModule, ...]], slots: range) -> None:
        search, self._modules = sent
        with importing(self._modules):
            self.hold(pickle.loads(search), slots)

    def call_shard(self, call: bytes) -> bytes:
        method, arguments = pickle.loads(call)
        with importing(self._modules):
            return pickle.dumps(method(self.shard, *arguments))


class TeamExecutors:
    """Runs the first shard in the lead, and one in each helper. Helpers may join during a run."""

    def __init__(self, lead: Worker, helpers: list[Any]) -> None:
        self._lead, self._helpers = lead, helpers

    def __len__(self) -> int:
        return 1 + len(self._helpers)

    def hold(self, search: Search, slots: Sequence[range]) -> None:
        self._lead.hold(search, slots[0])
        if len(slots) > 1:
            shared = ray.put((dumps(search), in_use()))  # Ray copies it to each node only once
            parts = zip(self._helpers, slots[1:], strict=False)
            ray.get([helper.hold_pickled.remote(shared, part) for helper, part in parts])

    def each(self, method: Callable[..., Any], arguments: Sequence[tuple[Any, ...]]) -> list[Any]:
        answers = [
            helper.call_shard.remote(pickle.dumps((method, theirs)))
            for helper, theirs in zip(self._helpers, arguments[1:], strict=False)
        ]
        own = method(self._lead.shard, *arguments[0])
        return [own, *(map(pickle.loads, ray.get(answers)) if answers else [])]

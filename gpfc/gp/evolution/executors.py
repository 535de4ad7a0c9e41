"""Runs shards in local threads or, through the same protocol, in Ray actors."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor
from typing import Any, Protocol

from gpfc.gp.evolution.search import Search
from gpfc.gp.evolution.shard import Shard


class Executors(Protocol):
    """Workers that hold one shard each. Their number may grow during a search."""

    def __len__(self) -> int: ...

    def hold(self, search: Search, slots: Sequence[range]) -> None:
        """Give the first `len(slots)` workers a new shard each."""

    def each(self, method: Callable[..., Any], arguments: Sequence[tuple[Any, ...]]) -> list[Any]:
        """Call a method of all those shards at once, each with its own arguments."""


class LocalExecutors:
    """Shards in this process. The kernels release the GIL, so threads run them in parallel."""

    def __init__(self, count: int = 1, threads: Executor | None = None) -> None:
        self._count = count
        self._map: Callable[..., Iterable[Any]] = threads.map if threads else map
        self.shards: list[Shard] = []

    def __len__(self) -> int:
        return self._count

    def hold(self, search: Search, slots: Sequence[range]) -> None:
        self.shards = [Shard(search, part) for part in slots]

    def each(self, method: Callable[..., Any], arguments: Sequence[tuple[Any, ...]]) -> list[Any]:
        return list(self._map(lambda shard, own: method(shard, *own), self.shards, arguments))

"""The actor. A team's first worker runs the generation loop; every member holds one shard."""

import pickle
from collections.abc import Callable, Sequence
from typing import Any

import ray

from gpfc.gp.shard import Search, Shard


# Shards' arguments and results travel pickled. Ray's own arrays arrive read-only, and Numba
# would compile every kernel again for them.
class Worker:
    def __init__(self) -> None:
        self._status: Any = None

    def run(self, function: Callable[..., Any], helpers: list[Any], *arguments: Any) -> Any:
        """Call `function(hosts, set_status, *arguments)`, with shards here and on the helpers."""
        try:
            return function(TeamHosts(helpers), self._set_status, *arguments)
        finally:
            self._status = None

    def _set_status(self, status: Any) -> None:
        self._status = status

    def status(self) -> Any:
        """Answered by a second thread while `run` is busy."""
        return self._status

    def hold(self, search: bytes, slots: range) -> None:
        self._shard = Shard(pickle.loads(search), slots)

    def call_shard(self, call: bytes) -> bytes:
        method, arguments = pickle.loads(call)
        return pickle.dumps(method(self._shard, *arguments))


class TeamHosts:
    """The first shard in this actor, and one in each helper."""

    def __init__(self, helpers: list[Any]) -> None:
        self._helpers = helpers

    def __len__(self) -> int:
        return 1 + len(self._helpers)

    def hold(self, search: Search, slots: Sequence[range]) -> None:
        self._own = Shard(search, slots[0])
        self._holding = self._helpers[: len(slots) - 1]
        if self._holding:
            shared = ray.put(pickle.dumps(search))
            parts = zip(self._holding, slots[1:], strict=True)
            ray.get([helper.hold.remote(shared, part) for helper, part in parts])

    def each(self, method: Callable[..., Any], *arguments: Any) -> list[Any]:
        if not self._holding:
            return [method(self._own, *arguments)]
        call = pickle.dumps((method, arguments))
        answers = [helper.call_shard.remote(call) for helper in self._holding]
        own = method(self._own, *arguments)
        return [own, *map(pickle.loads, ray.get(answers))]

"""One worker per CPU of a cluster whose nodes come and go."""

import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import ray
from ray.exceptions import RayError, RayTaskError

from gpfc.cluster.worker import THREADS, Worker
from gpfc.errors import GpfcError
from gpfc.version import build

_SECONDS_BETWEEN_COUNTS = 1
# Seconds with no worker at all.
_SILENCE = 20
_PATIENCE_WITH_NO_CPU = 30  # on a cluster that has never had one
_PATIENCE = 900  # long enough for a node to be replaced
_MOST_FAILED_STARTS = 5  # per worker, with no good start between


class WorkerLostError(Exception):
    """Ray lost a process or a node. The work itself may be sound."""


@dataclass(eq=False)
class Member:
    actor: Any
    node: str | None = None  # its host's name, once it has one


class Usage(NamedTuple):
    node: str
    workers: int
    shards: int
    busy: float  # CPU time over elapsed time, since each worker was ready


class Pool:
    """Keeps up to `most` workers, each of which first calls `prepare(hosts)`."""

    def __init__(self, most: int, prepare: Callable[..., None], say: Callable[[str], None]) -> None:
        self.members: set[Member] = set()
        self.idle: list[Member] = []
        self._most, self._prepare, self._say = most, prepare, say
        self._actor: Any = ray.remote(Worker).options(num_cpus=1, max_concurrency=THREADS)
        self._build = build()
        self._calls: dict[Any, Callable[[Any], None]] = {}
        self._failed_starts = self._peak = 0
        self._counted_at = -float("inf")
        self._had_a_worker_at, self._patience = time.monotonic(), _PATIENCE_WITH_NO_CPU

    def when_done(self, call: Any, callback: Callable[[Any], None]) -> None:
        """Have `poll` pass on the result of a remote call, or the exception that ended it."""
        self._calls[call] = callback

    def poll(self, seconds: float) -> None:
        """Start any workers that there is room for, and wait for some calls to end."""
        if time.monotonic() - self._counted_at > _SECONDS_BETWEEN_COUNTS:
            self._top_up()
        calls = list(self._calls)
        if not calls:
            time.sleep(seconds)
        elif ray.wait(calls, timeout=seconds)[0]:
            # All at once, so that no run is given a worker of a node that is known to be lost.
            for call in ray.wait(calls, num_returns=len(calls), timeout=0)[0]:
                self._calls.pop(call)(_outcome(call))

    def retire(self, member: Member) -> None:
        if member in self.members:
            self.members.remove(member)
            self.idle = [other for other in self.idle if other is not member]
            ray.kill(member.actor)

    def n_placed(self) -> int:
        return sum(member.node is not None for member in self.members)

    def usage(self) -> list[Usage]:
        """What the idle workers have done, by node."""
        calls = {member.actor.usage.remote(): str(member.node) for member in self.idle}
        answers = defaultdict(list)
        for call in ray.wait(list(calls), num_returns=len(calls), timeout=2)[0] if calls else []:
            if not isinstance(answer := _outcome(call), Exception):
                answers[calls[call]].append(answer)
        usages = []
        for node, own in sorted(answers.items()):
            shards, elapsed, used = map(sum, zip(*own, strict=True))
            usages.append(Usage(node, len(own), shards, used / elapsed))
        return usages

    def _top_up(self) -> None:
        before, self._counted_at = self._counted_at, time.monotonic()
        cpus = int(ray.cluster_resources().get("CPU", 0))
        for _ in range(min(self._most, cpus) - len(self.members)):
            member = Member(self._actor.remote())
            self.members.add(member)
            self.when_done(
                member.actor.__ray_call__.remote(_greeting()), partial(self._met, member)
            )
        self._peak = max(self._peak, len(self.members))
        if cpus:
            self._patience = _PATIENCE
        if self.n_placed():
            self._had_a_worker_at = self._counted_at
        elif self._counted_at > self._had_a_worker_at + self._patience:
            raise GpfcError(
                f"No worker could start in {self._patience} s: the cluster has {cpus} CPUs, and "
                "none is free. Add nodes or wait for other jobs, and run the same command again."
            )
        elif before <= self._had_a_worker_at + _SILENCE < self._counted_at:
            self._say(f"Waiting up to {self._patience} s for a free CPU. The cluster has {cpus}.")

    def _met(self, member: Member, greeting: Any) -> None:
        if self._failed_to_start(member, greeting):
            return
        member.node, theirs = greeting
        if theirs != self._build:
            raise GpfcError(
                f"The node {member.node} has gpfc {theirs}, and this command has {self._build}. "
                "Install the same gpfc on every node."
            )
        self.when_done(member.actor.prepare.remote(self._prepare), partial(self._prepared, member))

    def _prepared(self, member: Member, outcome: Any) -> None:
        if not self._failed_to_start(member, outcome):
            self._failed_starts = 0
            self.idle.append(member)
            self.when_done(member.actor.lifeline.remote(), lambda _: self.retire(member))

    def _failed_to_start(self, member: Member, outcome: Any) -> bool:
        if not isinstance(outcome, Exception):
            return False
        self._failed_starts += 1
        too_often = self._failed_starts > _MOST_FAILED_STARTS * self._peak
        if too_often or not isinstance(outcome, WorkerLostError):
            reason = str(outcome).strip().rpartition("\n")[2]
            raise GpfcError(
                f"A worker cannot start on {member.node or 'a node'} ({reason}). Every node needs "
                "the same gpfc, with any extras that the sweep uses, and 600 MB per CPU."
            )
        self.retire(member)
        return True


def _greeting() -> Callable[[Any], tuple[str, str]]:
    """A nested function travels as code, so it works whatever gpfc the node has."""

    def greet(_worker: Any) -> tuple[str, str]:
        import socket

        from gpfc import version

        return socket.gethostname(), getattr(version, "build", lambda: version.__version__)()

    return greet


def _outcome(call: Any) -> Any:
    try:
        return ray.get(call)
    except RayError as error:
        cause = error.cause if isinstance(error, RayTaskError) else error
        return WorkerLostError(str(cause)) if isinstance(cause, RayError) else cause

"""Handing whole runs to teams of actors, so that no run waits for some of its shards."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any, TypeVar

import ray
from ray.exceptions import RayError, RayTaskError

from gpfc.cluster.worker import Worker
from gpfc.errors import GpfcError

Task = TypeVar("Task")
_POLL_SECONDS = 0.25


class Teams:
    """As many teams of `shards` workers as the CPUs allow and the tasks need, and at least one."""

    def __init__(self, cpus: int, shards: int, n_tasks: int) -> None:
        n_teams = max(1, min(cpus // shards, n_tasks))
        cpus_each = min(1, 1000 * cpus // shards / 1000)
        actor: Any = ray.remote(Worker).options(num_cpus=cpus_each, max_concurrency=2)
        self._teams = [[actor.remote() for _ in range(shards)] for _ in range(n_teams)]

    def share(self, value: Any) -> Any:
        """Store a value once. Given as an argument, the handle arrives as the value."""
        return ray.put(value)

    def run_everywhere(self, function: Callable[..., Any], *arguments: Any) -> None:
        workers = [worker for team in self._teams for worker in team]
        calls = [worker.run.remote(function, [], *arguments) for worker in workers]
        for outcome in map(_outcome, calls):
            if isinstance(outcome, Exception):
                raise outcome

    def run(
        self,
        function: Callable[..., Any],
        tasks: Iterable[tuple[Task, Any]],
        watch: Callable[[list[tuple[Task, Any]]], None],
    ) -> Iterator[tuple[Task, Any]]:
        """Yield each task with its result, or with the exception that it raised, as it ends.

        Workers call `function(hosts, set_status, task, shared)` for each pair in `tasks`. A few
        times a second, `watch` is given the running tasks with the status that each last set.
        """
        waiting = iter(tasks)
        running: dict[Any, tuple[Task, list[Any]]] = {}

        def admit(team: list[Any]) -> None:
            if pair := next(waiting, None):
                running[team[0].run.remote(function, team[1:], *pair)] = pair[0], team

        for team in self._teams:
            admit(team)
        while running:
            for ended in ray.wait(list(running), timeout=_POLL_SECONDS)[0]:
                task, team = running.pop(ended)
                admit(team)
                yield task, _outcome(ended)
            with suppress(RayError):  # a lost worker shows in its run's outcome
                statuses = ray.get([team[0].status.remote() for _, team in running.values()])
                watch([(t, s) for (t, _), s in zip(running.values(), statuses, strict=True)])


def _outcome(reference: Any) -> Any:
    try:
        return ray.get(reference)
    except RayError as error:
        cause = error.cause if isinstance(error, RayTaskError) else error
        if isinstance(cause, RayError):
            raise GpfcError(
                "A worker was lost, perhaps for lack of memory. Finished runs are stored: run "
                "the same command again to go on, if need be with a lower cluster.cpus."
            ) from error
        return cause

"""The generation loop."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gpfc.compiled import Ints, Words
from gpfc.gp import population
from gpfc.gp.hosts import Hosts
from gpfc.gp.population import Population
from gpfc.gp.selection import NO_DONOR, select_parents
from gpfc.gp.shard import Report, Search, Shard


class Generation(NamedTuple):
    """The state of a search after a generation. The best is the best so far."""

    number: int
    best_fitness: float
    best_trees: list[Ints]
    mean_size: float
    distinct: float


def evolve(search: Search, hosts: Hosts) -> Iterator[Generation]:
    """Run a search, and yield its state after every generation."""
    size = search.population_size
    slices = _share_out(search, hosts)
    reports: list[Report] = hosts.each(Shard.start, [() for _ in slices])
    best = reports[0]
    for number in range(search.generations):
        # `max` keeps the first of equals, so the best changes only on strict improvement.
        best = max([best, *reports], key=lambda report: report.fitness.max())
        yield Generation(
            number,
            float(best.fitness.max()),
            best.best_trees,
            sum(report.n_nodes for report in reports) / size,
            _n_distinct(np.concatenate([report.fingerprints for report in reports])) / size,
        )
        solved = search.early_stop and best.fitness.max() >= search.fitness.perfect
        if solved or number + 1 == search.generations:
            return
        fitness = np.concatenate([report.fitness for report in reports])
        chosen = select_parents(
            fitness, search.tournament_size, search.elitism, search.key, number + 1
        )
        pool, parents = _collect(chosen, hosts, slices)
        # With the parents collected, the shards hold nothing of value, and new hosts can join.
        if min(len(hosts), size) > len(slices):
            slices = _share_out(search, hosts)
        calls = [
            (number + 1, *_only_needed(pool, parents, part), fitness[chosen[part, 0]])
            for part in (slice(slots.start, slots.stop) for slots in slices)
        ]
        reports = hosts.each(Shard.advance, calls)


def _n_distinct(hashes: Words) -> int:
    """Several times sooner than `np.unique`."""
    return 1 + int(np.count_nonzero(np.diff(np.sort(hashes))))


def _share_out(search: Search, hosts: Hosts) -> list[range]:
    size = search.population_size
    n_shards = min(len(hosts), size)
    bounds = [size * shard // n_shards for shard in range(n_shards + 1)]
    slices = [range(*pair) for pair in pairwise(bounds)]
    hosts.hold(search, slices)
    return slices


def _collect(parents: Ints, hosts: Hosts, slices: list[range]) -> tuple[Population, Ints]:
    """The individuals that are parents, and each slot's parents among those."""
    chosen, parents = _renumbered(parents, len(parents))
    wanted = [(np.flatnonzero(chosen[part.start : part.stop]),) for part in slices]
    return population.concatenate(hosts.each(Shard.export, wanted)), parents


def _only_needed(pool: Population, parents: Ints, part: slice) -> tuple[Population, Ints]:
    if len(parents[part]) == len(parents):
        return pool, parents
    needed, parents = _renumbered(parents[part], population.size(pool))
    return population.take(pool, np.flatnonzero(needed)), parents


def _renumbered(parents: Ints, n_candidates: int) -> tuple[np.ndarray, Ints]:
    """Which candidates are parents, and `parents` as places among those alone."""
    used = np.zeros(n_candidates, dtype=bool)
    used[parents[parents != NO_DONOR]] = True
    return used, np.where(parents == NO_DONOR, NO_DONOR, (np.cumsum(used) - 1)[parents])

"""The generation loop."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gpfc.compiled import Floats, Ints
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
            len(np.unique(np.concatenate([report.fingerprints for report in reports]))) / size,
        )
        solved = search.early_stop and best.fitness.max() >= search.fitness.perfect
        if solved or number + 1 == search.generations:
            return
        fitness = np.concatenate([report.fitness for report in reports])
        pool, parents = _select(search, hosts, slices, fitness, number + 1)
        # With the parents collected, the shards hold nothing of value, and new hosts can join.
        if min(len(hosts), size) > len(slices):
            slices = _share_out(search, hosts)
        needs = [_only_needed(pool, parents[part.start : part.stop]) for part in slices]
        reports = hosts.each(Shard.advance, [(number + 1, *need) for need in needs])


def _share_out(search: Search, hosts: Hosts) -> list[range]:
    size = search.population_size
    n_shards = min(len(hosts), size)
    bounds = [size * shard // n_shards for shard in range(n_shards + 1)]
    slices = [range(*pair) for pair in pairwise(bounds)]
    hosts.hold(search, slices)
    return slices


def _select(
    search: Search, hosts: Hosts, slices: list[range], fitness: Floats, number: int
) -> tuple[Population, Ints]:
    """Select over the whole population. Return the chosen individuals, and each slot's parents."""
    parents = select_parents(fitness, search.tournament_size, search.elitism, search.key, number)
    chosen, parents = _renumbered(parents, len(fitness))
    wanted = [(np.flatnonzero(chosen[part.start : part.stop]),) for part in slices]
    return population.concatenate(hosts.each(Shard.export, wanted)), parents


def _only_needed(pool: Population, parents: Ints) -> tuple[Population, Ints]:
    needed, parents = _renumbered(parents, population.size(pool))
    return population.take(pool, np.flatnonzero(needed)), parents


def _renumbered(parents: Ints, n_candidates: int) -> tuple[np.ndarray, Ints]:
    """Which candidates are parents, and `parents` as places among those alone."""
    used = np.zeros(n_candidates, dtype=bool)
    used[parents[parents != NO_DONOR]] = True
    return used, np.where(parents == NO_DONOR, NO_DONOR, (np.cumsum(used) - 1)[parents])

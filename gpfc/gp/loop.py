"""The generation loop."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gpfc.compiled import Floats, Ints
from gpfc.gp import population
from gpfc.gp.hosts import Hosts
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
    n_shards = min(len(hosts), size)
    bounds = [size * shard // n_shards for shard in range(n_shards + 1)]
    hosts.hold(search, [range(*pair) for pair in pairwise(bounds)])

    reports: list[Report] = hosts.each(Shard.start)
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
        reports = _next_generation(search, hosts, fitness, number + 1)


def _next_generation(search: Search, hosts: Hosts, fitness: Floats, number: int) -> list[Report]:
    """Select over the whole population, and pass on only the individuals that were chosen."""
    parents = select_parents(fitness, search.tournament_size, search.elitism, search.key, number)
    chosen = np.zeros(len(fitness), dtype=bool)
    chosen[parents[parents != NO_DONOR]] = True
    pool = population.concatenate(hosts.each(Shard.export, np.flatnonzero(chosen)))
    place_in_pool = np.cumsum(chosen) - 1
    parents = np.where(parents == NO_DONOR, NO_DONOR, place_in_pool[parents])
    return hosts.each(Shard.advance, number, pool, parents)

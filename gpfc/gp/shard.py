"""A shard: a slice of the population, which it breeds and evaluates."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from gpfc.compiled import Floats, Ints, Words
from gpfc.gp import population, variation
from gpfc.gp.interpreter import Interpreter
from gpfc.gp.population import Population

WORST_FITNESS = -np.inf
_BATCH_VALUES = 2**16  # outputs per batch: few enough to stay in cache until they are scored


class Fitness(Protocol):
    """Scores finite `outputs[individual, tree, sample]`. Higher is better.

    Shards in threads share one such object, so a call must not change it.
    """

    perfect: float

    def __call__(self, outputs: Floats) -> Floats: ...


@dataclass(frozen=True)
class Search:
    """Everything that fixes the result of one search."""

    columns: Floats
    fitness: Fitness
    primitives: variation.Primitives
    breeding: variation.Breeding
    population_size: int
    generations: int
    tournament_size: int
    elitism: int
    early_stop: bool
    key: int


class Report(NamedTuple):
    """What the loop learns of a shard's generation."""

    fitness: Floats
    fingerprints: Words
    n_nodes: int
    best_trees: list[Ints]


class Shard:
    def __init__(self, search: Search, slots: range) -> None:
        self.search = search
        self._slots = slots
        self._interpreter = Interpreter(search.columns, search.breeding.max_depth)

    def start(self) -> Report:
        """Make and evaluate the random first generation."""
        search, slots = self.search, self._slots
        self.population = variation.initialise(
            slots.start, len(slots), search.primitives, search.breeding, search.key
        )
        return self._evaluate()

    def export(self, slots: Ints) -> Population:
        """Those of the individuals at the sorted `slots` that live here."""
        own = slots[(slots >= self._slots.start) & (slots < self._slots.stop)]
        return population.take(self.population, own - self._slots.start)

    def advance(self, generation: int, pool: Population, parents: Ints) -> Report:
        """Breed and evaluate a generation. `parents` indexes `pool`, for all slots of the run."""
        search, slots = self.search, self._slots
        self.population = variation.breed(
            pool,
            parents[slots.start : slots.stop],
            slots.start,
            search.primitives,
            search.breeding,
            search.key,
            generation,
        )
        return self._evaluate()

    def _evaluate(self) -> Report:
        shape = (self.population.n_trees, self._interpreter.n_samples)
        batch = np.empty((max(1, _BATCH_VALUES // (shape[0] * shape[1])), *shape))
        fitness = np.empty(len(self._slots))
        for first in range(0, len(fitness), len(batch)):
            outputs = batch[: len(fitness) - first]
            self._interpreter(self.population, first, outputs)
            broken = ~np.isfinite(outputs).all(axis=(1, 2))
            outputs[broken] = 0.0
            scores = self.search.fitness(outputs)
            fitness[first : first + len(outputs)] = np.where(broken, WORST_FITNESS, scores)
        return Report(
            fitness,
            population.fingerprints(self.population),
            len(self.population.nodes),
            population.trees_of(self.population, int(fitness.argmax())),
        )

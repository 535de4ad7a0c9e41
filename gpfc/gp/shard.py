"""A shard: a slice of the population, which it breeds and evaluates."""

from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module
from typing import NamedTuple, Protocol

import numpy as np

from gpfc.compiled import Floats, Ints, Words, allocating_kernel
from gpfc.gp import population, variation
from gpfc.gp.custom import Custom, PythonInterpreter
from gpfc.gp.interpreter import Interpreter
from gpfc.gp.intervals import MidpointInterpreter
from gpfc.gp.population import Population

WORST_FITNESS = -np.inf
ENGINES = {"numba": "gpfc.gp.variation", "deap": "gpfc.gp.deap_variation"}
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
    intervals: Floats | None = None  # what a gap in each feature stands for
    engine: str = "numba"
    custom: Custom = field(default_factory=dict)

    def interpreter(self) -> Callable[[Population, int, Floats], None]:
        if self.custom:
            return PythonInterpreter(self.custom, self.columns)
        if self.intervals is None or not np.isnan(self.columns).any():
            return Interpreter(self.columns, self.breeding.max_depth)
        return MidpointInterpreter(self.columns, self.intervals, self.breeding.max_depth)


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
        self._interpreter = search.interpreter()
        self._variation = import_module(ENGINES[search.engine])

    def start(self) -> Report:
        """Make and evaluate the random first generation."""
        search, slots = self.search, self._slots
        self.population = self._variation.initialise(
            slots.start, len(slots), search.primitives, search.breeding, search.key
        )
        return self._evaluate()

    def export(self, places: Ints) -> Population:
        """Some individuals, by their places in this shard."""
        return population.take(self.population, places)

    def advance(self, generation: int, pool: Population, parents: Ints) -> Report:
        """Breed and evaluate a generation. `parents` indexes `pool`, for each slot of the shard."""
        search = self.search
        self.population = self._variation.breed(
            pool,
            parents,
            self._slots.start,
            search.primitives,
            search.breeding,
            search.key,
            generation,
        )
        return self._evaluate()

    def _evaluate(self) -> Report:
        """Score each distinct individual once. Late in a search, many are copies."""
        fingerprints = population.fingerprints(self.population)
        originals = population.originals(self.population, fingerprints)
        distinct, place = np.unique(originals, return_inverse=True)
        fitness = self._fitness(population.take(self.population, distinct))[place]
        return Report(
            fitness,
            fingerprints,
            len(self.population.nodes),
            population.trees_of(self.population, int(fitness.argmax())),
        )

    def _fitness(self, individuals: Population) -> Floats:
        shape = (individuals.n_trees, self.search.columns.shape[1])
        batch = np.empty((max(1, _BATCH_VALUES // (shape[0] * shape[1])), *shape))
        fitness = np.empty(population.size(individuals))
        for first in range(0, len(fitness), len(batch)):
            outputs = batch[: len(fitness) - first]
            self._interpreter(individuals, first, outputs)
            broken = _clear_non_finite(outputs.reshape(len(outputs), -1))
            scores = self.search.fitness(outputs)
            fitness[first : first + len(outputs)] = np.where(broken, WORST_FITNESS, scores)
        return fitness


@allocating_kernel
def _clear_non_finite(outputs: Floats) -> np.ndarray:
    """Mark the individuals with an output that is not finite, and set all of theirs to 0."""
    broken = np.empty(len(outputs), dtype=np.bool_)
    for individual in range(len(outputs)):
        values, n_finite = outputs[individual], 0
        for i in range(len(values)):
            n_finite += abs(values[i]) < np.inf
        broken[individual] = n_finite < len(values)
        if broken[individual]:
            values[:] = 0.0
    return broken

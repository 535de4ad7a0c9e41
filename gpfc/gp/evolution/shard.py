"""A shard: one part of the population, which it breeds and scores."""

from copy import copy
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from gpfc.compiled import Floats, Ints, Words
from gpfc.errors import GpfcError
from gpfc.gp import user_code
from gpfc.gp.evolution import scores
from gpfc.gp.evolution.costs import tree_costs
from gpfc.gp.evolution.pareto import Front, front_of
from gpfc.gp.evolution.scores import WORST_FITNESS, Fitness, Scores, checked_scores, rows_of
from gpfc.gp.evolution.search import ENGINES, Search
from gpfc.gp.interpreter.points import clear_non_finite
from gpfc.gp.trees import population
from gpfc.gp.trees.population import Population

# The most output values in a batch. A table of more than `_TALL` samples gets an eighth of that,
# because a fitness may then need more memory for each value.
_BATCH_VALUES, _TALL = 2**20, 256
MOST_ERRORS = 100_000_000  # in a generation; selection holds a few copies of them


class ShardReport(NamedTuple):
    """What a shard tells the loop about its individuals."""

    scores: Scores
    fingerprints: Words
    sizes: Ints
    front: Front
    best_fitness: float
    best_slot: int  # the lowest, if several are equally fit
    best_trees: list[Ints]


class Shard:
    """Holds some individuals. A *slot* is an individual's position in the whole population."""

    def __init__(self, search: Search, slots: range) -> None:
        self.search = search
        self._slots = slots  # in the first generation
        self.population = population.empty(search.breeding.n_trees)
        self._interpreter = search.interpreter()
        self._fitness: Any = search.fitness
        n_trees, n_samples = search.breeding.n_trees, search.columns.shape[1]
        n_values = _BATCH_VALUES // (8 if n_samples > _TALL else 1)
        self._outputs = np.empty((max(n_trees, n_values // n_samples), n_samples))
        self._variation = import_module(ENGINES[search.engine])
        self.islands: dict[int, Any] = {}  # what the island model keeps here between its calls

    def sibling(self, search: Search) -> "Shard":
        """Return a shard for all of a search over the same columns. It shares working memory."""
        other = copy(self)
        other.search, other._slots = search, range(search.population_size)
        return other

    def start(self) -> ShardReport:
        """Make and score the random first generation."""
        search, slots = self.search, self._slots
        self.population = self._variation.initialise(
            slots.start, len(slots), search.primitives, search.breeding, search.key
        )
        return self._evaluate(0, np.array(slots), np.arange(len(slots)), None)

    def export(self, places: Ints) -> Population:
        """Return some individuals, by their places in this shard."""
        return population.take(self.population, places)

    def advance(
        self,
        generation: int,
        slots: Ints,
        imports: Population,
        parents: Ints,
        inherited: Scores,
        fitness: Fitness | None = None,
    ) -> ShardReport:
        """Breed and score the children for `slots`, in which siblings are next to each other.

        `parents` counts through this shard's individuals and then `imports`. A child that equals
        its parent keeps the parent's scores, `inherited`, unless a new `fitness` is given.
        """
        search, pool = self.search, population.concatenate([self.population, imports])
        self.population = self._variation.breed(
            pool, parents, slots, search.primitives, search.breeding, search.key, generation
        )
        if fitness:
            self._fitness = fitness
            return self._evaluate(generation, slots, np.arange(len(slots)), None)
        changed = np.flatnonzero(~population.equals_parent(self.population, pool, parents))
        return self._evaluate(generation, slots, changed, inherited)

    def _evaluate(
        self, generation: int, slots: Ints, new: Ints, known: Scores | None
    ) -> ShardReport:
        """Score the individuals at the places `new`. The others have their rows in `known`."""
        nodes, starts, n_trees = self.population
        of_trees, of_individuals = population.fingerprints(self.population)
        bounds = starts[::n_trees].copy()
        distinct, rows = population.distinct(nodes, bounds, of_individuals, new)
        trees = distinct[:, None] * n_trees + np.arange(n_trees)
        step = len(self._outputs) // n_trees
        parts = [self._score(trees[k : k + step], of_trees) for k in range(0, len(trees), step)]
        if known is not None:
            new_rows, rows = rows, np.arange(len(distinct), len(distinct) + len(slots))
            rows[new] = new_rows
            parts.append(known)
        result = rows_of(scores.concatenate(parts, self._fitness), rows)
        fitness, sizes = result.fitness, bounds[1:] - bounds[:-1]
        fittest = np.flatnonzero(fitness == fitness.max())
        best = int(fittest[slots[fittest].argmin()])
        return ShardReport(
            result,
            of_individuals,
            sizes,
            front_of(fitness, sizes, slots + (generation << 32), self.population),
            float(fitness[best]),
            int(slots[best]),
            population.trees_of(self.population, best),
        )

    def _score(self, trees: Ints, hashes: Words) -> Scores:
        """Score a batch. Siblings share most of their trees, and each is evaluated only once."""
        nodes, starts, _ = self.population
        distinct, members = population.distinct(nodes, starts, hashes, trees.ravel())
        outputs, members = self._outputs[: len(distinct)], members.reshape(trees.shape)
        self._interpreter(self.population, distinct, outputs)
        broken = clear_non_finite(outputs)
        with user_code.blamed("fitness", self._fitness):
            if hasattr(self._fitness, "with_sizes"):
                given = self._fitness.with_sizes(
                    outputs, members, starts[trees + 1] - starts[trees]
                )
            else:
                given = self._fitness(outputs, members)
            given = given if isinstance(given, Scores) else Scores(given)
            given = given._replace(errors=self._errors(given, outputs, members))
        result = checked_scores(given, len(members), self._fitness)
        if (costs := self.search.costs) is not None:
            cost_of = costs if callable(costs) else partial(tree_costs, costs=costs)
            result.fitness[:] -= cost_of(self.population, distinct)[members].sum(axis=1)
        if broken.any():
            result.fitness[broken[members].any(axis=1)] = WORST_FITNESS
        return result

    def _errors(self, given: Scores, outputs: Floats, members: Ints) -> Floats | None:
        """Return the errors on each sample, if the selection scheme needs them."""
        search, errors = self.search, given.errors
        if not getattr(search.selection, "needs_errors", False):
            return None
        if errors is None:
            measure = getattr(self._fitness, "errors", None) or search.errors
            if measure is None:
                raise GpfcError("This method has no errors by sample. Use another selection.")
            errors = measure(outputs, members)
        if (n_errors := search.population_size * np.size(errors) // len(members)) > MOST_ERRORS:
            raise GpfcError(
                f"This selection keeps an error for each individual and sample: {n_errors:,} in "
                f"all, where the limit is {MOST_ERRORS:,}. Lower population_size, give fewer "
                "samples, or use selection='tournament'."
            )
        return errors

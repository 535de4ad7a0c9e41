"""From an estimator's parameters to the searches that the engine runs."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from gpfc.compiled import Floats, Ints
from gpfc.errors import GpfcError
from gpfc.fitness.python_fitness import PythonFitness
from gpfc.gp.custom import custom_among
from gpfc.gp.nodes import FUNCTIONS, constant_node
from gpfc.gp.shard import Fitness, Search
from gpfc.gp.variation import Breeding, Primitives


def population_size(settings: Mapping[str, Any], n_features: int) -> int:
    """The size asked for, or else the papers' multiple of the number of features."""
    per_feature = 3 if n_features < 5_000 else 2 if n_features <= 20_000 else 1
    size = settings["population_size"] or max(500, per_feature * n_features)
    if settings["elitism"] > size:
        raise GpfcError(
            f"elitism ({settings['elitism']:,}) is more than the population ({size:,}). "
            "Lower it, or raise population_size."
        )
    return size


class Recipe:
    """Makes searches over scaled `columns[feature, sample]`, each with a key of its own."""

    def __init__(
        self,
        settings: Mapping[str, Any],
        columns: Floats,
        intervals: Floats | None,
        random: np.random.RandomState,
    ) -> None:
        self.settings = settings
        self.columns = columns
        self.intervals = intervals
        self.random = random
        self.population_size = population_size(settings, len(columns))

    def search(self, fitness: Fitness, labels: Ints, n_trees: int) -> Search:
        """`labels` is what this search tells apart, for a fitness that replaces the method's."""
        settings = self.settings
        custom = custom_among(settings["functions"])
        built_in = [FUNCTIONS[name] for name in settings["functions"] if name in FUNCTIONS]
        low, high = map(constant_node, settings.get("constant_range", (0, 0)))
        primitives = Primitives(
            functions=np.array([*built_in, *custom], dtype=np.int32),
            n_features=len(self.columns),
            constant_rate=settings.get("constant_rate", 0.0),
            first_constant=low,
            n_constants=high - low,
        )
        max_depth = settings["max_depth"]
        breeding = Breeding(
            n_trees=n_trees,
            min_initial_depth=min(settings["initial_depth"][0], max_depth),
            max_initial_depth=min(settings["initial_depth"][1], max_depth),
            mutation_depth=settings["mutation_depth"],
            max_depth=max_depth,
            leaf_rate=settings["leaf_rate"],
            inner_node_rate=settings["inner_node_rate"],
            crossover_rate=settings["crossover_rate"],
            mutation_rate=settings["mutation_rate"],
        )
        return Search(
            self.columns,
            PythonFitness(settings["fitness"], labels) if settings["fitness"] else fitness,
            primitives,
            breeding,
            population_size=self.population_size,
            generations=settings["generations"],
            tournament_size=settings["tournament_size"],
            elitism=settings["elitism"],
            early_stop=settings["early_stop"],
            key=int(self.random.randint(2**63, dtype=np.int64)),
            intervals=self.intervals,
            engine=settings["engine"],
            custom=custom,
        )

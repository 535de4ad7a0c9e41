"""From an estimator's parameters to the searches that the engine runs."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Protocol

import numpy as np

from gpfc.compiled import Floats, Ints
from gpfc.errors import GpfcError
from gpfc.fitness.python_fitness import as_fitness
from gpfc.fitness.sample_errors import DefaultErrors
from gpfc.gp.evolution.islands import most_islands
from gpfc.gp.evolution.search import Search
from gpfc.gp.evolution.selection import SELECTIONS
from gpfc.gp.evolution.selection.protocol import Selection
from gpfc.gp.evolution.variation import Breeding, Primitives
from gpfc.gp.trees.nodes import FUNCTIONS, MAX_ARITY, arity, constant_node
from gpfc.gp.trees.python_functions import custom_among
from gpfc.preprocessing.scaling import Scaler
from gpfc.validation import between, checked_value

_MOST_TREES = 1_000  # Numba's longest tuple
_MOST_RANDOM_LEAVES = 10**6


def trees_for(trees_per_class: int, labels: Ints) -> int:
    n_trees = int(trees_per_class * (labels.max() + 1))
    if n_trees > _MOST_TREES:
        raise GpfcError(
            f"An individual has at most {_MOST_TREES:,} trees, not {n_trees:,}. "
            "Lower trees_per_class, or use GPMFC."
        )
    return n_trees


def population_size(settings: Mapping[str, Any], n_features: int) -> int:
    """The size asked for, or else the papers' multiple of the number of features."""
    per_feature = 3 if n_features < 5_000 else 2 if n_features <= 20_000 else 1
    size = settings["population_size"] or max(500, per_feature * n_features)
    if settings["elitism"] > size:
        raise GpfcError(
            f"elitism ({settings['elitism']:,}) is more than the population ({size:,}). "
            "Lower it, or raise population_size."
        )
    if settings["islands"] > (most := most_islands(size, settings["elitism"])):
        raise GpfcError(
            f"A population of {size:,} has room for at most {most:,} islands, since each needs its "
            "elites and a child. Lower islands or elitism, or raise population_size."
        )
    return size


def no_deeper(breeding: Breeding, depth: int) -> Breeding:
    return breeding._replace(
        min_initial_depth=min(breeding.min_initial_depth, depth),
        max_initial_depth=min(breeding.max_initial_depth, depth),
        max_depth=depth,
    )


def _require_bounded_trees(widest: int, breeding: Breeding) -> None:
    depth = max(breeding.max_initial_depth, breeding.mutation_depth)
    if widest ** (depth - 1) > _MOST_RANDOM_LEAVES:
        raise GpfcError(
            f"With a primitive of {widest} arguments, a random tree of depth {depth} can have more "
            f"than {_MOST_RANDOM_LEAVES:,} leaves. Lower initial_depth and mutation_depth."
        )


def _rejects_spanning_divisors(settings: Mapping[str, Any]) -> bool:
    rule = settings.get("divisor_spanning_zero", "auto")
    return (
        settings.get("feature_intervals") == "conditional" if rule == "auto" else rule == "reject"
    )


class Searches(Protocol):
    """A list, or searches that are each made once those before have ended."""

    def __len__(self) -> int: ...

    def __iter__(self) -> Iterator[Search]: ...


class SearchBuilder:
    """Holds a fit's training data, and makes searches over it from the estimator's parameters.

    Attributes
    ----------
    settings : dict
        The estimator's checked parameters.
    columns : ndarray of shape (n_features, n_samples)
        The scaled training values, with the samples sorted by class. NaN is a missing value.
    scaler : Scaler
        Its `learnt[feature]` is what the scaling learnt, such as a mean and standard deviation.
    intervals : ndarray of shape (n_features, 2) or (n_features, 2, n_samples), or None
        What a missing value stands for in each column, if the method accepts any. Conditional
        intervals differ from sample to sample.
    sample_weight : ndarray of shape (n_samples,) or None
        The weights that a `WeightedFeatureConstructor` was given.
    encoded_from : ndarray of shape (n_features,)
        For the indicator of a category, the name of its categorical column, and otherwise None.
    random : RandomState
        The source of every random choice, so that the seed fixes the result.
    found : list of ndarray
        The best trees of the searches that have ended. A method may change this list between
        searches, and what it holds at the end are the formulas.
    coefficients : (weights, intercepts) or None
        A method that fits its own logistic model to its formulas' values may leave it here, with
        `weights[class, formula]`. `FormulaClassifier` then uses it.

    Examples
    --------
    >>> import gpfc
    >>> class FirstTenColumns(gpfc.extend.FeatureConstructor):
    ...     def searches(self, builder, labels):
    ...         def separation(features, labels):
    ...             return abs(features[labels == 0].mean() - features.mean())
    ...         return [builder.search(separation, labels, features=range(10))]
    >>> model = FirstTenColumns(population_size=20, generations=2)
    >>> len(model.fit(*gpfc.load_dataset("srbct")).formulas_)
    1
    """

    def __init__(
        self,
        settings: Mapping[str, Any],
        columns: Floats,
        scaler: Scaler,
        intervals: Floats | None,
        random: np.random.RandomState,
        sample_weight: Floats | None,
        encoded_from: np.ndarray,
    ) -> None:
        self.settings = settings
        self.columns = columns
        self.scaler = scaler
        self.intervals = intervals
        self.random = random
        self.population_size = population_size(settings, len(columns))
        self.sample_weight = sample_weight
        self.encoded_from = encoded_from
        self.found: list[Ints] = []
        self.coefficients: tuple[Floats, Floats] | None = None

    def imputed_columns(self) -> Floats:
        """Return the columns, with each missing value replaced by the middle of its interval."""
        if self.intervals is None or not np.isnan(self.columns).any():
            return self.columns
        middles = (self.intervals / 2).sum(axis=1).reshape(len(self.columns), -1)
        return np.where(np.isnan(self.columns), middles, self.columns)

    def selection(self) -> Selection:
        """Return the selection scheme that the estimator's parameters ask for."""
        given = self.settings["selection"]
        if callable(given):
            return given.function
        return SELECTIONS[given](self.settings["tournament_size"])

    def search(
        self, fitness: Any, labels: np.ndarray, n_trees: int = 1, features: Ints | None = None
    ) -> Search:
        """Return a search over the columns, with the estimator's parameters and a seed of its own.

        Parameters
        ----------
        fitness : callable
            A `Fitness`, or anything that the parameter `fitness` takes. If the estimator was given
            that parameter, it replaces this one.
        labels : ndarray of shape (n_samples,)
            What the search should tell apart: classes as integers, or a target of floats. A
            fitness function gets them as its `labels`.
        n_trees : int, default=1
            The number of trees in an individual, and so of formulas that the search finds.
        features : ndarray of int, optional
            The columns that leaves may read, by default all. If it has several rows, tree t draws
            from row t modulo their number.

        Returns
        -------
        Search
        """
        settings, labels = self.settings, np.asarray(labels)
        features = np.atleast_2d(np.arange(len(self.columns)) if features is None else features)
        # Kernels do not check their indices.
        if not (features.size and 0 <= features.min() <= features.max() < len(self.columns)):
            raise GpfcError(f"A search's features must be from 0 to {len(self.columns) - 1}.")
        checked_value("n_trees", Annotated[int, between(1, _MOST_TREES)], n_trees)
        fitness = settings["fitness"] or fitness
        custom = custom_among(settings["functions"])
        built_in = [FUNCTIONS[name] for name in settings["functions"] if name in FUNCTIONS]
        low, high = map(constant_node, settings.get("constant_range", (0, 0)))
        primitives = Primitives(
            functions=np.array([*built_in, *custom], dtype=np.int32),
            features=np.ascontiguousarray(features, dtype=np.int32),
            constant_rate=settings.get("constant_rate", 0.0),
            first_constant=low,
            n_constants=high - low,
        )
        max_depth, elitism = settings["max_depth"], settings["elitism"]
        n_neighbours = round(settings.get("local_search", 0) * (self.population_size - elitism))
        breeding = Breeding(
            n_trees=n_trees,
            min_initial_depth=settings["initial_depth"][0],
            max_initial_depth=settings["initial_depth"][1],
            mutation_depth=settings["mutation_depth"],
            max_depth=max_depth,
            leaf_rate=settings["leaf_rate"],
            inner_node_rate=settings["inner_node_rate"],
            crossover_rate=settings["crossover_rate"],
            mutation_rate=settings["mutation_rate"],
            neighbours=(elitism, elitism + n_neighbours),
        )
        breeding = no_deeper(breeding, max_depth)
        if settings["engine"] == "numba":
            _require_bounded_trees(max([MAX_ARITY, *map(arity, custom)]), breeding)
        return Search(
            self.columns,
            fitness
            if hasattr(fitness, "perfect") and not hasattr(fitness, "takes_batch")
            else as_fitness(fitness, labels),
            primitives,
            breeding,
            population_size=self.population_size,
            generations=settings["generations"],
            selection=self.selection(),
            elitism=elitism,
            early_stop=settings["early_stop"],
            key=int(self.random.randint(2**63, dtype=np.int64)),
            intervals=self.intervals,
            rejects_spanning_divisors=_rejects_spanning_divisors(settings),
            engine=settings["engine"],
            custom=custom,
            errors=DefaultErrors(labels),
            islands=settings["islands"],
            migration_interval=settings["migration_interval"],
        )

"""IGPMFC (Tran, Zhang, Andreae and Xue, 2016)."""

from collections.abc import Callable, Sequence

from numpy.random import RandomState

from gpfc.compiled import Floats, Ints
from gpfc.methods.gpmfc import GPMFC


class IGPMFC(GPMFC):
    """GPMFC for tables with missing values (NaN), in `fit` and in `transform`.

    A missing value stands for the interval that spans the central `feature_coverage` of its
    column's training values. Formulas are evaluated in interval arithmetic: `transform` returns
    each result's midpoint, and `transform_bounds` its two ends. On complete data the result is
    that of GPMFC, whose other parameters and attributes it shares.
    """

    def __init__(
        self,
        *,
        population_size: int | None = 1024,
        generations: int = 50,
        functions: Sequence[str | Callable[..., Floats]] = ("+", "-", "*", "/"),
        max_depth: int = 8,
        tournament_size: int = 7,
        crossover_rate: float = 0.6,
        mutation_rate: float = 0.3,
        elitism: int = 1,
        coverage: float = 0.9,
        purity: str = "entropy",
        feature_coverage: float = 0.99,
        constant_rate: float = 0.1,
        constant_range: Sequence[float] = (0.0, 1.0),
        initial_depth: Sequence[int] = (2, 6),
        mutation_depth: int = 5,
        leaf_rate: float = 0.5,
        inner_node_rate: float = 0.9,
        early_stop: bool = True,
        scaling: str = "none",
        feature_set: str = "constructed",
        engine: str = "numba",
        fitness: Callable[[Floats, Ints], float] | None = None,
        n_jobs: int | None = None,
        verbose: int = 0,
        random_state: int | RandomState | None = None,
    ) -> None:
        super().__init__(
            population_size=population_size,
            generations=generations,
            functions=functions,
            max_depth=max_depth,
            tournament_size=tournament_size,
            crossover_rate=crossover_rate,
            mutation_rate=mutation_rate,
            elitism=elitism,
            coverage=coverage,
            purity=purity,
            constant_rate=constant_rate,
            constant_range=constant_range,
            initial_depth=initial_depth,
            mutation_depth=mutation_depth,
            leaf_rate=leaf_rate,
            inner_node_rate=inner_node_rate,
            early_stop=early_stop,
            scaling=scaling,
            feature_set=feature_set,
            engine=engine,
            fitness=fitness,
            n_jobs=n_jobs,
            verbose=verbose,
            random_state=random_state,
        )
        self.feature_coverage = feature_coverage

    def _takes_gaps(self) -> bool:
        return True

"""BoostedGPFC: the recommended method."""

from typing import Annotated

from gpfc.compiled import Ints
from gpfc.methods.base.constructor import WeightedFeatureConstructor
from gpfc.methods.base.interval_parameters import FeatureIntervals
from gpfc.methods.base.parameters import ConstantRange
from gpfc.methods.base.search_builder import SearchBuilder
from gpfc.methods.boosted.fitting import Fitting
from gpfc.validation import Share, between


class BoostedGPFC(WeightedFeatureConstructor):
    """Construct the few formulas that a logistic model needs, and fit that model with them.

    It starts from a panel of single columns. Each search then evolves the formula that would
    improve the model most. A formula stays only while its evidence exceeds a cost that grows with
    its size, so the data decides how many there are. A table with more columns than rows gets the
    panel alone, unless an interaction of two columns stands out.

    It accepts any number of classes, missing values (NaN), categorical columns of a DataFrame and
    sample weights. `FormulaClassifier` uses the weights that it has fitted.

    Parameters
    ----------
    max_features : int or None
        The most columns that all formulas read together. None is 20 per class if there are more
        columns than rows, and otherwise sets no limit.
    max_formulas : int
        The most formulas. Beyond that, terms are merged into weighted sums, or dropped.
    max_nodes : int or None
        The most nodes in a formula. None is 15, but lets a wide table's sums be as long as they
        must be to hold `max_features` columns.
    parsimony : float
        Multiplies the evidence that a formula must show. Raise it for fewer and smaller formulas.
    interactions : bool
        Whether to try the product of every two columns. Its time grows with their square.
    refining_generations : int
        After each search, the new term and an older one evolve for up to this many generations.
    mutants : int
        The mutants of a term in each of those generations.
    constant_rate : float
        The share of a random tree's leaves that are constants.
    constant_range : (float, float)
        The range that those are drawn from, before they are tuned.
    local_search : float
        The share of each generation that is the best individual with one leaf replaced.
    feature_intervals : {'marginal', 'conditional'}
        Whether a missing value stands for its column's median, or for an estimate from up to five
        related columns. New samples must then have those too, beyond `max_features`.

    See Also
    --------
    gpfc.extend.FeatureConstructor : The parameters and attributes that every method has.

    Examples
    --------
    >>> import gpfc
    >>> X, y = gpfc.load_dataset("srbct")
    >>> model = gpfc.BoostedGPFC(max_features=12, random_state=0).fit(X, y)
    >>> len(model.selected_features_)
    12
    """

    encodes_categories = True

    population_size = 300
    generations = 6
    functions = ("+", "-", "*", "/", "max")
    max_depth = 5
    tournament_size = 4
    crossover_rate = 0.5
    mutation_rate = 0.5
    initial_depth = (2, 3)
    mutation_depth = 2
    leaf_rate = 0.5
    inner_node_rate = 0.4
    scaling = "robust"
    max_features: Annotated[int, between(1, 10_000_000)] | None = None
    max_formulas: Annotated[int, between(1, 1_000)] = 30
    max_nodes: Annotated[int, between(5, 100)] | None = None
    parsimony: Annotated[float, between(0, 1_000)] = 1.0
    interactions: bool = True
    refining_generations: Annotated[int, between(0, 1_000)] = 3
    mutants: Annotated[int, between(1, 10_000)] = 300
    constant_rate: Share = 0.1
    constant_range: ConstantRange = (-2.0, 2.0)
    local_search: Share = 0.2
    feature_intervals: FeatureIntervals = "marginal"

    def accepts_missing_values(self) -> bool:
        return True

    def searches(self, builder: SearchBuilder, labels: Ints) -> Fitting:
        return Fitting(builder, labels)

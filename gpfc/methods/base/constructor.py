"""The base class of every method."""

from abc import ABC, abstractmethod
from copy import copy
from typing import Annotated, Any, ClassVar, Self

from sklearn.base import TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from gpfc.compiled import Floats, Ints
from gpfc.errors import GpfcError
from gpfc.gp.trees.python_functions import custom_among
from gpfc.methods.base.fitted import FittedModelMixin
from gpfc.methods.base.fitting import fit_constructor, with_features
from gpfc.methods.base.parameters import SearchParameters
from gpfc.methods.base.search_builder import SearchBuilder, Searches
from gpfc.methods.base.state import set_model
from gpfc.methods.base.training_table import TrainingTable
from gpfc.validation import checked_value, one_of


class FeatureConstructor(FittedModelMixin, TransformerMixin, SearchParameters, ABC):
    """A transformer whose features are formulas found by genetic programming.

    Every method has the parameters and attributes below. A method's signature shows its defaults.

    A method is a subclass that defines `searches`. It declares each parameter of its own as an
    annotated class attribute, and changes an inherited default by assigning to it.

    Parameters
    ----------
    population_size : int or None
        The individuals in a generation. None follows the papers: 3 per feature below 5,000
        features, 2 per feature up to 20,000 and 1 above, but at least 500.
    generations : int
        The generations of each search, counting the random first one.
    functions : list of str or callable
        The primitives that formulas are made of: names of built-in ones, or functions of your own.
        docs/extending.md lists the names.
    max_depth : int
        The greatest depth of a tree, at most 100. A lone leaf has depth 1.
    selection : {'tournament', 'lexicase', 'nsga2'} or callable
        How parents are chosen: by tournaments, by epsilon-lexicase on the error of each sample, by
        NSGA-II on fitness against size, or by a `gpfc.extend.Selection` of your own.
    tournament_size : int
        The individuals that compete to become a parent, with selection='tournament'.
    crossover_rate : float
        The share of children that are made by subtree crossover.
    mutation_rate : float
        The share that are made by subtree mutation. Any remainder are copies of their parent.
    elitism : int
        The best individuals that pass unchanged to the next generation.
    initial_depth : (int, int)
        The range of depths in the first generation, which is made by ramped half-and-half.
    mutation_depth : int
        The greatest depth of the subtree that mutation grows, at most 10.
    leaf_rate : float
        How often a growing tree ends in a leaf before it reaches its depth.
    inner_node_rate : float
        How often crossover and mutation pick an inner node, and not a leaf.
    early_stop : bool
        Whether a search ends once its fitness is perfect. Only with 'nsga2' could it still have
        changed its result, to a smaller one.
    scaling : {'ternary', 'standard', 'clipped', 'robust', 'rank', 'log', 'none'}
        How each column is scaled before the formulas read it. It is learnt from the training rows.
    feature_set : str
        What `transform` returns: the formulas' values ('constructed'), the scaled columns that
        they read ('selected'), or both ('combined').
    engine : {'numba', 'deap'}
        Whether trees are bred by gpfc's compiled operators, or by DEAP's, which are far slower.
    fitness : callable or None
        A function `fitness(features, labels)` to maximise, in place of the method's own. It may
        be compiled with `numba.njit`, or be a `gpfc.extend.BatchFitness`.
    islands : int
        The number of parts of the population that evolve alone, each with its own elites. They
        use many cores well, but change the result. 1 is the papers' single population.
    migration_interval : int
        After every so many generations, copies of each island's fittest 2% replace the least fit
        of the next island in a ring.
    n_jobs : int or None
        The number of threads, which changes no result. None is one, and -1 is one per CPU.
    verbose : int
        Whether to print a line for each generation.
    random_state : int, RandomState or None
        The seed. It fixes the result, whatever the order of the rows or the CPU model.

    Attributes
    ----------
    formulas_ : list of str
        The constructed features as they evolved. A name stands for its column's scaled value.
    selected_features_ : list of str
        The columns that the formulas read. A table without names has `x0`, `x1` and so on.
    required_features_ : list of str
        The columns that new samples must have. With a normalisation, that is all of them.
    fitness_ : float
        The best training fitness, or its mean over several searches. It is no estimate of accuracy.
    evaluations_ : int
        The individuals of all generations, counting copies.
    history_ : DataFrame
        A row for each search and generation: its best fitness, the mean number of nodes, and the
        share of distinct individuals.
    pareto_front_ : DataFrame
        For each `search`, every individual that it scored and that is fitter than all smaller ones:
        its `fitness`, its numbers of `nodes` and of distinct `features`, and its `formulas`.
    n_features_in_ : int
        The number of columns in training.
    feature_names_in_ : ndarray of str
        Their names, if they had any. A model file does not keep them.

    Examples
    --------
    A method that evolves one formula for each class, to correlate with it:

    >>> import gpfc
    >>> from gpfc.fitness.correlation import Correlation
    >>> class Correlating(gpfc.extend.FeatureConstructor):
    ...     generations = 3
    ...     most_classes: int = 10
    ...
    ...     def searches(self, builder, labels):
    ...         classes = range(min(self.most_classes, labels.max() + 1))
    ...         members = [(labels == label) * 1 for label in classes]
    ...         return [builder.search(Correlation(own * 1.0), own, n_trees=1) for own in members]
    >>> X, y = gpfc.load_dataset("srbct")
    >>> Correlating(most_classes=2, random_state=0).fit_transform(X, y).shape
    (83, 2)
    """

    # The values that `feature_set` may have. A sweep scores each of them.
    feature_sets: ClassVar[tuple[str, ...]] = ("constructed", "selected", "combined")
    # Whether a DataFrame's columns of text or of the dtype `category` are one-hot encoded.
    encodes_categories: ClassVar[bool] = False

    @abstractmethod
    def searches(self, builder: SearchBuilder, labels: Ints) -> Searches:
        """Return the searches whose best trees, taken together, are the constructed features.

        Parameters
        ----------
        builder : SearchBuilder
            It holds the scaled training columns, and makes searches over them.
        labels : ndarray of int
            Each sample's class, counted from 0. The samples are sorted by it.

        Returns
        -------
        list of Search
            Or any iterable with a length, which may make each search once those before have ended.
        """

    def accepts_missing_values(self) -> bool:
        """Return whether a missing value stands for an interval, or is refused.

        By default a method accepts them if it has a parameter `intervals`, and that is true.
        """
        return bool(getattr(self, "intervals", False))

    def checked_parameters(self) -> dict[str, Any]:
        checked_value("feature_set", Annotated[str, one_of(self.feature_sets)], self.feature_set)
        settings = super().checked_parameters()
        if self.accepts_missing_values() and custom_among(settings["functions"]):
            raise GpfcError(
                f"{type(self).__name__} evaluates formulas on intervals, so as to accept missing "
                "values, and primitives of your own take no intervals. Use built-in ones, or else "
                "use GPMFC, or GPFC, MultGPFC or CDFC with intervals=False."
            )
        return settings

    def fit(self, X: Any, y: Any) -> Self:
        """Search for formulas over the columns of `X` that tell the classes of `y` apart.

        Parameters
        ----------
        X : DataFrame, array-like or sparse matrix of shape (n_samples, n_features)
            The training samples. A Polars or Arrow table counts as a DataFrame. Its columns of
            text ids, dates and free text are set aside.
        y : array-like of shape (n_samples,)
            Their classes.

        Returns
        -------
        self
            The fitted estimator. If the fit fails or is interrupted, it stays as it was.
        """
        fit_constructor(self, X, y, sample_weight=None)
        return self

    def with_feature_set(self, feature_set: str, X: Any, y: Any) -> Self:
        """Return a fitted copy with the same formulas and another `feature_set`, without a search.

        Parameters
        ----------
        feature_set : str
            One of this method's `feature_sets`.
        X, y : array-like
            The data that this estimator was fitted on.

        Returns
        -------
        estimator
            What a fit with that `feature_set` would have given.
        """
        check_is_fitted(self)
        checked_value("feature_set", Annotated[str, one_of(self.feature_sets)], feature_set)
        table, other = TrainingTable.checked(self, X, y), copy(self)
        model = with_features(self, table, self._model.trees, feature_set=feature_set)
        set_model(other, model, table.given_names, feature_set=feature_set)
        return other

    def transform(self, X: Any) -> Floats:
        """Compute the chosen feature set for each sample.

        Parameters
        ----------
        X : DataFrame, array-like or sparse matrix
            A model that was fitted on named columns takes those that it reads from a DataFrame by
            name. Any other table must have all the training columns, in their order.

        Returns
        -------
        ndarray of shape (n_samples, n_features_out)
            The features. Samples that are unlike the training data give an `UnlikeDataWarning`.
        """
        values = self._checked_values(X)
        return self._model.features(values)

    @available_if(lambda self: self.accepts_missing_values())
    def transform_bounds(self, X: Any) -> tuple[Floats, Floats]:
        """Compute the range that each feature could have, given a sample's missing values.

        Parameters
        ----------
        X : DataFrame, array-like or sparse matrix
            As for `transform`.

        Returns
        -------
        lower, upper : ndarray of shape (n_samples, n_features_out)
            `transform` returns their midpoints. They are equal where no value is missing.
        """
        values = self._checked_values(X)
        return self._model.features.bounds(values)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = self.accepts_missing_values()
        return tags


class WeightedFeatureConstructor(FeatureConstructor):
    """A `FeatureConstructor` whose searches use the builder's `sample_weight`."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Search for formulas over the columns of `X` that tell the classes of `y` apart.

        Parameters
        ----------
        X : DataFrame, array-like or sparse matrix of shape (n_samples, n_features)
            The training samples. A Polars or Arrow table counts as a DataFrame. Its columns of
            text ids, dates and free text are set aside.
        y : array-like of shape (n_samples,)
            Their classes.
        sample_weight : array-like of shape (n_samples,), optional
            How much each sample counts.

        Returns
        -------
        self
            The fitted estimator. If the fit fails or is interrupted, it stays as it was.
        """
        fit_constructor(self, X, y, sample_weight)
        return self

"""BoostedGPFC's whole recipe, from the scaled table to formulas and their weights."""

from collections.abc import Generator, Iterator
from dataclasses import replace
from math import ceil, sqrt

import numpy as np

from gpfc.compiled import Floats, Ints
from gpfc.gp.evolution.search import Search
from gpfc.gp.trees.nodes import MULTIPLY, TANH
from gpfc.methods.base.search_builder import SearchBuilder
from gpfc.methods.boosted.additive import AdditiveModel
from gpfc.methods.boosted.merging import merged
from gpfc.methods.boosted.panel import pruned_panel, without_noise
from gpfc.methods.boosted.proposals import DEFAULT_MAX_NODES
from gpfc.methods.boosted.regression import Regression
from gpfc.methods.boosted.screening import Screening
from gpfc.methods.boosted.stepwise import SEARCHES_PER_FORMULA, Stepwise
from gpfc.methods.boosted.table import WorkingColumns
from gpfc.methods.boosted.terms import Tree, tidied

FEATURES_PER_CLASS = 20
MOST_ROWS = 20_000  # that choose the formulas; all rows fit their weights
_FEW_ROWS = 1_000
_POOL = 90  # columns that the searches choose from
_PANEL_PENALTY = 7.0
_DISCOUNT = 0.6
_CONVINCING = 1.25  # times their costs; terms that were fitted to noise barely pay theirs
_SUMS_PER_CLASS = 5
_LONGEST_SUM = 300  # nodes, which keeps a sum within the engine's limit on depth
_INNER_FOLDS = 5
_CLEARLY_BETTER = 0.8  # times the panel's cross-validated deviance


class Fitting:
    """Yields the searches of one fit, and then leaves its formulas and weights in the builder."""

    def __init__(self, builder: SearchBuilder, labels: Ints) -> None:
        self._builder, self._labels, self._n_classes = builder, labels, int(labels.max()) + 1
        self._weights = _effective_weights(builder.sample_weight, len(labels))
        self._rows, n_features = self._sampled_rows(), len(builder.columns)
        self._is_wide = n_features > len(self._rows)
        default = FEATURES_PER_CLASS * self._n_classes if self._is_wide else n_features
        self._budget = min(builder.settings["max_features"] or default, n_features)

    def __len__(self) -> int:
        return SEARCHES_PER_FORMULA * self._builder.settings["max_formulas"]

    def __iter__(self) -> Iterator[Search]:
        settings, screening = self._builder.settings, self._screening(self._rows)
        pairs = screening.pairs() if settings["interactions"] else np.empty((0, 2), np.int64)
        if self._is_wide and len(self._rows) < _FEW_ROWS:
            model = yield from self._panel_or_terms(screening, pairs)
        else:
            model = yield from self._panel_and_terms(screening, pairs)
        if not model.terms:  # nothing beats chance, but a transformer must return a feature
            model = model.with_panel([0], len(self._rows), least_variance=1.0)
        max_nodes = DEFAULT_MAX_NODES
        if self._is_wide:  # room for twice the mean number of terms, which have 5 nodes each
            n_sums = min(settings["max_formulas"], _SUMS_PER_CLASS * self._n_classes)
            needed = 10 * ceil(len(model.terms) / n_sums) - 5
            max_nodes = min(max(max_nodes, needed), _LONGEST_SUM)
        max_nodes = settings["max_nodes"] or max_nodes
        sums = merged(model, settings["max_formulas"], max_nodes, eager=self._is_wide)
        self._finish(model.table, *sums)

    def _panel_and_terms(
        self, screening: Screening, pairs: Ints
    ) -> Generator[Search, None, AdditiveModel]:
        """With many samples, terms are added to a panel, and mend what it gets wrong."""
        size = max(_POOL, FEATURES_PER_CLASS * self._n_classes)
        panel = screening.panel(min(size, self._budget))
        others = screening.panel(size) if self._budget < size else panel
        start, seeds = self._start(np.append(panel, others), pairs)
        start = start.with_panel(range(len(panel)), _PANEL_PENALTY, least_variance=0.1)
        n_columns = len(self._builder.columns)
        if n_columns > size:  # columns that were picked for fitting noise would hide true terms
            start = pruned_panel(start, n_columns)
        start = without_noise(start, n_columns)
        discount = 1 if self._is_wide else _DISCOUNT
        stepwise = Stepwise(self._builder, start, self._budget, seeds, discount)
        yield from stepwise
        grown, costs = stepwise.model, stepwise.term_costs(stepwise.model)
        is_convincing = start.loss - grown.loss > _CONVINCING * costs.sum()
        return pruned_panel(grown.shrunk(costs) if is_convincing else start, n_columns)

    def _panel_or_terms(
        self, screening: Screening, pairs: Ints
    ) -> Generator[Search, None, AdditiveModel]:
        """A panel that was picked for few samples fits them too well to show what it misses.

        So if there is an interaction, terms are grown without the panel, and compete with it.
        """
        model = self._balanced_panel(screening, self._rows)
        if not len(pairs):
            return model
        start, seeds = self._start(model.table.features[:FEATURES_PER_CLASS], pairs)
        stepwise = Stepwise(self._builder, start, self._budget, seeds)
        yield from stepwise
        wins = stepwise.description_length() < _CLEARLY_BETTER * self._cross_validated_deviance()
        return stepwise.model if wins else model

    def _start(self, features: Ints, pairs: Ints) -> tuple[AdditiveModel, list[Tree]]:
        """Return an empty model over the features and the pairs, and the pairs' products."""
        pool = list(dict.fromkeys(np.append(features, pairs).tolist()))
        seeds: list[Tree] = []
        for a, b in (map(pool.index, pair) for pair in pairs):
            seeds += [(MULTIPLY, a, b), (MULTIPLY, TANH, a, TANH, b)]
        return self._empty(np.array(pool), self._rows, self._weights[self._rows]), seeds

    def _empty(self, features: Ints, rows: Ints, weights: Floats) -> AdditiveModel:
        regression = Regression.empty(self._labels[rows], self._n_classes, weights)
        return AdditiveModel(WorkingColumns.read(self._builder, features, rows), regression)

    def _screening(self, rows: Ints) -> Screening:
        return Screening(
            self._builder, rows, self._labels[rows], self._weights[rows], self._is_wide
        )

    def _balanced_panel(self, screening: Screening, rows: Ints) -> AdditiveModel:
        """Fit a panel alone. Each class counts in proportion to the square root of its size."""
        features = screening.panel(self._budget)
        labels, weights = self._labels[rows], self._weights[rows]
        balanced = weights / np.sqrt(np.bincount(labels, weights)[labels])
        start = self._empty(features, rows, balanced * (weights.sum() / balanced.sum()))
        strength = 0.4 if self._n_classes == 2 else 0.1
        penalties = sqrt(strength * len(features)) / np.square(screening.priors[features])
        return start.with_panel(range(len(features)), penalties, least_variance=0.01)

    def _cross_validated_deviance(self) -> float:
        deviance, folds = 0.0, np.arange(len(self._rows)) % _INNER_FOLDS
        for fold in range(_INNER_FOLDS):
            train, test = self._rows[folds != fold], self._rows[folds == fold]
            model = self._balanced_panel(self._screening(train), train)
            tested = self._on_rows(model.table, [*model.terms], model.regression, test)
            deviance += replace(tested, penalties=0 * tested.penalties).loss
        return deviance

    def _sampled_rows(self) -> Ints:
        """Return the rows that choose the formulas. Small classes are sampled less thinly."""
        rows = np.flatnonzero(self._weights)
        if len(rows) <= MOST_ROWS:
            return rows
        class_sizes = np.bincount(self._labels[rows])[self._labels[rows]]
        chances = MOST_ROWS / np.minimum(len(rows), 4 * self._n_classes * class_sizes)
        return rows[self._builder.random.random_sample(len(rows)) < chances]

    def _on_rows(
        self, table: WorkingColumns, trees: list[Tree], regression: Regression, rows: Ints
    ) -> Regression:
        blocks = np.array_split(rows, ceil(len(rows) / MOST_ROWS))
        values = [
            WorkingColumns.read(self._builder, table.features, some).values(trees)
            for some in blocks
        ]
        return regression.on(np.hstack(values), self._labels[rows], self._weights[rows])

    def _finish(self, table: WorkingColumns, trees: list[Tree], regression: Regression) -> None:
        """Fit the weights on all rows, and hand over the formulas with the strongest first."""
        rows = np.flatnonzero(self._weights)
        if len(rows) > len(self._rows):
            regression = self._on_rows(table, trees, regression, rows)
        regression = regression.fitted(tolerance=1e-3)
        weights, intercepts = regression.weights_and_intercepts()
        strengths = np.square(weights).sum(axis=0) * regression.design[1:].var(axis=1)
        order = np.argsort(-strengths, kind="stable")
        formulas = (tidied(table.in_whole_table(trees[k])) for k in order)
        self._builder.found[:] = [np.array(tree, np.int32) for tree in formulas]
        self._builder.coefficients = weights[:, order], intercepts


def _effective_weights(sample_weight: Floats | None, n_samples: int) -> Floats:
    """Scale the weights to add up to Kish's effective sample size, so that their unit is free."""
    if sample_weight is None:
        return np.ones(n_samples)
    weights = sample_weight / sample_weight.max()
    return weights * (weights.sum() / np.square(weights).sum())

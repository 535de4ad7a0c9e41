"""Choosing the columns that are worth modelling: those that help alone, and those in pairs."""

from collections.abc import Iterator

import numpy as np
from joblib import effective_n_jobs
from scipy.stats import rankdata
from threadpoolctl import threadpool_limits

from gpfc.compiled import Floats, Ints, allocating_kernel, elementary
from gpfc.fitness.correlation import largest_by_chance
from gpfc.methods.base.search_builder import SearchBuilder
from gpfc.methods.boosted.algebra import dot_products, ridge_inverse, weighted_sums
from gpfc.methods.boosted.table import read_columns
from gpfc.methods.pairs import blocks, largest_exact, product_contrasts, subtract_class_means

_RIDGE_PENALTY = 200.0  # on standardised weights, while columns are eliminated
_SPREAD_PRIOR, _CONNECTIVITY_PRIOR = 0.5, 0.25
_MOST_PAIRS = 10
_MOST_PAIRED_COLUMNS = 25_000  # the time to try all pairs grows with their square


class Screening:
    """Ranks the columns of some rows, after squashing them with tanh."""

    def __init__(
        self, builder: SearchBuilder, rows: Ints, labels: Ints, weights: Floats, is_wide: bool
    ) -> None:
        self._builder, self._rows, self._roots = builder, rows, np.sqrt(weights / weights.mean())
        self._labels = labels
        self._targets = self._standardised(labels == np.unique(labels)[:, None])
        self._targets = self._targets[: 1 if len(self._targets) == 2 else None]
        strengths = np.concatenate(
            [
                np.square(dot_products(self._standardised(block), self._targets)).sum(axis=1)
                for block in self._blocks(np.arange(len(builder.columns)))
            ]
        )
        self._ranked = np.argsort(-strengths, kind="stable")
        listed = self._ranked[
            : max(_shortlist_size(len(rows)), builder.settings["max_features"] or 0)
        ]
        columns = np.vstack([self._standardised(block) for block in self._blocks(listed)])
        is_new = ~_repeats_the_one_before(columns)
        self._listed, self._columns = listed[is_new], columns[is_new]
        self.priors = np.ones(len(strengths))  # how large each column's weight is expected to be
        if is_wide:
            self.priors[self._listed] = self._wide_priors()
            self._columns *= self.priors[self._listed, None]

    def _blocks(self, features: Ints) -> Iterator[Floats]:
        for block in blocks(len(features)):
            yield _tanh(read_columns(self._builder, features[block], self._rows))

    def _standardised(self, rows: Floats) -> Floats:
        """Centre and scale the rows, so that dot products are n times weighted correlations."""
        means = (rows * np.square(self._roots)).mean(axis=1, keepdims=True)
        centred = (rows - means) * self._roots
        spreads = np.sqrt(np.square(centred).mean(axis=1, keepdims=True))
        return centred / np.where(spreads > 1e-9, spreads, np.inf)

    def panel(self, size: int) -> Ints:
        """Return the columns that are left by recursive elimination under ridge regression."""
        kept = np.arange(len(self._listed))
        while len(kept) > size:
            importance = np.square(_ridge_weights(self._columns[kept], self._targets)).sum(axis=0)
            n_left = int(len(kept) * (0.8 if len(kept) > 2 * size else 0.93))
            kept = kept[np.argsort(-importance, kind="stable")[: max(size, n_left)]]
        return self._listed[kept]

    def _wide_priors(self) -> Floats:
        """Favour columns that vary widely, and those that vary together with many others.

        Among thousands of measurements of one kind, such as genes, these are less often noise.
        """
        columns, learnt = self._columns, self._builder.scaler.learnt
        spreads = learnt[:, 1] if learnt.shape[1] == 2 else np.zeros(len(learnt))
        if len(columns) > columns.shape[1]:
            gram = dot_products(columns.T, columns.T)
            connectivity = (dot_products(columns, gram) * columns).sum(axis=1)
        else:
            connectivity = np.square(dot_products(columns, columns)).sum(axis=1)
        a, b = (rankdata(values) / len(values) - 0.5 for values in (spreads, connectivity))
        return elementary.exp(_SPREAD_PRIOR * a[self._listed] + _CONNECTIVITY_PRIOR * b)

    def pairs(self) -> Ints:
        """Return the pairs of columns whose product differs between classes beyond all chance.

        The best by a quick score are tested against their own variance, which a product that is
        large in only a few samples cannot pass.
        """
        features = self._ranked[:_MOST_PAIRED_COLUMNS]
        by_chance = largest_by_chance(len(self._targets) * len(features) * (len(features) + 1) / 2)
        sizes, n = np.bincount(self._labels), len(self._labels)
        # A class whose statistic could hardly reach the threshold is not worth a pass.
        classes = np.flatnonzero(0.8 * n * np.minimum(sizes / (n - sizes + 1e-9), 1) > by_chance)
        if not len(classes):
            return np.empty((0, 2), np.int64)
        whole = np.vstack([self._in_steps(block) for block in self._blocks(features)])
        with threadpool_limits(effective_n_jobs(self._builder.settings["n_jobs"]), "blas"):
            first, second = _best_pairs(whole, self._labels, classes[: len(self._targets)])
        products = whole[first].astype(np.float64) * whole[second]
        products -= products.mean(axis=1, keepdims=True)
        targets = self._targets / self._roots
        variances = dot_products(np.square(products), np.square(targets))
        statistics = (np.square(dot_products(products, targets)) / (variances + 1e-9)).max(axis=1)
        best = np.argsort(-statistics, kind="stable")[:_MOST_PAIRS]
        best = best[statistics[best] > by_chance]
        return features[np.column_stack([first, second])[best]]

    def _in_steps(self, block: Floats) -> np.ndarray:
        """Return deviations from the class's mean, as whole numbers in 32-bit floats."""
        subtract_class_means(block, self._labels)
        steps = largest_exact(len(self._labels))
        return np.rint((block * self._roots).clip(-1, 1) * steps).astype(np.float32)


def _shortlist_size(n_rows: int) -> int:
    """Elimination solves systems over the columns or over the rows, so one of them must be few."""
    return 2000 if n_rows < 1000 else 1000


def _repeats_the_one_before(columns: Floats) -> np.ndarray:
    """Find copies and the second of two complementary indicators. A ranking puts them in a row."""
    correlations = (columns[1:] * columns[:-1]).mean(axis=1)
    return np.append(False, np.abs(correlations) > 1 - 1e-9)


def _ridge_weights(columns: Floats, targets: Floats) -> Floats:
    """Solve a system over the columns or one over the samples, whichever is smaller."""
    if len(columns) <= columns.shape[1]:
        inverse = ridge_inverse(dot_products(columns, columns), _RIDGE_PENALTY)
        return weighted_sums(dot_products(targets, columns), inverse)
    samples = np.ascontiguousarray(columns.T)
    inverse = ridge_inverse(dot_products(samples, samples), _RIDGE_PENALTY)
    return dot_products(weighted_sums(targets, inverse), columns)


def _best_pairs(whole: np.ndarray, labels: Ints, classes: Ints) -> tuple[Ints, Ints]:
    """Return each column with the partner whose product's mean sets one class apart the most."""
    groups = [*(labels == label for label in classes), ~np.isin(labels, classes)]
    by_class = [np.ascontiguousarray(whole[:, members]) for members in groups]
    shares = np.mean(groups[:-1], axis=1).astype(np.float32)
    best, partners = np.zeros(len(whole)), np.zeros(len(whole), np.int64)
    for label, rows, others, contrasts in product_contrasts(by_class, shares):
        largest, share = contrasts.argmax(axis=1), shares[label]
        scores = contrasts[np.arange(len(largest)), largest] / np.sqrt(share * (1 - share))
        partners[rows] = np.where(scores > best[rows], others.start + largest, partners[rows])
        best[rows] = np.maximum(scores, best[rows])
    leading = np.argsort(-best, kind="stable")[: 20 * _MOST_PAIRS]
    return leading, partners[leading]


@allocating_kernel
def _tanh(block: Floats) -> Floats:
    for row in block:
        for i in range(len(row)):
            row[i] = elementary.tanh(row[i])
    return block

"""Stratified parts that split no group, for more groups than scikit-learn handles quickly."""

import numpy as np

from gpfc.compiled import Floats, Ints

MANY_GROUPS = 1_000  # scikit-learn's folds take a step in Python for each


def places_in_class(labels: Ints, groups: Ints, seed: int) -> Floats:
    """Shuffle each class's groups, and return where each row's lies among them, from 0 to 1.

    Cutting those places gives stratified parts that split no group, with no loop over the groups.
    A group with several classes counts for the rarest.
    """
    rarity = np.argsort(np.argsort(np.bincount(labels), kind="stable"))
    sizes = np.bincount(groups)
    classes = np.full(len(sizes), len(rarity))
    np.minimum.at(classes, groups, rarity[labels])
    order = np.lexsort([np.random.RandomState(seed).permutation(len(sizes)), classes])
    middles, totals = np.empty(len(sizes)), np.bincount(classes, sizes)
    middles[order] = np.cumsum(sizes[order]) - sizes[order] / 2
    return ((middles - (np.cumsum(totals) - totals)[classes]) / totals[classes])[groups]


def dealt_test_rows(labels: Ints, groups: Ints, n_folds: int, seed: int) -> list[np.ndarray]:
    """Mark each fold's test rows. The groups must be numbered from 0."""
    folds = (n_folds * places_in_class(labels, groups, seed)).astype(int)
    return [folds == fold for fold in range(n_folds)]

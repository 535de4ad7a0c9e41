"""Stratified splits: Weka's folds, folds that keep groups together, and a hold-out."""

import warnings
from typing import NamedTuple

import numpy as np
from sklearn.model_selection import GroupShuffleSplit, StratifiedGroupKFold, StratifiedShuffleSplit

from gpfc.compiled import Ints


class Fold(NamedTuple):
    train: Ints
    test: Ints


class JavaRandom:
    """The generator that the Java specification defines for `java.util.Random`."""

    _MULTIPLIER = 0x5DEECE66D

    def __init__(self, seed: int) -> None:
        self._state = (seed ^ self._MULTIPLIER) % 2**48

    def _next_31_bits(self) -> int:
        self._state = (self._state * self._MULTIPLIER + 11) % 2**48
        return self._state >> 17

    def next_int(self, bound: int) -> int:
        bits = self._next_31_bits()
        if bound & (bound - 1) == 0:
            return bound * bits >> 31
        while bits - bits % bound + bound > 2**31:
            bits = self._next_31_bits()
        return bits % bound


def weka_folds(labels: Ints, n_folds: int, seed: int) -> list[Fold]:
    """Return the folds of Weka's cross-validation, with Weka's order of the rows in each."""
    n = len(labels)
    order = list(range(n))
    random = JavaRandom(seed)
    for j in range(n - 1, 0, -1):
        other = random.next_int(j + 1)
        order[j], order[other] = order[other], order[j]

    placed = 1
    while placed < n:
        label = labels[order[placed - 1]]
        for j in range(placed, n):
            if labels[order[j]] == label:
                order[placed], order[j] = order[j], order[placed]
                placed += 1
        placed += 1

    dealt = np.array([row for fold in range(n_folds) for row in order[fold::n_folds]])
    blocks = np.array_split(np.arange(n), n_folds)
    return [Fold(np.delete(dealt, block), dealt[block]) for block in blocks]


def group_folds(labels: Ints, groups: Ints, n_folds: int, seed: int) -> list[Fold]:
    """Return folds that split no group, and are as stratified as the groups allow."""
    splitter = StratifiedGroupKFold(n_folds, shuffle=True, random_state=seed)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # about a small class
        return [Fold(*split) for split in splitter.split(labels, labels, groups)]


def fold_testing(is_test: np.ndarray) -> Fold:
    return Fold(np.flatnonzero(~is_test), np.flatnonzero(is_test))


def hold_out(labels: Ints, groups: Ints | None, test_size: float, seed: int) -> Fold:
    """Return scikit-learn's stratified split or, with groups, one that tests that share of them."""
    kind = StratifiedShuffleSplit if groups is None else GroupShuffleSplit
    splitter = kind(1, test_size=test_size, random_state=seed)
    return Fold(*next(splitter.split(labels, labels, groups)))

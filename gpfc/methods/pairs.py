"""Trying the product of every two columns, for pairs that tell classes apart only together.

The columns must be whole numbers in 32-bit floats, and small enough that the sums of their products
stay below 2**24. Those sums are then exact, in whatever order a CPU's BLAS adds them.
"""

from collections.abc import Iterator, Sequence
from math import isqrt

import numpy as np

from gpfc.compiled import Floats, Ints

_BLOCK = 512  # columns at a time


def blocks(n_columns: int) -> list[slice]:
    """Return slices of a few columns each, so that a large table is never copied whole."""
    return [slice(first, first + _BLOCK) for first in range(0, n_columns, _BLOCK)]


def largest_exact(n_samples: int) -> int:
    """Return the largest whole number that a column may hold."""
    return isqrt(2**24 // n_samples)


def subtract_class_means(columns: Floats, labels: Ints) -> None:
    """Centre `columns[feature, sample]` in place, so that no column's own effect counts."""
    for label in np.unique(labels):
        own = labels == label
        columns[:, own] -= columns[:, own].mean(axis=1, keepdims=True)


def product_contrasts(
    by_class: Sequence[np.ndarray], shares: np.ndarray
) -> Iterator[tuple[int, slice, slice, np.ndarray]]:
    """Yield a class, two blocks of columns, and the contrast of each pair from those blocks.

    A contrast is how far the pair's sum of products in the class lies from the class's share of
    that over all samples. `by_class` holds the columns on each class's samples. Only the first
    classes, for which `shares` gives their share of the samples, are contrasted.
    """
    all_blocks = blocks(len(by_class[0]))
    for number, rows in enumerate(all_blocks):
        for others in all_blocks[number:]:
            sums = [own[rows] @ own[others].T for own in by_class]
            total = sum(sums[1:], sums[0])
            for label, share in enumerate(shares):
                sums[label] -= share * total
                yield label, rows, others, np.abs(sums[label], out=sums[label])

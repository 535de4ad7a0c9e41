"""Equation (2) of the MultGPFC paper."""

import numpy as np

from gpfc.compiled import Floats, Ints


def balanced_accuracy(hits: Ints, class_sizes: Ints) -> Floats:
    """The mean share of hits over the classes that are present. Classes are the last axis."""
    recalls = np.moveaxis(hits / np.maximum(class_sizes, 1), -1, 0)
    # NumPy's own sum is slow along so short an axis.
    return sum(recalls) / np.count_nonzero(class_sizes, axis=-1)

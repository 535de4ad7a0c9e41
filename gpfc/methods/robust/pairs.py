"""Finding features that tell classes apart in pairs, where neither does so alone."""

import numpy as np
from threadpoolctl import threadpool_limits

from gpfc.compiled import Floats, Ints
from gpfc.fitness.correlation import largest_by_chance
from gpfc.methods.pairs import blocks, largest_exact, product_contrasts, subtract_class_means

MOST_PAIRED = 20  # per class
_FARTHEST = 4  # standard deviations


def paired_features(columns: Floats, features: Ints, labels: Ints, n_threads: int) -> list[Ints]:
    """For each class, those `features` whose best pair scores higher than chance would give."""
    n_pairs = len(features) * (len(features) + 1) / 2
    with threadpool_limits(n_threads, "blas"):
        scores = best_pair_scores(columns, features, labels)
    by_chance = largest_by_chance(n_pairs)
    leading = np.argsort(-scores, kind="stable")[:, :MOST_PAIRED]
    return [
        features[some[own[some] > by_chance]] for some, own in zip(leading, scores, strict=True)
    ]


def best_pair_scores(columns: Floats, features: Ints, labels: Ints) -> Floats:
    """By class and feature, the highest squared z-score of a product with any feature.

    It compares the product's mean in the class with its mean in the other samples. A feature is
    also paired with itself, which compares its variances.
    """
    sizes = np.bincount(labels)
    steps = max(1, largest_exact(len(labels)) // _FARTHEST)
    by_class = [np.empty((len(features), size), np.float32) for size in sizes]
    for rows in blocks(len(features)):
        whole = _in_steps(columns[features[rows]], labels, steps)
        for label, own in enumerate(by_class):
            own[rows] = whole[:, labels == label]
    best = np.zeros((1 if len(sizes) == 2 else len(sizes), len(features)), np.float32)
    shares = (sizes / len(labels)).astype(np.float32)
    for label, rows, others, contrasts in product_contrasts(by_class, shares[: len(best)]):
        best[label, rows] = np.maximum(best[label, rows], contrasts.max(axis=1))
        best[label, others] = np.maximum(best[label, others], contrasts.max(axis=0))
    variances = sizes * (1 - sizes / len(labels)) * steps**4
    return np.square(best, dtype=np.float64) / variances[: len(best), None]


def _in_steps(columns: Floats, labels: Ints, steps: int) -> np.ndarray:
    """Return deviations from the class's mean, in whole `steps` per standard deviation."""
    largest = np.abs(columns).max(axis=1, keepdims=True)
    deviations = columns / np.where(largest > 0, largest, 1)
    subtract_class_means(deviations, labels)
    unit = np.sqrt(np.square(deviations).mean(axis=1, keepdims=True))
    z = deviations / np.where(unit > 1e-12, unit, np.inf)
    return np.rint(z.clip(-_FARTHEST, _FARTHEST) * steps).astype(np.float32)

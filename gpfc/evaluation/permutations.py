"""The permutation test: whether shuffled labels give a cross-validated AUC that is as high."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from sklearn.base import BaseEstimator

from gpfc.classifiers.base import Predictions
from gpfc.compiled import Ints
from gpfc.evaluation.cross_validation import cross_validate
from gpfc.evaluation.dataset import Dataset
from gpfc.evaluation.held_out import pooled_auc
from gpfc.evaluation.protocols import EstimateSettings


def permutation_p_value(
    method: BaseEstimator,
    data: Dataset,
    settings: EstimateSettings,
    observed: Predictions,
    after_fit: Callable[[], None] = lambda: None,
) -> float | None:
    """Return how often shuffled labels give an AUC as high, counting the real ones among them."""
    if not settings.n_permutations:
        return None
    random = np.random.default_rng(settings.seed)
    real, n_as_high = pooled_auc(data.labels, observed), 1
    for _ in range(settings.n_permutations):
        shuffled = replace(data, labels=permuted(data.labels, data.groups, random))
        folds = shuffled.checked_folds(settings.n_folds, settings.seed, "--folds")
        predictions = cross_validate(method, shuffled, folds, after_fit=lambda _: after_fit())
        n_as_high += pooled_auc(shuffled.labels, predictions) >= real - 1e-12
    return n_as_high / (settings.n_permutations + 1)


def permuted(labels: Ints, groups: Ints | None, random: np.random.Generator) -> Ints:
    """Shuffle the labels in a way that keeps the design of the study.

    Groups of one class exchange their classes whole. Within a mixed group, such as a patient's
    tumour and normal tissue, the samples exchange theirs.
    """
    if groups is None:
        return random.permutation(labels)
    by_group, shuffled = np.argsort(groups, kind="stable"), labels.copy()
    shuffled[by_group] = labels[np.lexsort([random.random(len(groups)), groups])]
    _, firsts, numbers = np.unique(groups, return_index=True, return_inverse=True)
    of_groups = labels[firsts]
    is_pure = np.bincount(numbers, labels != of_groups[numbers]) == 0
    of_groups[is_pure] = random.permutation(of_groups[is_pure])
    return np.where(is_pure[numbers], of_groups[numbers], shuffled)

"""Telling a pattern in a table from what chance would show."""

import numpy as np

CHANCE = 0.001  # a pattern counts if chance gives it more rarely than this


def chance_of_so_few(count: int, trials: int, rate: float) -> float:
    """Return the chance of at most `count` events, if each trial has one at that rate."""
    from scipy.special import bdtr  # slow to import, and seldom needed

    return float(bdtr(count, trials, rate))


def is_far_fewer(events: np.ndarray, rate: float, factor: float) -> bool:
    """Whether events are at most `factor` times as common as `rate`, and not by chance."""
    count, trials = int(events.sum()), len(events)
    return count <= factor * rate * trials and chance_of_so_few(count, trials, rate) < CHANCE


def disagreement(labels: np.ndarray) -> float:
    """Return the chance that two random samples are of different classes."""
    return float(1 - ((np.bincount(labels) / len(labels)) ** 2).sum())


def differs_by_class(values: np.ndarray, labels: np.ndarray, chance: float = CHANCE) -> bool:
    """Whether some classes have larger values than others, by the test of Kruskal and Wallis."""
    from scipy.stats import kruskal

    parts = [values[labels == label] for label in np.unique(labels)]
    return bool(len(parts) > 1 and np.ptp(values) > 0 and kruskal(*parts).pvalue < chance)


def some_of(count: int, most: int) -> np.ndarray:
    """Return up to `most` of the places below `count`, in order, and the same ones each time."""
    return np.sort(np.random.default_rng(0).choice(count, min(count, most), replace=False))

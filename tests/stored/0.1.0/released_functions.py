"""A user's own primitive and fitness. Run keys hash this file, so it must never change."""

import numpy as np


def halfway(a, b):
    return (a + b) / 2


def separation(features, labels):
    means = [features[labels == label].mean(axis=0) for label in np.unique(labels)]
    return float(np.tanh(np.ptp(means, axis=0).mean()))

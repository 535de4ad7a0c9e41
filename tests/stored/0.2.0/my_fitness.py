"""A user's own fitness. Run keys hash this file, so it must never change."""

import numpy as np


def fisher_ratio(features, labels):
    classes = [features[labels == label] for label in np.unique(labels)]
    between = np.var([own.mean(axis=0) for own in classes], axis=0)
    within = np.mean([own.var(axis=0) for own in classes], axis=0)
    return float(np.mean(between / (within + 0.01)))

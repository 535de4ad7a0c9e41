"""Why a sample gets its probabilities, and how far its missing values could move them."""

import numpy as np

from gpfc.classifiers.logistic import Logistic
from gpfc.compiled import Floats, Ints
from gpfc.model.classifier import padded
from gpfc.model.model import Model


def contributions(logistic: Logistic, features: Floats, explained: Ints) -> Floats:
    """Return each feature's term, and last the intercept, of each sample's `explained` class.

    They add up to the log-odds of that class against the mean of the other classes' scores.
    """
    coefficients = np.column_stack([logistic.weights, logistic.intercepts])
    of_others = (coefficients.sum(axis=0) - coefficients) / (len(coefficients) - 1)
    terms = np.column_stack([logistic.z_scores(features), np.ones(len(features))])
    return terms * (coefficients - of_others)[explained]


def greatest_leads(model: Model, logistic: Logistic, values: Floats) -> Floats:
    """Return `leads[sample, j, k]`, the most by which the score of class j can exceed that of k.

    Each missing value may be anywhere in its column's training range, or in the interval that it
    stands for in a prediction, which may be as narrow as the median.
    """
    features, extremes = model.features, model.ranges.extremes
    lower, upper = (logistic.z_scores(padded(end)) for end in features.bounds(values, extremes))
    differences = logistic.weights[:, None] - logistic.weights[None]
    return (
        np.einsum("sf,jkf->sjk", upper, differences.clip(min=0))
        + np.einsum("sf,jkf->sjk", lower, differences.clip(max=0))
        + (logistic.intercepts[:, None] - logistic.intercepts[None])
    )


def probability_bounds(leads: Floats) -> tuple[Floats, Floats]:
    """Return the lowest and the highest probability of each class, given `greatest_leads`."""
    with np.errstate(over="ignore"):
        return 1 / np.exp(leads).sum(axis=1), 1 / np.exp(-leads).sum(axis=2)


def class_could_change(model: Model, values: Floats) -> np.ndarray:
    """Mark the samples whose predicted class depends on what their missing values are."""
    could = np.zeros(len(values), dtype=bool)
    logistic = model.classifier and model.classifier.learnt
    rows = np.flatnonzero(np.isnan(values).any(axis=1))
    if not (isinstance(logistic, Logistic) and len(rows)):
        return could
    leads = greatest_leads(model, logistic, values[rows])
    if model.threshold is None:
        could[rows] = (leads.max(axis=1) > 0).all(axis=1)  # no class is sure to lead
    else:
        lower, upper = (bound[:, model.positive] for bound in probability_bounds(leads))
        could[rows] = (lower < model.threshold) & (model.threshold <= upper)
    return could

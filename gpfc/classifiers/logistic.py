"""Logistic regression."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax

from gpfc.classifiers.base import Predictions
from gpfc.compiled import Floats, Ints
from gpfc.preprocessing.scaling import Scaler

_LARGEST_Z_SCORE = 1e100  # keeps a weighted sum finite


def fitted_regression(z: Floats, labels: Ints, sample_weight: Floats | None = None) -> Any:
    """Return scikit-learn's logistic regression on z-scores, with an L2 penalty and C = 1."""
    from sklearn.linear_model import LogisticRegression  # slow to import; predicting needs none

    return LogisticRegression(max_iter=1000).fit(z, labels, sample_weight)


@dataclass(frozen=True)
class Logistic:
    """A linear score per class on the features' z-scores. Their softmax is the probabilities."""

    scaler: Scaler
    weights: Floats  # [class, feature]
    intercepts: Floats

    @classmethod
    def fit(cls, features: Floats, labels: Ints, sample_weight: Floats | None = None) -> "Logistic":
        scaler = Scaler.fit("standard", features.T)
        fitted = fitted_regression(_z_scores(scaler, features), labels, sample_weight)
        weights, intercepts = fitted.coef_, fitted.intercept_
        if len(fitted.classes_) == 2:
            weights, intercepts = np.vstack([0 * weights, weights]), np.append(0.0, intercepts)
        return cls(scaler, weights, intercepts)

    @classmethod
    def on_raw_features(cls, weights: Floats, intercepts: Floats) -> "Logistic":
        """Return the model with these coefficients on the features as they are."""
        unchanged = Scaler("standard", np.tile([0.0, 1.0], (weights.shape[1], 1)))
        return cls(unchanged, np.array(weights, np.float64), np.array(intercepts, np.float64))

    def z_scores(self, features: Floats) -> Floats:
        return _z_scores(self.scaler, features)

    def logits(self, features: Floats) -> Floats:
        """Return each sample's score for each class. It does not depend on the other samples."""
        z = self.z_scores(features)
        return np.column_stack([(z * row).sum(axis=1) for row in self.weights]) + self.intercepts

    def __call__(self, features: Floats) -> Predictions:
        logits = self.logits(features)
        return Predictions(logits.argmax(axis=1), logits, probabilities=softmax(logits, axis=1))


def _z_scores(scaler: Scaler, features: Floats) -> Floats:
    """A missing value counts as the training mean."""
    return np.nan_to_num(np.clip(scaler(features.T).T, -_LARGEST_Z_SCORE, _LARGEST_Z_SCORE))


def logistic(train: Floats, labels: Ints, n_classes: int, queries: Floats) -> Predictions:
    """Fit and predict. A class that has no training sample gets the probability 0."""
    present = np.unique(labels)
    result = Logistic.fit(train, labels)(queries)
    probabilities = np.zeros((len(queries), n_classes))
    probabilities[:, present] = result.probabilities
    return Predictions(present[result.labels], probabilities)

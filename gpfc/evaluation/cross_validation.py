"""The one way in which a method is evaluated, in sweeps and in `gpfc fit`.

A method is any scikit-learn estimator. A classifier is scored by itself, and a transformer by
each of some classifiers on its output. Estimators get a DataFrame and labels counted from 0.
"""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.frozen import FrozenEstimator

from gpfc.classifiers.base import Predictions
from gpfc.compiled import Floats, Ints
from gpfc.evaluation import estimators
from gpfc.evaluation.baselines import AllFeatures
from gpfc.evaluation.dataset import Dataset
from gpfc.evaluation.splits import Fold
from gpfc.methods.base.constructor import FeatureConstructor
from gpfc.methods.base.context import scoring_every_row
from gpfc.model.classifier import padded
from gpfc.model.feature_sets import FEATURE_SETS

# A function of (training features, their labels, the number of classes, features to classify).
Classifier = Callable[[Floats, Ints, int, Floats], Predictions]
ITSELF = "itself"  # stands for the classifier of a method that is a classifier


class ClassifierResult(NamedTuple):
    """What one classifier predicts for a fold, from one feature set."""

    feature_set: str
    classifier: str
    n_features: int
    n_inputs: int  # the table's columns that those features are made from
    test: Predictions
    train_accuracy: float | None


class FoldResult(NamedTuple):
    fitted: BaseEstimator
    fit_seconds: float
    by_classifier: list[ClassifierResult]


class _Split(NamedTuple):
    X_train: pd.DataFrame
    y_train: Ints
    X_test: pd.DataFrame
    n_classes: int
    score_training_rows: bool


class _FeatureSet(NamedTuple):
    name: str
    n_inputs: int
    train: Floats
    test: Floats


def evaluate_fold(
    method: BaseEstimator,
    data: Dataset,
    fold: Fold,
    classifiers: Mapping[str, Classifier],
    score_training_rows: bool = False,
) -> FoldResult:
    """Fit a clone of `method` on a fold's training rows, and predict the fold's test rows.

    A method wrapped in `FrozenEstimator` is taken as already fitted on those training rows.
    """
    X_train, X_test = data.X.iloc[fold.train], data.X.iloc[fold.test]
    split = _Split(X_train, data.labels[fold.train], X_test, len(data.classes), score_training_rows)
    with scoring_every_row():
        began = time.perf_counter()
        fitted, transformed = _fit(method, split)
        seconds = time.perf_counter() - began
        if estimators.classifies(fitted):
            return FoldResult(fitted, seconds, [_by_itself(fitted, split)])
        results = [
            _by_classifier(name, classifier, features, split)
            for features in _feature_sets(fitted, transformed, split)
            for name, classifier in classifiers.items()
        ]
    return FoldResult(fitted, seconds, results)


def cross_validate(
    method: BaseEstimator,
    data: Dataset,
    folds: Sequence[Fold],
    classifier: Classifier | None = None,
    after_fit: Callable[[BaseEstimator], None] = lambda fitted: None,
) -> Predictions:
    """Return the prediction for each tested row, in the table's order.

    A transformer needs a `classifier`, which sees its first feature set. `after_fit` is given
    each fold's fitted estimator.
    """
    parts = []
    for fold in folds:
        result = evaluate_fold(method, data, fold, {"": classifier} if classifier else {})
        after_fit(result.fitted)
        parts.append(result.by_classifier[0].test)
    probabilities = [part.probabilities for part in parts if part.probabilities is not None]
    pooled = Predictions(
        np.concatenate([part.labels for part in parts]),
        np.vstack([part.scores for part in parts]),
        probabilities=np.vstack(probabilities) if len(probabilities) == len(parts) else None,
    )
    return _rows_of(pooled, np.argsort(np.concatenate([fold.test for fold in folds])))


def _fit(method: BaseEstimator, split: _Split) -> tuple[BaseEstimator, Floats | None]:
    """Return the fitted method, and the training rows' features if the fit has made them."""
    if isinstance(method, FrozenEstimator):
        return method.estimator, None
    fitted = clone(method)
    if estimators.classifies(fitted) or isinstance(fitted, FeatureConstructor):
        fitted.fit(split.X_train, split.y_train)
        return fitted, None
    return fitted, estimators.fit_transform(fitted, split.X_train, split.y_train)


def _feature_sets(
    fitted: BaseEstimator, transformed: Floats | None, split: _Split
) -> Iterator[_FeatureSet]:
    n_columns = split.X_train.shape[1]
    n_inputs = estimators.n_inputs_used(fitted, n_columns)
    if isinstance(fitted, FeatureConstructor):
        for name in fitted.feature_sets:
            variant = fitted.with_feature_set(name, split.X_train, split.y_train)
            train, test = map(variant.transform, [split.X_train, split.X_test])
            has_all = "full" in FEATURE_SETS[name]
            yield _FeatureSet(name, n_columns if has_all else n_inputs, train, test)
    else:
        train = estimators.transform(fitted, split.X_train) if transformed is None else transformed
        test = estimators.transform(fitted, split.X_test, n_columns=train.shape[1])
        name = "full" if isinstance(fitted, AllFeatures) else "constructed"
        yield _FeatureSet(name, n_inputs, train, test)


def _by_itself(fitted: BaseEstimator, split: _Split) -> ClassifierResult:
    test, accuracy = estimators.predict(fitted, split.X_test, split.n_classes), None
    if split.score_training_rows:
        accuracy = float(np.mean(fitted.predict(split.X_train) == split.y_train))
    n_features = estimators.n_features_used(fitted, split.X_train.shape[1])
    n_inputs = estimators.n_inputs_used(fitted, split.X_train.shape[1])
    return ClassifierResult("full", ITSELF, n_features, n_inputs, test, accuracy)


def _by_classifier(
    name: str, classifier: Classifier, features: _FeatureSet, split: _Split
) -> ClassifierResult:
    train, test = padded(features.train), padded(features.test)
    queries = np.vstack([test, train]) if split.score_training_rows else test
    # The memory layout fixes the order of sums, and so how a classifier breaks exact ties.
    train, queries = np.ascontiguousarray(train), np.asfortranarray(queries)
    predicted, accuracy = classifier(train, split.y_train, split.n_classes, queries), None
    if split.score_training_rows:
        accuracy = float(np.mean(predicted.labels[len(test) :] == split.y_train))
    on_test = _rows_of(predicted, slice(len(test)))
    n_features = features.train.shape[1]
    return ClassifierResult(features.name, name, n_features, features.n_inputs, on_test, accuracy)


def _rows_of(predictions: Predictions, rows: slice | Ints) -> Predictions:
    probabilities = predictions.probabilities
    return predictions._replace(
        labels=predictions.labels[rows],
        scores=predictions.scores[rows],
        probabilities=None if probabilities is None else probabilities[rows],
    )

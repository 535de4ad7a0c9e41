"""The steps of fitting a FormulaClassifier, in their order."""

from collections.abc import Mapping
from dataclasses import replace
from math import fsum
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import softmax
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils import check_array, check_consistent_length, column_or_1d
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets

from gpfc.classifiers.logistic import Logistic
from gpfc.compiled import Floats, Ints
from gpfc.errors import GpfcError, unknown
from gpfc.methods.base.constructor import FeatureConstructor, WeightedFeatureConstructor
from gpfc.methods.base.fitting import with_features
from gpfc.methods.base.state import model_of
from gpfc.methods.base.training_table import TrainingTable
from gpfc.methods.formula_classifier import preparing
from gpfc.methods.formula_classifier.calibrating import Calibration, inner_folds, threshold_for
from gpfc.methods.formula_classifier.fingerprinting import fingerprints_of
from gpfc.methods.formula_classifier.positive_class import usual_positive
from gpfc.model import inputs
from gpfc.model.classifier import FittedClassifier, padded
from gpfc.model.model import Model
from gpfc.model.new_samples import new_samples
from gpfc.preprocessing.encoding import indicator_sources

Settings = Mapping[str, Any]


class Trained(NamedTuple):
    model: Model
    constructor: FeatureConstructor
    column_names: list[str] | None


class _Samples(NamedTuple):
    X: Any
    y: np.ndarray
    weights: Floats | None
    groups: np.ndarray | None

    def rows(self, rows: Ints) -> "_Samples":
        X = self.X.tocsr() if sparse.issparse(self.X) else self.X
        X = (
            X.iloc[rows]
            if hasattr(X, "iloc")
            else (X if sparse.issparse(X) else np.asarray(X))[rows]
        )
        return _Samples(X, *(None if each is None else each[rows] for each in self[1:]))  # type: ignore[arg-type]


def train(
    constructor: Any, settings: Settings, X: Any, y: Any, sample_weight: Any, groups: Any
) -> Trained:
    samples = raw = _checked_samples(settings, inputs.as_named_table(X), y, sample_weight, groups)
    positive = _positive(settings, inputs.encode_labels(raw.y)[0].tolist())
    names = list(raw.X.columns) if inputs.has_names(raw.X) else None
    covariates, normalization = preparing.covariate_features(raw.X, settings["covariates"]), None
    if settings["normalize"]:
        table, normalization = preparing.normalized(raw.X, settings["normalize"], covariates)
        samples = raw._replace(X=table)
    if settings["classifier"] == "logistic":  # the others break ties by the given order
        samples = _in_fixed_order(samples, _table_to_sort(constructor, samples, covariates))
    classes, labels = inputs.encode_labels(samples.y)

    model, fitted = _fit_once(constructor, settings, samples, covariates)
    threshold = settings["threshold"]
    if settings["calibrate"] or settings["sensitivity"] is not None:
        logits = np.empty((len(labels), len(classes)))
        for inside, outside in inner_folds(labels, samples.groups):
            inner = _fit_once(constructor, settings, samples.rows(inside), covariates)[0]
            logits[outside] = inner.classify(
                new_samples(inner, samples.rows(outside).X).values
            ).scores
        if settings["calibrate"]:
            calibration = Calibration.fit(logits, labels, samples.weights)
            model, logits = _calibrated(model, calibration), calibration(logits)
        if settings["sensitivity"] is not None:
            is_positive = labels == positive
            of_positives = softmax(logits, axis=1)[is_positive, positive]
            weights = None if samples.weights is None else samples.weights[is_positive]
            threshold = threshold_for(settings["sensitivity"], of_positives, weights)
    genes = settings["annotation"] or {}
    model = replace(
        model,
        n_columns_in=len(names) if names else model.n_columns_in,
        normalization=normalization,
        genes={name: genes[name] for name in model.names.values() if genes.get(name)},
        positive=positive,
        threshold=threshold,
        classifier_parameters=_storable(settings),
    )
    return Trained(replace(model, fingerprints=fingerprints_of(model, raw.X, raw.y)), fitted, names)


def _checked_samples(
    settings: Settings, X: Any, y: Any, sample_weight: Any, groups: Any
) -> _Samples:
    inputs.require_labels(y)
    y = column_or_1d(y, warn=True)
    check_array(y, ensure_2d=False, dtype=None, input_name="y")  # not empty, and finite
    check_consistent_length(X, y, groups)
    check_classification_targets(y)
    weights = inputs.checked_weights(sample_weight, len(y))
    if weights is not None and settings["classifier"] != "logistic":
        raise GpfcError("sample_weight needs the classifier 'logistic'.")
    if by_class := settings["class_weight"]:
        weights = _with_class_weights(by_class, y, np.ones(len(y)) if weights is None else weights)
    samples = _Samples(X, y, weights, None if groups is None else column_or_1d(groups))
    return samples if weights is None or weights.all() else samples.rows(np.flatnonzero(weights))


def _with_class_weights(by_class: Any, y: np.ndarray, weights: Floats) -> Floats:
    classes = np.unique(y[weights > 0] if by_class == "balanced" else y).tolist()
    if by_class == "balanced":
        # Unlike a plain sum, fsum gives the same bits in any order of the rows.
        share = fsum(weights) / len(classes)
        by_class = {label: share / fsum(weights[y == label]) for label in classes}
    elif others := [label for label in by_class if label not in classes]:
        raise unknown("class in class_weight", others[0], map(str, classes))
    return compute_sample_weight(by_class, y) * weights


def _table_to_sort(constructor: Any, samples: _Samples, covariates: list[str]) -> TrainingTable:
    """Return the values that the fit will read. A fitted constructor reads only its own columns."""
    X, y, weights, _ = samples
    if isinstance(constructor, FrozenEstimator):
        constructor = constructor.estimator
        X = X if covariates else padded(new_samples(model_of(constructor), X).values)
    return TrainingTable.checked(constructor, X, y, weights)


def _in_fixed_order(samples: _Samples, table: TrainingTable) -> _Samples:
    """Sort the rows, and number the groups, by their contents alone.

    Then no inner fold or rounding depends on the given order or on the groups' names.
    """
    order = table.search_order()
    if samples.groups is None:
        return samples.rows(order)
    weights = [] if table.weights is None else [table.weights]
    rows = np.column_stack([table.values(slice(None)), table.labels, *weights])[order]
    rows[np.isnan(rows)] = np.inf
    ranks = np.append(0, (rows[1:] != rows[:-1]).any(axis=1).cumsum())  # equal rows share one
    groups = pd.factorize(samples.groups[order], use_na_sentinel=False)[0]
    contents = pd.Series(ranks).groupby(groups).agg(tuple)
    numbers = contents.argsort().argsort().to_numpy()[groups]
    among_equals = np.lexsort([numbers, ranks])
    return samples.rows(order[among_equals])._replace(groups=numbers[among_equals])


def _positive(settings: Settings, classes: list[Any]) -> int:
    for name in "threshold", "sensitivity", "positive_class":
        if settings[name] is not None and len(classes) != 2:
            raise GpfcError(f"{name} is for two classes, and there are {len(classes)}.")
    if (wanted := settings["positive_class"]) is not None:
        if wanted not in classes:
            raise unknown("positive class", wanted, map(str, classes))
        return classes.index(wanted)
    if len(classes) == 2 and (usual := usual_positive(classes)) is not None:
        return usual
    for name in "threshold", "sensitivity":
        if settings[name] is not None:
            raise GpfcError(
                f"{name} refers to the positive class, and the names {classes[0]!r} and "
                f"{classes[1]!r} do not tell which that is. Name it with positive_class, or with "
                "--positive in gpfc fit."
            )
    return 1


def _fit_once(
    constructor: Any, settings: Settings, samples: _Samples, covariates: list[str]
) -> tuple[Model, FeatureConstructor]:
    """Choose probes, search, add the covariates, and train the classifier."""
    X, y, weights, _ = samples
    classes, labels = np.unique(y, return_inverse=True)
    if settings["annotation"]:
        X = preparing.best_probes(X, labels, settings["annotation"], covariates)
    if isinstance(constructor, FrozenEstimator):
        fitted = constructor.estimator
    elif isinstance(constructor, WeightedFeatureConstructor):
        fitted = clone(constructor).fit(X, y, weights)
    else:
        fitted = clone(constructor).fit(X, y)
    model = _with_covariates(fitted, X, y, covariates) if covariates else model_of(fitted)
    own = model.own_classifier if model.parameters["feature_set"] == "constructed" else None
    if own and isinstance(constructor, FrozenEstimator):  # its weights may be for other samples
        values = new_samples(model, X).values
        own = own if weights is None and model.ranges.are_of(values.T, labels) else None
    if own and own.name == settings["classifier"] and len(own.classes) == len(classes):
        classifier = replace(own, classes=classes)
    else:
        features = model.features(new_samples(model, X).values)
        classifier = FittedClassifier.fit(settings["classifier"], features, y, weights)
    return replace(model, classifier=classifier), fitted


def _with_covariates(fitted: FeatureConstructor, X: Any, y: Any, covariates: list[str]) -> Model:
    """Add each covariate as a formula of one leaf. The classifier then weighs all of them anew."""
    model, table = model_of(fitted), TrainingTable.checked(fitted, X, y)
    sources = indicator_sources(table.names, table.categories)
    lone = {int(tree[0]) for tree in model.trees if len(tree) == 1}
    added = [
        np.array([feature], dtype=np.int32)
        for feature, name in enumerate(table.names)
        if (name in covariates or sources[feature] in covariates) and feature not in lone
    ]
    return replace(with_features(fitted, table, [*model.trees, *added]), own_classifier=None)


def _calibrated(model: Model, calibration: Calibration) -> Model:
    assert model.classifier is not None and isinstance(model.classifier.learnt, Logistic)
    logistic = calibration.applied_to(model.classifier.learnt)
    return replace(model, classifier=replace(model.classifier, learnt=logistic))


def _storable(settings: Settings) -> dict[str, Any]:
    """Of the annotation, a model keeps only the genes that it reads."""
    stored = {name: value for name, value in settings.items() if name != "annotation"}
    if isinstance(weights := stored["class_weight"], dict):
        stored["class_weight"] = {str(label): weight for label, weight in weights.items()}
    return stored

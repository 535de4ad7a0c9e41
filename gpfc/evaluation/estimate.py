"""A model's performance on one table: by cross-validation, or as it is on another cohort."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, clone

from gpfc.classifiers.base import Predictions
from gpfc.evaluation.baselines import ElasticNetPanel
from gpfc.evaluation.compared import baselines_for, normalized_alike
from gpfc.evaluation.dataset import Dataset
from gpfc.evaluation.held_out import held_out
from gpfc.evaluation.performance import performance
from gpfc.evaluation.permutations import permutation_p_value
from gpfc.evaluation.protocols import EstimateSettings
from gpfc.methods.formula_classifier import FormulaClassifier
from gpfc.model.estimate import Estimate, PanelSize, Performance
from gpfc.model.model import Model


class Validation(NamedTuple):
    estimate: Estimate
    predictions: list[Predictions]  # of each sample, by the model that had not seen it; per repeat


def cross_validated(
    unfitted: FormulaClassifier,
    model: Model,
    data: Dataset,
    settings: EstimateSettings,
    after_fit: Callable[[], None] = lambda: None,
) -> Validation:
    """Repeat the whole fit in every fold. `model` is what `unfitted` gave on all of `data`."""
    splits, panels = settings.splits(data), []
    data, ours = _with_groups_as_index(data), _for_numbered_classes(unfitted, model, data)
    for_baselines = normalized_alike(data, unfitted)

    def scored(method: BaseEstimator, table: Dataset, after: Any = None) -> Performance:
        return held_out(method, table, splits, model.positive, after)[0]

    def note_panel(fitted: FormulaClassifier) -> None:
        panels.append(fitted.selected_features_)
        after_fit()

    own, predictions = held_out(ours, data, splits, model.positive, note_panel)
    n_features = max(1, round(np.mean([len(panel) for panel in panels])))
    baselines = {
        name: scored(method, for_baselines)
        for name, method in baselines_for(data, n_features, settings.seed).items()
    }
    sizes = []
    for size in sorted(set(settings.sizes)):
        limited = clone(ours).set_params(constructor__max_features=size)
        small = scored(limited, data, lambda _: after_fit())
        net = scored(ElasticNetPanel(size), for_baselines)
        sizes.append(PanelSize(max_features=size, model=small, elastic_net=net))
    chosen = Counter(name for panel in panels for name in panel)
    estimate = fixed_model_estimate(model, data, predictions)
    more = {
        "model": own,
        "n_folds": settings.n_folds,
        "n_repeats": settings.n_repeats,
        "baselines": estimate.baselines | baselines,
        "n_permutations": settings.n_permutations,
        "p_value": permutation_p_value(ours, data, settings, predictions[0], after_fit),
        "selection_frequency": {name: chosen[name] / len(panels) for name in model.names.values()},
        "panel_sizes": sizes or None,
    }
    return Validation(estimate.model_copy(update=more), predictions)


def fixed_model_estimate(model: Model, data: Dataset, predictions: list[Predictions]) -> Estimate:
    """Score predictions beside always naming the largest class. `data` has the model's classes."""
    classes = [str(label) for label in data.classes]
    shares = np.bincount(data.labels, minlength=len(classes)) / len(data.labels)
    constant = np.tile(shares, (len(data.labels), 1))
    majority = Predictions(constant.argmax(axis=1), constant, probabilities=constant)
    return Estimate(
        classes=classes,
        positive_class=classes[model.positive] if len(classes) == 2 else None,
        n_samples=len(data.labels),
        n_groups=None if data.groups is None else len(np.unique(data.groups)),
        model=performance(data.labels, predictions, data.groups, model.positive),
        baselines={
            "Majority class": performance(data.labels, [majority], data.groups, model.positive)
        },
    )


class _GroupedByIndex(FormulaClassifier):
    """Takes the groups for its inner cross-validation from the table's index."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        return super().fit(X, y, sample_weight, X.index)


def _with_groups_as_index(data: Dataset) -> Dataset:
    return data if data.groups is None else replace(data, X=data.X.set_axis(data.groups))


def _for_numbered_classes(
    unfitted: FormulaClassifier, model: Model, data: Dataset
) -> FormulaClassifier:
    """In a cross-validation the labels are the classes' positions, so no name tells anything."""
    settings = unfitted.get_params(deep=False)
    if len(data.classes) == 2:
        settings["positive_class"] = model.positive
    if isinstance(weights := settings["class_weight"], dict):
        settings["class_weight"] = {data.classes.index(c): own for c, own in weights.items()}
    return (FormulaClassifier if data.groups is None else _GroupedByIndex)(**settings)

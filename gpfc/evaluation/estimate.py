"""A model's performance on one table: by cross-validation, or as it is on another cohort."""

import time
import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

from gpfc.classifiers.base import Predictions
from gpfc.compiled import Ints
from gpfc.errors import UnlikeDataWarning
from gpfc.evaluation import estimators
from gpfc.evaluation.baselines import ElasticNetPanel
from gpfc.evaluation.cross_validation import cross_validate
from gpfc.evaluation.dataset import Dataset
from gpfc.evaluation.metrics import auc
from gpfc.evaluation.performance import performance, ranked_within, variance_inflation
from gpfc.evaluation.splits import Fold
from gpfc.methods.formula_classifier import FormulaClassifier, preparing
from gpfc.model.estimate import Estimate, PanelSize, Performance
from gpfc.model.model import Model

_TALL = 200  # the fewest samples for which gradient boosting is a baseline
_TIMED_SAMPLES, _TIMED_FEATURES = 1_000, 2_000


@dataclass(frozen=True)
class Protocol:
    """How a table is cross-validated."""

    n_folds: int = 5
    n_repeats: int = 1
    n_permutations: int = 0
    sizes: Sequence[int] = ()  # budgets of features to compare
    seed: int = 0

    @property
    def n_fits(self) -> int:
        return self.n_folds * (self.n_repeats * (1 + len(self.sizes)) + self.n_permutations)

    def splits(self, data: Dataset) -> list[list[Fold]]:
        """Return the folds of each repeat."""
        seeds = ((self.seed + repeat) % 2**32 for repeat in range(self.n_repeats))
        return [data.checked_folds(self.n_folds, seed, "--folds") for seed in seeds]


class Validation(NamedTuple):
    estimate: Estimate
    predictions: list[Predictions]  # of each sample, by the model that had not seen it; per repeat


def cross_validated(
    unfitted: FormulaClassifier,
    model: Model,
    data: Dataset,
    protocol: Protocol,
    after_fit: Callable[[], None] = lambda: None,
) -> Validation:
    """Repeat the whole fit in every fold. `model` is what `unfitted` gave on all of `data`."""
    splits, panels = protocol.splits(data), []
    data, ours = _with_groups_as_index(data), _for_numbered_classes(unfitted, model, data)
    for_baselines = _normalized(data, unfitted)

    def scored(method: BaseEstimator, table: Dataset, after: Any = None) -> Performance:
        return held_out(method, table, splits, model.positive, after)[0]

    def note_panel(fitted: FormulaClassifier) -> None:
        panels.append(fitted.selected_features_)
        after_fit()

    own, predictions = held_out(ours, data, splits, model.positive, note_panel)
    n_features = max(1, round(np.mean([len(panel) for panel in panels])))
    baselines = {
        name: scored(method, for_baselines)
        for name, method in _baselines(data, n_features, protocol.seed).items()
    }
    sizes = []
    for size in sorted(set(protocol.sizes)):
        limited = clone(ours).set_params(constructor__max_features=size)
        small = scored(limited, data, lambda _: after_fit())
        net = scored(ElasticNetPanel(size), for_baselines)
        sizes.append(PanelSize(max_features=size, model=small, elastic_net=net))
    chosen = Counter(name for panel in panels for name in panel)
    estimate = fixed_model_estimate(model, data, predictions)
    more = {
        "model": own,
        "n_folds": protocol.n_folds,
        "n_repeats": protocol.n_repeats,
        "baselines": estimate.baselines | baselines,
        "n_permutations": protocol.n_permutations,
        "p_value": permutation_p_value(ours, data, protocol, predictions[0], after_fit),
        "selection_frequency": {name: chosen[name] / len(panels) for name in model.names.values()},
        "panel_sizes": sizes or None,
    }
    return Validation(estimate.model_copy(update=more), predictions)


def held_out(
    method: BaseEstimator,
    data: Dataset,
    splits: list[list[Fold]],
    positive: int = 1,
    after_fit: Callable[[Any], None] | None = None,
) -> tuple[Performance, list[Predictions]]:
    """Cross-validate a classifier. The more it overfits, the wider its intervals are."""
    training_aucs: list[float] = []

    def note(fitted: BaseEstimator) -> None:
        if not training_aucs:  # the first fold stands for all
            rows = splits[0][0].train
            with warnings.catch_warnings(action="ignore", category=UnlikeDataWarning):
                seen = estimators.predict(fitted, data.X.iloc[rows], len(data.classes))
            training_aucs.append(_pooled_auc(data.labels[rows], seen))
        if after_fit:
            after_fit(fitted)

    predictions = [cross_validate(method, data, folds, after_fit=note) for folds in splits]
    held_out_auc = float(np.mean([_pooled_auc(data.labels, own) for own in predictions]))
    inflation = variance_inflation(training_aucs[0], held_out_auc)
    # Each fold's model scores on a scale of its own, which lowers the pooled AUC. The saved model
    # has one scale, so the interval reaches as high as that of the ranks within the folds does.
    pooled, ranked = (
        performance(data.labels, own, data.groups, positive, inflation)
        for own in (predictions, list(map(ranked_within, splits, predictions)))
    )
    assert pooled.auc and ranked.auc
    reach = pooled.auc.model_copy(update={"high": max(pooled.auc.high, ranked.auc.high)})
    return pooled.model_copy(update={"auc": reach}), predictions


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


def baseline_seconds(data: Dataset, protocol: Protocol) -> float:
    """Forecast the time of all the baselines' fits from one on a part of the table."""
    rows = np.argsort(data.labels)[:: max(1, len(data.labels) // _TIMED_SAMPLES)]
    rows = np.union1d(rows, np.unique(data.labels, return_index=True)[1])
    part, began = data.X.iloc[rows, :_TIMED_FEATURES], time.perf_counter()
    for method in _baselines(data, 20 * len(data.classes), protocol.seed).values():
        method.fit(part, data.labels[rows])
    # The cost of such small fits is largely fixed, so it grows more slowly than the table.
    seconds = (time.perf_counter() - began) * (data.X.size / part.size) ** 0.5
    return seconds * protocol.n_folds * protocol.n_repeats * (1 + len(protocol.sizes))


def _baselines(data: Dataset, n_features: int, seed: int) -> dict[str, BaseEstimator]:
    methods = {"Elastic net": ElasticNetPanel(n_features)}
    if len(data.X) >= max(_TALL, data.X.shape[1]):
        imputer = SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
        # Early stopping would hold out rows by class, which fails for a class of one sample.
        boosting = HistGradientBoostingClassifier(early_stopping=False, random_state=seed)
        methods["Gradient boosting"] = make_pipeline(imputer, boosting)
    return methods


def _normalized(data: Dataset, unfitted: FormulaClassifier) -> Dataset:
    """The baselines get the same normalisation. It is per sample, so it leaks nothing."""
    if unfitted.normalize is None:
        return data
    covariates = preparing.covariate_features(data.X, unfitted.covariates)
    return replace(data, X=preparing.normalized(data.X, unfitted.normalize, covariates)[0])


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


def permutation_p_value(
    method: BaseEstimator,
    data: Dataset,
    protocol: Protocol,
    observed: Predictions,
    after_fit: Callable[[], None] = lambda: None,
) -> float | None:
    """Return how often shuffled labels give an AUC as high, counting the real ones among them."""
    if not protocol.n_permutations:
        return None
    random = np.random.default_rng(protocol.seed)
    real, n_as_high = _pooled_auc(data.labels, observed), 1
    for _ in range(protocol.n_permutations):
        shuffled = replace(data, labels=permuted(data.labels, data.groups, random))
        folds = shuffled.checked_folds(protocol.n_folds, protocol.seed, "--folds")
        predictions = cross_validate(method, shuffled, folds, after_fit=lambda _: after_fit())
        n_as_high += _pooled_auc(shuffled.labels, predictions) >= real - 1e-12
    return n_as_high / (protocol.n_permutations + 1)


def _pooled_auc(labels: Ints, predictions: Predictions) -> float:
    probabilities = predictions.probabilities
    return auc(labels, predictions.scores if probabilities is None else probabilities) or 0.0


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

"""The steps of fitting a constructor: scale the columns, run the searches, and make the model."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.utils import check_random_state

from gpfc.classifiers.logistic import Logistic
from gpfc.compiled import Ints
from gpfc.errors import GpfcError
from gpfc.gp.trees.python_functions import custom_among
from gpfc.io.categories import are_indicators
from gpfc.methods import is_built_in
from gpfc.methods.base.running import run_searches
from gpfc.methods.base.search_builder import SearchBuilder
from gpfc.methods.base.state import model_of, set_model
from gpfc.methods.base.training_table import TrainingTable
from gpfc.model.classifier import FittedClassifier
from gpfc.model.feature_map import FeatureMap
from gpfc.model.feature_sets import features_in, member_trees
from gpfc.model.model import Model
from gpfc.model.training_ranges import TrainingRanges
from gpfc.preprocessing.conditional_intervals import ConditionalIntervals
from gpfc.preprocessing.encoding import indicator_sources
from gpfc.wording import listed

if TYPE_CHECKING:
    from gpfc.methods.base.constructor import FeatureConstructor

_LOG = logging.getLogger("gpfc")
Settings = Mapping[str, Any]


def fit_constructor(constructor: "FeatureConstructor", X: Any, y: Any, sample_weight: Any) -> None:
    settings, method = constructor.checked_parameters(), type(constructor).__name__
    table = TrainingTable.checked(constructor, X, y, sample_weight)
    order, coverage = table.search_order(), _coverage(constructor, settings)
    builder = _builder(settings, coverage, table, order, constructor.random_state)
    results = run_searches(constructor.searches(builder, table.labels[order]), builder, table.names)
    trees, own_classifier = builder.found, None
    if not trees:
        raise GpfcError(f"{method}.searches left no formula. Return a search.")
    if builder.coefficients is not None:
        logistic = Logistic.on_raw_features(*builder.coefficients)
        own_classifier = FittedClassifier("logistic", np.arange(len(table.classes)), logistic)
    del builder  # frees the scaled copy of the table
    model = Model(
        method=method,
        is_built_in=is_built_in(type(constructor)),
        n_columns_in=len(table.given_names or table.names),
        n_features_in=len(table.names),
        named=table.given_names is not None,
        own_classifier=own_classifier,
        **results._asdict(),
        **_feature_fields(settings, coverage, table, trees),
    )
    set_model(constructor, model, table.given_names)
    if set_aside := table.set_aside():
        _LOG.warning("Set aside as ids, dates or free text: %s.", listed(set_aside))


def with_features(
    constructor: "FeatureConstructor", table: TrainingTable, trees: Sequence[Ints], **changes: Any
) -> Model:
    """Return a fitted constructor's model with other trees or settings, without a search."""
    model = model_of(constructor)
    is_named = model.named and table.given_names is not None
    if len(table.names) != model.n_features_in or (
        is_named and any(table.names[feature] != name for feature, name in model.names.items())
    ):
        raise GpfcError(
            f"This {model.method} was fitted on another table. Give one with the same columns in "
            "the same order, and with the same categories."
        )
    settings = {**model.parameters, **changes}
    fields = _feature_fields(settings, _coverage(constructor, settings), table, trees)
    return replace(model, **fields)


def _coverage(constructor: "FeatureConstructor", settings: Settings) -> float | None:
    """Return the share of its column that a missing value stands for. None refuses such values."""
    return settings.get("feature_coverage", 0.0) if constructor.accepts_missing_values() else None


def _builder(
    settings: Settings, coverage: float | None, table: TrainingTable, order: Ints, seed: Any
) -> SearchBuilder:
    columns, scaler, intervals = table.scaled_columns(order, settings["scaling"], coverage)
    is_conditional = settings.get("feature_intervals") == "conditional"
    if is_conditional and coverage is not None and np.isnan(columns).any():
        incomplete = np.flatnonzero(np.isnan(columns).any(axis=1))
        intervals = ConditionalIntervals.fit(columns, incomplete, coverage)(columns)
    return SearchBuilder(
        settings,
        columns,
        scaler,
        intervals,
        check_random_state(seed),
        sample_weight=None if table.weights is None else table.weights[order],
        encoded_from=indicator_sources(table.names, table.categories),
    )


def _feature_fields(
    settings: Settings, coverage: float | None, table: TrainingTable, trees: Sequence[Ints]
) -> dict[str, Any]:
    """Return the fields of a `Model` that depend on its trees and its `feature_set`."""
    feature_trees = member_trees(settings["feature_set"], trees, len(table.names))
    inputs, conditional, scaling = features_in(feature_trees), None, settings["scaling"]
    if settings.get("feature_intervals") == "conditional" and coverage is not None:
        columns = table.scaled_columns(table.search_order(), scaling, None)[0]
        conditional = ConditionalIntervals.fit(columns, inputs, coverage)
        inputs, conditional = conditional.features(), conditional.compact()
    values, names = table.values(inputs), [table.names[feature] for feature in inputs]
    is_indicator = are_indicators(names, table.categories)
    custom = custom_among(settings["functions"])
    return {
        "parameters": settings,
        "trees": trees,
        "names": dict(zip(inputs.tolist(), names, strict=True)),
        "categories": table.seen_categories(names),
        "ranges": TrainingRanges.fit(values.T, table.labels, is_indicator),
        "features": FeatureMap.fit(
            feature_trees, inputs, values, scaling, coverage, conditional, custom
        ),
    }

"""From the table that `fit` is given to the scaled columns that a search reads."""

from dataclasses import dataclass
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_X_y
from sklearn.utils.multiclass import check_classification_targets

from gpfc.compiled import Floats, Ints
from gpfc.errors import GpfcError
from gpfc.io.categories import indicator_names
from gpfc.io.grid import MOST_CELLS
from gpfc.model import inputs
from gpfc.preprocessing.encoding import (
    Categories,
    categories_read,
    encoded,
    learn_categories,
)
from gpfc.preprocessing.identifiers import identifier_columns
from gpfc.preprocessing.ranges import central_ranges
from gpfc.preprocessing.scaling import Scaler
from gpfc.wording import listed

if TYPE_CHECKING:
    from gpfc.methods.base.constructor import FeatureConstructor

_BLOCK_CELLS = 2**22  # are scaled at once, so that no step copies a large table whole


@dataclass(frozen=True)
class TrainingTable:
    """Checked training data, with its samples in the order in which they were given."""

    X: Any  # floats, dense or sparse, after one-hot encoding
    names: list[str]  # of its columns
    given_names: list[str] | None  # of the columns before encoding, if they had names
    categories: Categories
    classes: np.ndarray
    labels: Ints
    weights: Floats | None

    @classmethod
    def checked(
        cls, constructor: "FeatureConstructor", X: Any, y: Any, sample_weight: Any = None
    ) -> "TrainingTable":
        method = type(constructor).__name__
        inputs.require_labels(y)
        X, names, given_names, categories = inputs.as_named_table(X), None, None, {}
        if inputs.has_names(X):
            inputs.require_distinct(given_names := list(X.columns))
            categories = X.attrs.get("categories", {})  # read_table has encoded its own
            X = _without_identifiers(X)
            own = learn_categories(X) if constructor.encodes_categories else {}
            categories = categories | own
            X = encoded(X, own)
            inputs.require_distinct(names := list(X.columns))
            X = inputs.numeric(X)
        X, y = check_X_y(X, y, estimator=method, **inputs.ACCEPTED_ARRAYS)
        if sparse.issparse(X) and X.shape[0] * X.shape[1] > MOST_CELLS:
            raise GpfcError(
                f"A sparse table is made dense, and this one would have over {MOST_CELLS:,} "
                "cells. Give fewer rows or columns."
            )
        check_classification_targets(y)
        names = names or [f"x{column}" for column in range(X.shape[1])]
        inputs.require_finite(inputs.dense(X), names, method, constructor.accepts_missing_values())
        X = X.tocsc() if sparse.issparse(X) else X
        weights = inputs.checked_weights(sample_weight, len(y))
        return cls(X, names, given_names, categories, *inputs.encode_labels(y), weights)

    def set_aside(self) -> list[str]:
        """Return the given columns that have become no feature."""
        used = {*self.names, *self.categories}
        return [name for name in self.given_names or [] if name not in used]

    def seen_categories(self, read: list[str]) -> Categories:
        """Return the categories behind some features. A part of a table may lack some of them."""
        features = {name: k for k, name in enumerate(self.names)} if self.categories else {}

        def is_seen(name: str) -> bool:
            return name in read or name not in features or (self.X[:, features[name]] == 1).any()

        return {
            column: list(compress(own, map(is_seen, indicator_names(column, own))))
            for column, own in categories_read(read, self.categories).items()
        }

    def values(self, features: Ints | slice) -> Floats:
        """Return some columns, as a dense `values[sample, column]`."""
        return inputs.dense(self.X[:, features])

    def search_order(self) -> Ints:
        """Return the samples sorted by label, and then by their values' bytes and their weight.

        A search sees them in this order, so that its result does not depend on the given one.
        """
        rows = self.X.toarray(order="C") if sparse.issparse(self.X) else self.X.copy(order="C")
        rows += 0.0  # turns -0.0 into 0.0
        as_bytes = rows.view(np.dtype((np.void, rows.itemsize * rows.shape[1]))).ravel()
        order = np.argsort(as_bytes, kind="stable")
        if self.weights is not None:
            in_order = as_bytes[order]
            kinds = np.cumsum(np.append(True, in_order[1:] != in_order[:-1]))
            order = order[np.lexsort([self.weights[order], kinds])]
        return order[np.argsort(self.labels[order], kind="stable")]

    def scaled_columns(
        self, order: Ints, scaling: str, coverage: float | None
    ) -> tuple[Floats, Scaler, Floats | None]:
        """Return `columns[feature, sample]`, their scaler and, with a `coverage`, intervals."""
        n_samples, n_features = self.X.shape
        columns, intervals = np.empty((n_features, n_samples)), np.empty((n_features, 2))
        step, learnt = max(1, _BLOCK_CELLS // n_samples), []
        for block in (slice(first, first + step) for first in range(0, n_features, step)):
            unscaled = self.values(block)[order].T
            scaler = Scaler.fit(scaling, unscaled)
            columns[block] = scaler(unscaled)
            learnt.append(scaler.learnt)
            if coverage is not None:
                intervals[block] = central_ranges(columns[block], coverage)
        return columns, Scaler(scaling, np.vstack(learnt)), None if coverage is None else intervals


def _without_identifiers(X: pd.DataFrame) -> pd.DataFrame:
    if not (names := identifier_columns(X)):
        return X
    if len(names) == X.shape[1]:
        raise GpfcError(
            f"The table has only ids, dates or free text: {listed(names)}. If a column is "
            "categorical, give it the dtype 'category'."
        )
    return X.drop(columns=names)

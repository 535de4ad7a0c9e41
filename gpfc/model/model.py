"""Everything that a fit learns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from gpfc.classifiers.base import Predictions
from gpfc.compiled import Floats, Ints
from gpfc.gp.trees.printing import formula
from gpfc.model.classifier import FittedClassifier
from gpfc.model.estimate import Estimate
from gpfc.model.feature_map import FeatureMap
from gpfc.model.feature_sets import features_in
from gpfc.model.fingerprints import Fingerprints
from gpfc.model.training_ranges import TrainingRanges
from gpfc.preprocessing.encoding import Categories
from gpfc.preprocessing.normalization import Normalization


class HistoryRow(NamedTuple):
    """The state of one search after one generation."""

    search: int
    generation: int
    best_fitness: float
    mean_size: float
    distinct: float


class FrontRow(NamedTuple):
    """An individual that is fitter than every smaller one that its search scored."""

    search: int
    fitness: float
    nodes: int
    features: int  # the number of distinct ones
    formulas: list[str]


@dataclass(frozen=True, kw_only=True)
class Model:
    """A fitted model. It keeps no values of the columns that its features do not read."""

    method: str  # the name of the estimator's class
    is_built_in: bool  # if not, the model loads without that class
    parameters: Mapping[str, Any]
    n_columns_in: int  # of the training table as it was given
    n_features_in: int  # of the training table after one-hot encoding
    named: bool  # whether the training table had column names
    names: Mapping[int, str]  # of the features that it reads, by their position in that table
    categories: Categories  # of the categorical columns that it reads
    # Of further such columns it knows only the categories that it reads, so none counts as unseen.
    partly_known_categories: Categories = field(default_factory=dict)
    ranges: TrainingRanges
    trees: Sequence[Ints]
    features: FeatureMap
    fitness: float
    evaluations: int
    history: Sequence[HistoryRow]
    pareto_front: Sequence[FrontRow]
    own_classifier: FittedClassifier | None = None  # the method's own weights for its formulas
    classifier: FittedClassifier | None = None
    # The rest is a FormulaClassifier's too.
    classifier_parameters: Mapping[str, Any] = field(default_factory=dict)
    normalization: Normalization | None = None
    genes: Mapping[str, str] = field(default_factory=dict)  # the symbols of the probes it reads
    positive: int = 1  # of two classes, the one that `threshold` is for
    threshold: float | None = None
    estimate: Estimate | None = None
    fingerprints: Fingerprints | None = None  # of the training samples

    def without_classifier(self) -> "Model":
        """Return the constructor's part of a FormulaClassifier's model."""
        return replace(
            self,
            classifier=None,
            classifier_parameters={},
            normalization=None,
            threshold=None,
            estimate=None,
            fingerprints=None,
        )

    def required(self) -> list[str]:
        """Return the names of the features that a new sample needs."""
        normalized = self.normalization.columns if self.normalization else []
        return list(dict.fromkeys([*normalized, *self.names.values()]))

    def label(self, name: str) -> str:
        """Return what people should see a feature called."""
        return f"{self.genes[name]} ({name})" if name in self.genes else name

    def classify(self, values: Floats) -> Predictions:
        """Classify samples, given the `values` that `new_samples` finds for them."""
        assert self.classifier is not None
        result = self.classifier(self.features(values))
        if self.threshold is None or result.probabilities is None:
            return result
        is_positive = result.probabilities[:, self.positive] >= self.threshold
        return result._replace(labels=np.where(is_positive, self.positive, 1 - self.positive))

    def formulas(self) -> list[str]:
        return [formula(tree, self.names, self.features.custom) for tree in self.trees]

    def selected(self) -> list[str]:
        """Return the names of the features in the formulas."""
        return [self.names[feature] for feature in features_in(self.trees).tolist()]

"""From a table's columns to a feature set's values."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gpfc.compiled import Floats, Ints
from gpfc.data.scaling import Scaler
from gpfc.gp.interpreter import evaluate
from gpfc.methods.feature_sets import features_in


@dataclass(frozen=True)
class FeatureMap:
    """Scales the columns that some trees read, and evaluates the trees."""

    trees: Sequence[Ints]
    inputs: Ints  # the positions of those columns in the training table
    scaler: Scaler
    medians: Floats  # of each tree in training, to stand in for a non-finite output

    @classmethod
    def fit(cls, trees: Sequence[Ints], scaling: str, X: Floats) -> "FeatureMap":
        inputs = features_in(trees)
        columns = X[:, inputs].T
        scaler = Scaler.fit(scaling, columns)
        outputs = _outputs(trees, inputs, scaler(columns))
        # A subtree can overflow where its root does not. Such values are left out.
        finite = np.isfinite(outputs)
        ranked = np.sort(np.where(finite, outputs, np.nan))
        each, count = np.arange(len(trees)), finite.sum(axis=1)
        medians = ranked[each, (count - 1) // 2] / 2 + ranked[each, count // 2] / 2
        return cls(trees, inputs, scaler, np.nan_to_num(medians))

    def __call__(self, inputs: Floats) -> Floats:
        """The features of samples, given only their columns at `self.inputs`."""
        outputs = _outputs(self.trees, self.inputs, self.scaler(inputs.T)).T
        return np.ascontiguousarray(np.where(np.isfinite(outputs), outputs, self.medians))


def _outputs(trees: Sequence[Ints], inputs: Ints, columns: Floats) -> Floats:
    return evaluate([np.where(t >= 0, np.searchsorted(inputs, t), t) for t in trees], columns)

"""Conditional intervals as a section of a model file."""

from typing import Any

import numpy as np

from gpfc.compiled import Ints
from gpfc.errors import GpfcError
from gpfc.model.schema import ConditionalSection, shaped
from gpfc.preprocessing.conditional_intervals import ConditionalIntervals
from gpfc.preprocessing.regressions import N_RELATED, N_TERMS, NONE, Regressions


def to_section(intervals: ConditionalIntervals, inputs: Ints) -> dict[str, Any]:
    """`inputs` are the positions, in the training table, of the columns that the model reads."""
    regressions = intervals.regressions
    return {
        "related": np.where(
            regressions.related == NONE, NONE, inputs[regressions.related]
        ).tolist(),
        "means": regressions.means.tolist(),
        "covariances": regressions.covariances.reshape(-1, (N_TERMS + 1) ** 2).tolist(),
        "radii": intervals.radii.tolist(),
        "extremes": intervals.extremes.tolist(),
        "moments": intervals.moments.tolist(),
    }


def from_section(
    stored: ConditionalSection, targets: Ints, n_features: int
) -> tuple[ConditionalIntervals, Ints]:
    """Return the intervals of the formulas' columns `targets`, and all the columns to be read."""
    n_targets, size = len(targets), N_TERMS + 1
    related = shaped("conditional.related", stored.related, n_targets, N_RELATED).astype(np.int64)
    radii = shaped("conditional.radii", stored.radii, n_targets)
    if (related >= n_features).any() or (radii < 0).any():
        raise GpfcError("a conditional interval has an unknown column, or a negative width")
    inputs = np.union1d(targets, related[related != NONE])
    moments = shaped("conditional.moments", stored.moments, len(inputs), 2)
    if (moments[:, 1] < 0).any():
        raise GpfcError("conditional.moments has a negative standard deviation")
    covariances = shaped("conditional.covariances", stored.covariances, n_targets, size**2)
    regressions = Regressions(
        np.where(related == NONE, NONE, np.searchsorted(inputs, related)),
        shaped("conditional.means", stored.means, n_targets, size),
        covariances.reshape(-1, size, size),
    )
    extremes = shaped("conditional.extremes", stored.extremes, n_targets, 2)
    positions = np.searchsorted(inputs, targets)
    return ConditionalIntervals(positions, moments, regressions, radii, extremes), inputs

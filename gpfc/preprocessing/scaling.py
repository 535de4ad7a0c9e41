"""Column scalings, learnt from training rows. A missing value stays missing.

Tables here, as in the search, hold one feature per row: `columns[feature, sample]`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gpfc.compiled import Floats
from gpfc.compiled.elementary import log1p
from gpfc.errors import GpfcError
from gpfc.preprocessing.ranges import central_ranges

_LEAST_CLIP_LIMIT = 1.5  # standard deviations
_OUTLIER = 5  # standard deviations
_SPREAD = 1.875  # mean absolute deviations; in a normal distribution, 1.5 standard deviations


def _sorted(columns: Floats) -> Floats:
    """Once it is sorted, a feature's sums do not depend on the order of the samples."""
    return np.sort(np.ascontiguousarray(columns))


def _mean_and_standard_deviation(columns: Floats) -> Floats:
    """Return the mean and sample standard deviation (n - 1) of each feature's known values."""
    values = _sorted(columns)
    known = np.count_nonzero(~np.isnan(values), axis=1)
    low, high = values[:, 0], values[np.arange(len(values)), known - 1]
    # Dividing by a power of two is exact, and keeps the squares of huge values finite.
    unit = np.ldexp(0.5, np.frexp(np.fmax(np.abs(low), np.abs(high)))[1])
    values = values / unit[:, None]
    mean = np.nansum(values, axis=1) / np.maximum(known, 1)
    variance = np.nansum((values - mean[:, None]) ** 2, axis=1) / np.maximum(known - 1, 1)
    return np.column_stack([mean * unit, np.where(high > low, np.sqrt(variance) * unit, 0.0)])


def _z_scores(columns: Floats, learnt: Floats) -> Floats:
    """A feature that was constant in training becomes 0."""
    mean, standard_deviation = learnt[:, :1], learnt[:, 1:2]
    divisor = np.where(standard_deviation > 0, standard_deviation, np.inf)
    with np.errstate(over="ignore"):
        return np.ascontiguousarray((columns - mean) / divisor)


def _ternary(columns: Floats, learnt: Floats) -> Floats:
    z = _z_scores(columns, learnt)
    return np.where(np.isnan(z), np.nan, (z > 0.5) * 1.0 - (z < -0.5))


def _learn_clipping(columns: Floats) -> Floats:
    """Return each feature's mean and standard deviation without outliers, and its z-score's limit.

    Otherwise one 9999 for "unknown" would squeeze the other values into a point. Outliers do count
    if only they vary. The limit grows with the number of samples, since an extreme one then has
    less influence, and a tail may hold a whole class.
    """
    of_all = _mean_and_standard_deviation(columns)
    is_outlier = np.abs(_z_scores(columns, of_all)) > _OUTLIER
    of_others = _mean_and_standard_deviation(np.where(is_outlier, np.nan, columns))
    n_known = np.count_nonzero(~np.isnan(columns), axis=1)
    limits = np.maximum(_LEAST_CLIP_LIMIT, log1p(n_known * 1.0) / 3)
    return np.column_stack([np.where(of_others[:, 1:] > 0, of_others, of_all), limits])


def _clipped(columns: Floats, learnt: Floats) -> Floats:
    return _z_scores(columns, learnt).clip(-learnt[:, 2:], learnt[:, 2:])


def _median_and_spread(columns: Floats) -> Floats:
    """Return each feature's median, and a multiple of its mean absolute deviation from that.

    A feature with two values gets its lower one and their difference, and so becomes 0 and 1.
    """
    medians = (central_ranges(columns, 0.0) / 2).sum(axis=1, keepdims=True)
    half_deviations = np.abs(columns / 2 - medians / 2)  # halves cannot overflow
    half_means = _mean_and_standard_deviation(half_deviations)[:, :1]
    low, high = np.hsplit(central_ranges(columns, 1.0), 2)
    has_two_values = ~((columns > low) & (columns < high)).any(axis=1, keepdims=True)
    half_spreads = np.where(
        has_two_values, high / 2 - low / 2, half_means.clip(max=1e307) * _SPREAD
    )
    return np.hstack([np.where(has_two_values, low, medians), 2 * half_spreads.clip(max=8e307)])


def _log(columns: Floats) -> Floats:
    if (columns <= -1).any():
        raise GpfcError(
            f"scaling='log' needs values above -1, but the data has {np.nanmin(columns):g}. "
            "Use 'standard' or 'rank'."
        )
    return log1p(columns)


def _ranks(columns: Floats, learnt: Floats) -> Floats:
    """Return mid-ranks among the training values, from -1 (below them all) to 1 (above them)."""
    ranks = np.empty(columns.shape)
    for out, values, training in zip(ranks, columns, learnt, strict=True):
        known = training[~np.isnan(training)]
        below = np.searchsorted(known, values, "left")
        above = len(known) - np.searchsorted(known, values, "right")
        out[:] = np.where(np.isnan(values), np.nan, (below - above) / max(len(known), 1))
    return ranks


class Scaling(NamedTuple):
    """A way to scale features, each by numbers that are learnt from that feature alone."""

    learn: Callable[[Floats], Floats]  # from the training columns, a row of numbers per feature
    apply: Callable[[Floats, Floats], Floats]  # from columns and those numbers, the scaled columns
    n_learnt: int | None  # the length of such a row; None if it holds every training value
    expression: str | None  # for an equation: `apply` in terms of {x}, and those numbers in order


_Z_SCORE = "({x} - {0}) / {1}"
SCALINGS = {
    "ternary": Scaling(
        _mean_and_standard_deviation,
        _ternary,
        2,
        f"ifelse({_Z_SCORE} > 0.5, 1, ifelse({_Z_SCORE} < -0.5, -1, 0))",
    ),
    "standard": Scaling(_mean_and_standard_deviation, _z_scores, 2, _Z_SCORE),
    "clipped": Scaling(_learn_clipping, _clipped, 3, f"min(max({_Z_SCORE}, -{{2}}), {{2}})"),
    "robust": Scaling(_median_and_spread, _z_scores, 2, _Z_SCORE),
    "rank": Scaling(_sorted, _ranks, None, None),
    "log": Scaling(
        lambda columns: _mean_and_standard_deviation(_log(columns)),
        lambda columns, learnt: _z_scores(_log(columns), learnt),
        2,
        "(log(1 + {x}) - {0}) / {1}",
    ),
    "none": Scaling(
        lambda columns: np.empty((len(columns), 0)),
        lambda columns, _: np.array(columns, order="C"),
        0,
        "{x}",
    ),
}


@dataclass(frozen=True)
class Scaler:
    """One of the `SCALINGS`, with what it has learnt about each feature."""

    kind: str
    learnt: Floats

    @classmethod
    def fit(cls, kind: str, columns: Floats) -> "Scaler":
        return cls(kind, SCALINGS[kind].learn(columns))

    def __call__(self, columns: Floats) -> Floats:
        return SCALINGS[self.kind].apply(columns, self.learnt)

"""Four figures that sum up a sample across a model's columns, and that show another scale.

Each is near 0 for an ordinary sample. One column seldom shows that a sample is logged or in other
units, since its value may still be in range. All of them together do.

- The *shift* is the mean z-score.
- The *sign* is the share of negative values, less the usual share. Undoing a logarithm lowers it.
- The *level* is the mean of log |value|, less its usual mean. Other units move it.
- The *contrast* is the log of the standard deviation of log |value| across the columns, over its
  usual one. Taking logarithms lowers it.
"""

from typing import NamedTuple

import numpy as np

from gpfc.compiled import Floats
from gpfc.preprocessing.scaling import Scaler

CLIP = 4  # the most that one value counts, in standard deviations or in natural logarithms
# For each summary: the fewest values that it needs, and the most that one adds to their sum.
FEWEST_VALUES = (3, 3, 3, 10)
MOST_FROM_ONE_VALUE = (CLIP, 1, CLIP, CLIP)
# However alike the training samples are, a smaller departure is no change of scale.
_LEAST_BOUNDS = (1.5, 0.15, 1.0, 0.4)
_DEVIATIONS_FROM_MEAN, _DEVIATIONS_PAST_EXTREME = 3.5, 1
_DECIMALS = 6  # of what is stored, since NumPy's logarithm rounds differently on different CPUs


class ColumnMoments(NamedTuple):
    """What the summaries compare with. A column whose deviation is 0 takes no part in them."""

    means: Floats
    deviations: Floats
    negative_shares: Floats
    log_means: Floats  # of the absolute values that are not 0
    log_deviations: Floats

    @classmethod
    def fit(cls, columns: Floats) -> "ColumnMoments":
        """Learn from `columns[feature, sample]`."""
        n_known = np.count_nonzero(~np.isnan(columns), axis=1)
        means, deviations = Scaler.fit("standard", columns).learnt.T
        logs = Scaler.fit("standard", _log_magnitudes(columns)).learnt.T.round(_DECIMALS)
        negative_shares = np.count_nonzero(columns < 0, axis=1) / np.maximum(n_known, 1)
        return cls(means, deviations, negative_shares, *logs)


def _log_magnitudes(values: Floats) -> Floats:
    return np.log(np.where(values == 0, np.nan, np.abs(values)))


@np.errstate(all="ignore")
def summaries(values: Floats, moments: ColumnMoments) -> tuple[Floats, Floats]:
    """Return `figures[sample, summary]`, and how much of each a single value could account for.

    A summary of too few values is 0.
    """
    is_known = ~np.isnan(values) & (moments.deviations > 0)
    has_log = is_known & (values != 0) & (moments.log_deviations > 0)
    n_known, n_logs = is_known.sum(axis=1), has_log.sum(axis=1)

    def mean(terms: Floats, counted: np.ndarray) -> Floats:
        return np.ascontiguousarray(np.where(counted, terms, 0)).sum(axis=1) / counted.sum(axis=1)

    def variance(logs: Floats) -> Floats:
        return mean(logs**2, has_log) - mean(logs, has_log) ** 2

    z_scores = ((values - moments.means) / moments.deviations).clip(-CLIP, CLIP)
    log_ratios = (_log_magnitudes(values) - moments.log_means).clip(-CLIP, CLIP)
    usual_variance = variance(moments.log_means) + mean(moments.log_deviations**2, has_log)
    share_of_usual = variance(moments.log_means + log_ratios) / usual_variance
    figures = [
        mean(z_scores, is_known),
        mean((values < 0) - moments.negative_shares, is_known),
        mean(log_ratios, has_log),
        np.log(share_of_usual.clip(np.exp(-2 * CLIP), 1)) / 2,
    ]
    counts = np.column_stack([n_known, n_known, n_logs, n_logs])
    return (
        np.where(counts >= FEWEST_VALUES, np.column_stack(figures), 0),
        np.divide(MOST_FROM_ONE_VALUE, np.maximum(counts, 1)),
    )


def usual_bounds(values: Floats, moments: ColumnMoments) -> Floats:
    """Return `bounds[summary, end]`, which leave a margin round the training samples' figures."""
    figures = summaries(values, moments)[0].T
    means, deviations = Scaler.fit("standard", figures).learnt.T
    deviations = deviations * (1 + 5 / len(values))  # few samples leave the deviation uncertain
    widths = np.maximum(_DEVIATIONS_FROM_MEAN * deviations, _LEAST_BOUNDS)
    low = np.minimum(means - widths, figures.min(axis=1) - _DEVIATIONS_PAST_EXTREME * deviations)
    high = np.maximum(means + widths, figures.max(axis=1) + _DEVIATIONS_PAST_EXTREME * deviations)
    return np.column_stack([low.clip(max=0), high.clip(min=0)]).round(_DECIMALS)

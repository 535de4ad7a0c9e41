"""Telling from many samples together that they are on another scale than the training data.

A table shows a smaller change than one sample can. But it may hold one class only, or one part of
the population, such as the old, so a column's mean may well differ from that in training.
"""

import numpy as np
from scipy.special import gammaln

from gpfc.compiled import Floats, Ints
from gpfc.model.sample_summaries import CLIP
from gpfc.model.training_ranges import TrainingRanges

_LEAST_TABLE = 3  # samples
_LEAST_SHIFT = 0.75  # standard deviations
_LEAST_STANDARD_ERRORS = 4
_FAR = 5  # standard deviations; a trend over time goes on by less
_NARROW = 1 / 50  # of the training standard deviation
_UNLIKELY = 1e-3
_FEWEST_SIGNS = 2
_LEAST_ONE_CLASS_TABLE = 8  # samples
_MOST_TYPICAL_ERROR = 2.4  # standard errors, as the root mean square over the columns


@np.errstate(all="ignore")
def unlike_columns(
    values: Floats, is_wild: np.ndarray, ranges: TrainingRanges, is_wide: bool
) -> np.ndarray:
    """Mark the columns by which the whole table looks shifted, or on another scale.

    One column is enough if most of its values are wild, or outside the training range and far from
    its middle. Weaker signs count if most columns show one. In a wide table, where a batch or a
    platform moves every column, a shift within the training range is such a sign.
    """
    n_known = np.count_nonzero(~np.isnan(values), axis=0)
    spread = _spreads(values)
    # A column of one value says no more than one cell. Partial dependence makes such columns.
    is_judged = ranges.is_judged & (spread > 0)
    is_certain = is_judged & (2 * is_wild.sum(axis=0) > n_known) & (is_wild.sum(axis=0) > 1)
    is_judged &= n_known >= _LEAST_TABLE
    if not is_judged.any():
        return is_certain

    n_outside = ((values < ranges.extremes[:, 0]) | (values > ranges.extremes[:, 1])).sum(axis=0)
    chance = _chance_of_so_many_outside(n_outside, n_known, ranges.n_samples)
    mostly_outside = (2 * n_outside > n_known) & (chance * is_judged.sum() < _UNLIKELY**2)
    is_certain |= is_judged & mostly_outside & _is_mostly_far(values, n_known, ranges)

    moments = ranges.moments
    is_narrow = spread < _NARROW * moments.deviations
    often_outside = (n_outside > ranges.most_outside * n_known) & (chance < _UNLIKELY)
    # Logarithms have been undone if there are no negative values where there should be some.
    lacks_negative_values = (1 - moments.negative_shares) ** n_known < _UNLIKELY
    lacks_negative_values &= ranges.extremes[:, 0] < -moments.deviations
    signs = is_narrow | often_outside | (lacks_negative_values & (not (values < 0).any()))
    # A table may hold one class only, so it is judged by the group that it is most like.
    signs = is_judged & (signs | (_is_shifted(values, n_known, ranges) & is_wide))
    fewest = signs[signs.sum(axis=1).argmin()]
    are_most = 2 * fewest.sum() > is_judged.sum() and fewest.sum() >= _FEWEST_SIGNS
    return is_certain | (fewest & are_most)


def _spreads(values: Floats) -> Floats:
    """Return each column's greatest value less its least, or NaN if it has none."""
    return np.fmax.reduce(values, initial=np.nan) - np.fmin.reduce(values, initial=np.nan)


def _is_mostly_far(values: Floats, n_known: Ints, ranges: TrainingRanges) -> np.ndarray:
    """Far as a difference or as a ratio: a smaller unit can never move a value by much."""
    moments = ranges.moments
    log_ratios = np.abs(np.log(np.abs(values)) - moments.log_means)
    is_far = (values != 0) & (log_ratios > _FAR * moments.log_deviations)
    is_far &= moments.log_deviations > 0
    is_far |= np.abs(values - moments.means) > _FAR * moments.deviations
    return 2 * is_far.sum(axis=0) > n_known


def _is_shifted(values: Floats, n_known: Ints, ranges: TrainingRanges) -> np.ndarray:
    least = np.maximum(_LEAST_SHIFT, _LEAST_STANDARD_ERRORS / np.sqrt(n_known))
    return _shifts(values, ranges) > least


def _shifts(values: Floats, ranges: TrainingRanges) -> Floats:
    """Return `shifts[group, column]`: how far the table's mean z-scores are from each group's.

    The groups are all training samples and each class. A class also counts at half its distance,
    since the columns were chosen for differences between the classes that are partly chance.
    """
    moments = ranges.moments
    z_scores, classes = (
        ((x - moments.means) / moments.deviations).clip(-CLIP, CLIP)
        for x in (values, ranges.class_means)
    )
    means = np.nansum(z_scores, axis=0) / np.count_nonzero(~np.isnan(values), axis=0)
    return np.abs(means - np.vstack([np.zeros(len(means)), classes / 2, classes]))


@np.errstate(all="ignore")
def unlike_any_one_class(values: Floats, ranges: TrainingRanges) -> np.ndarray:
    """Mark the shifted columns of a wide table whose samples would all get the same class.

    That is what a batch effect does, even a small one. It is right only if the table looks like
    a class of the training data, as far as sampling allows.
    """
    n_known = np.count_nonzero(~np.isnan(values), axis=0)
    is_judged = ranges.is_judged & (n_known >= _LEAST_ONE_CLASS_TABLE)
    is_judged &= _spreads(values) > 0
    if is_judged.sum() < _FEWEST_SIGNS:
        return np.zeros_like(is_judged)
    errors = _shifts(values, ranges) / np.sqrt(1 / n_known + 2 / ranges.n_samples)
    nearest = min(np.where(is_judged, errors, 0), key=lambda group: group @ group)
    # The mean over a few columns varies more by chance.
    most = _MOST_TYPICAL_ERROR + _LEAST_STANDARD_ERRORS / is_judged.sum()
    return (nearest > most) & (nearest @ nearest > most**2 * is_judged.sum())


def _chance_of_so_many_outside(k: Ints, n_new: Ints, n_training: int) -> Floats:
    """Return about the chance that k new values lie outside the range of like training values.

    All orders of the values are then equally likely. The k can be shared out between the two ends
    in k + 1 ways, and each way needs k given places in the order to hold new values.
    """
    n_all = n_new + n_training
    of_new, of_all = (gammaln(n + 1) - gammaln(n - k + 1) for n in (n_new, n_all))
    return (k + 1) * np.exp(of_new - of_all)

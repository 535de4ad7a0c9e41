"""Bringing a model file of an older format up to date as it is read.

A field that an older file lacks takes its default in `ModelFile`. Only the training ranges need
more: format 1 has none, and format 2 has fewer figures.
"""

from dataclasses import replace
from typing import Annotated

import numpy as np
from pydantic import Field
from scipy.special import ndtr, ndtri

from gpfc.model.feature_map import FeatureMap
from gpfc.model.sample_summaries import ColumnMoments
from gpfc.model.schema import Count, Matrix, ModelFile, RangesSection, Section, shaped
from gpfc.model.training_ranges import TrainingRanges
from gpfc.validation import Share, checked

_ESTIMATED_SAMPLES = 100
_ESTIMATED_MARGIN = 4  # times a range that is only estimated
# No training sample's summaries are known, so only a gross change of scale counts.
_WIDE_BOUNDS = np.array([[-3.0, 3.0], [-1.0, 1.0], [-2.5, 2.5], [-1.5, 1.5]])


class _RangesOfFormat2(Section):
    n_samples: Count
    most_missing: Share
    means: Annotated[Matrix, Field(min_length=1)]  # first of all samples, and then of each class
    standard_deviations: list[float]
    extremes: Matrix
    limits: Matrix


def training_ranges(
    stored: ModelFile, features: FeatureMap, is_indicator: np.ndarray
) -> TrainingRanges:
    """Return the ranges in a file of any version."""
    n_inputs = len(is_indicator)
    if stored.ranges is not None and stored.format_version > 2:
        section = checked(RangesSection, stored.ranges, "ranges.")
        return TrainingRanges.from_section(section, n_inputs)
    if stored.ranges is None:
        ranges = _estimated_from(features, stored.parameters.get("feature_coverage"), is_indicator)
    else:
        ranges = _of_format_2(checked(_RangesOfFormat2, stored.ranges, "ranges."), is_indicator)
    return _with_guessed_logarithms(ranges, ranges.is_wide(stored.n_features_in))


def _of_format_2(old: _RangesOfFormat2, is_indicator: np.ndarray) -> TrainingRanges:
    n_inputs = len(is_indicator)
    means = shaped("ranges.means", old.means, len(old.means), n_inputs)
    deviations = shaped("ranges.standard_deviations", old.standard_deviations, n_inputs)
    extremes = shaped("ranges.extremes", old.extremes, n_inputs, 2)
    with np.errstate(all="ignore"):
        negative_shares = np.where(extremes[:, 0] < -deviations, ndtr(-means[0] / deviations), 0)
    deviations, unknown = np.where(is_indicator, 0, deviations), np.zeros(n_inputs)
    return TrainingRanges(
        old.n_samples,
        old.most_missing,
        ColumnMoments(means[0], deviations, negative_shares, unknown, unknown),
        means[1:],
        extremes,
        shaped("ranges.limits", old.limits, n_inputs, 2),
        _WIDE_BOUNDS,
    )


@np.errstate(all="ignore")
def _with_guessed_logarithms(ranges: TrainingRanges, is_wide: bool) -> TrainingRanges:
    """Take a wide table's positive columns to be log-normal, as intensities roughly are."""
    means, deviations = ranges.moments.means, ranges.moments.deviations
    variances = np.log1p((deviations / means) ** 2)
    is_usable = is_wide & (means > deviations) & (ranges.extremes[:, 0] != 0)
    logs = np.where(is_usable, [np.log(means) - variances / 2, np.sqrt(variances)], 0)
    moments = ranges.moments._replace(log_means=logs[0], log_deviations=logs[1])
    return replace(ranges, moments=moments)


def _estimated_from(
    features: FeatureMap, coverage: object, is_indicator: np.ndarray
) -> TrainingRanges:
    """Make up training values that agree with a model's scaling and its intervals."""
    kind, learnt = features.scaler.kind, features.scaler.learnt
    shares = (np.arange(_ESTIMATED_SAMPLES) + 0.5) / _ESTIMATED_SAMPLES
    if kind == "rank":  # these are the training values themselves
        columns = learnt if learnt.size else np.zeros((len(learnt), 1))
    elif kind == "none":
        ends = np.zeros((len(learnt), 2)) if features.intervals is None else features.intervals
        covered = min(max(coverage, 0.01), 0.99) if isinstance(coverage, float) else 0.99
        places = (1 + ndtri(shares) / ndtri((1 + covered) / 2)) / 2  # 0 and 1 are the two ends
        columns = ends[:, :1] * (1 - places) + ends[:, 1:] * places
    else:
        with np.errstate(over="ignore"):
            columns = learnt[:, :1] + learnt[:, 1:2] * ndtri(shares)
            columns = np.expm1(columns) if kind == "log" else columns
    labels, margin = np.zeros(columns.shape[1], int), 1 if kind == "rank" else _ESTIMATED_MARGIN
    ranges = TrainingRanges.fit(columns, labels, is_indicator, margin)
    moments = ranges.moments._replace(negative_shares=np.zeros(len(columns)))
    return replace(ranges, moments=moments, bounds=_WIDE_BOUNDS, are_estimated=True)

"""From the JSON document in a model file of any format to one of today's format."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from pydantic import Field
from scipy.special import ndtr, ndtri

from gpfc.compiled import Floats
from gpfc.io.categories import are_indicators
from gpfc.model.sample_summaries import ColumnMoments
from gpfc.model.schema import Count, Matrix, Section, shaped, stored_parameter, stored_scaler
from gpfc.model.training_ranges import TrainingRanges
from gpfc.validation import Share, checked

# The fields that formats 2 and 3 added, each with what its absence means.
_ADDED_FIELDS: dict[str, Any] = {
    "is_built_in": True,
    "conditional": None,
    "ranges": None,
    "categories": {},
    "partly_known_categories": {},
    "own_classifier": None,
    "classifier_parameters": {},
    "normalization": None,
    "genes": {},
    "positive": 1,
    "threshold": None,
    "estimate": None,
    "fingerprints": None,
    "pareto_front": [],
}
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


class _OldFile(Section):
    """The fields that the upgrade reads. The others are checked after it."""

    parameters: dict[str, Any]
    n_features_in: Count
    names: list[str]
    scaling: list[list[float | None]]
    intervals: Matrix | None
    categories: dict[str, list[str]]
    ranges: _RangesOfFormat2 | None  # format 1 has none, even once it is saved again as format 2


def upgraded(document: dict[str, Any]) -> dict[str, Any]:
    """Return a document as format 3 has it, or raise a `GpfcError` if it is damaged."""
    if document["format_version"] >= 3:
        return document
    document = _ADDED_FIELDS | {"n_columns_in": document.get("n_features_in")} | document
    old = checked(_OldFile, document)
    is_indicator = are_indicators(old.names, old.categories)
    if old.ranges is None:
        ranges = _estimated_ranges(old, is_indicator)
        document["partly_known_categories"] = _categories_named_in(old.names)
    else:
        ranges = _ranges_of_format_2(old.ranges, is_indicator)
    ranges = _with_guessed_logarithms(ranges, ranges.is_wide(old.n_features_in))
    return document | {"format_version": 3, "ranges": ranges.to_section()}


def _categories_named_in(names: Sequence[str]) -> dict[str, list[str]]:
    """Format 1 shows a category only by the name of its indicator, `column=category`."""
    categories: dict[str, list[str]] = {}
    for name in names:
        column, _, category = name.partition("=")
        if column and category:
            categories.setdefault(column, []).append(category)
    return categories


def _ranges_of_format_2(old: _RangesOfFormat2, is_indicator: np.ndarray) -> TrainingRanges:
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


def _estimated_ranges(old: _OldFile, is_indicator: np.ndarray) -> TrainingRanges:
    columns = _likely_training_values(old)
    margin = 1 if old.parameters["scaling"] == "rank" else _ESTIMATED_MARGIN
    ranges = TrainingRanges.fit(columns, np.zeros(columns.shape[1], int), is_indicator, margin)
    moments = ranges.moments._replace(negative_shares=np.zeros(len(columns)))
    return replace(ranges, moments=moments, bounds=_WIDE_BOUNDS, most_outside=1.0)


def _likely_training_values(old: _OldFile) -> Floats:
    """Make up `columns[feature, sample]` that agree with a model's scaling and its intervals."""
    kind, n_inputs = stored_parameter(old.parameters, "scaling"), len(old.names)
    learnt = stored_scaler(kind, old.scaling, n_inputs).learnt
    if kind == "rank":  # these are the training values themselves
        return learnt if learnt.size else np.zeros((n_inputs, 1))
    z_scores = ndtri((np.arange(_ESTIMATED_SAMPLES) + 0.5) / _ESTIMATED_SAMPLES)
    if kind == "none":
        ends = shaped("intervals", old.intervals or [[0, 0]] * n_inputs, n_inputs, 2)
        coverage = old.parameters.get("feature_coverage")
        covered = min(max(coverage, 0.01), 0.99) if isinstance(coverage, float) else 0.99
        positions = (1 + z_scores / ndtri((1 + covered) / 2)) / 2  # 0 and 1 are the two ends
        return ends[:, :1] * (1 - positions) + ends[:, 1:] * positions
    with np.errstate(over="ignore"):
        columns = learnt[:, :1] + learnt[:, 1:2] * z_scores
        return np.expm1(columns) if kind == "log" else columns

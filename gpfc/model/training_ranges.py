"""What a model remembers of its training values, in their own units, to recognise unlike data."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gpfc.compiled import Floats, Ints
from gpfc.model.sample_summaries import FEWEST_VALUES, ColumnMoments, usual_bounds
from gpfc.model.schema import RangesSection, shaped
from gpfc.preprocessing.ranges import central_ranges
from gpfc.preprocessing.scaling import Scaler

LARGEST = 1e150  # values are cut off here, so that the limits stay finite
SMALLEST_CLASS = 5  # the means and extremes of a smaller class would give its samples away
# In a normal sample of 100, the extreme lies about this many times as far out as the quartile.
_USUAL_TAIL = 3.7
_LONGEST_TAIL = 100  # times the usual one
_FEW_RECORDS = 0.05


@dataclass(frozen=True)
class TrainingRanges:
    """The arrays have a row or an item for each column that the model reads, unless they say."""

    n_samples: int
    most_missing: float  # the largest share of those columns that a training sample lacked
    moments: ColumnMoments
    class_means: Floats  # [class that is not too small, column]
    extremes: Floats  # the least and the greatest value
    limits: Floats  # a value outside these two is wild
    bounds: Floats  # [summary of a sample, end]
    most_outside: float = 0.1  # the share of a new column that may well lie beyond the extremes

    @property
    def is_judged(self) -> np.ndarray:
        """Mark the columns that have a scale: those that varied, and stand for no category."""
        return self.moments.deviations > 0

    def is_wide(self, n_features: int) -> bool:
        """Whether a training table of so many features was like one of genes."""
        return 2 * n_features >= self.n_samples

    @classmethod
    def fit(
        cls, columns: Floats, labels: Ints, is_indicator: np.ndarray, least_margin: float = 1
    ) -> "TrainingRanges":
        """Learn from `columns[feature, sample]`."""
        columns, sizes = columns.clip(-LARGEST, LARGEST), np.bincount(labels)
        moments, extremes = ColumnMoments.fit(columns), central_ranges(columns, 1.0)
        class_means = np.array(
            [
                Scaler.fit("standard", columns[:, labels == label]).learnt[:, 0]
                for label in np.flatnonzero(sizes >= SMALLEST_CLASS)
            ]
        ).reshape((sizes >= SMALLEST_CLASS).sum(), len(columns))
        if (is_rare := sizes[labels] < SMALLEST_CLASS).any():
            extremes = _blurred_extremes(columns, is_rare, extremes, moments.deviations)
            # Exact means of the other classes would give that class's by subtraction.
            steps = _power_of_two(moments.deviations) / 8
            class_means = np.round(class_means / steps) * steps
        moments = moments._replace(deviations=np.where(is_indicator, 0, moments.deviations))
        return cls(
            n_samples=columns.shape[1],
            most_missing=float(np.isnan(columns).sum(axis=0).max() / max(len(columns), 1)),
            moments=moments,
            class_means=class_means,
            extremes=np.where(is_indicator[:, None], [0.0, 1.0], extremes),
            limits=_limits(columns, extremes, least_margin),
            bounds=usual_bounds(columns.T, moments),
        )

    def are_of(self, columns: Floats, labels: Ints) -> bool:
        """Whether these are the training samples, to judge by their number and class means."""
        other = TrainingRanges.fit(columns, labels, ~self.is_judged)
        if (self.n_samples, self.class_means.shape) != (other.n_samples, other.class_means.shape):
            return False
        rounding = 1e-9 * np.abs(self.extremes).max(axis=1)
        return bool((np.abs(self.class_means - other.class_means) <= rounding).all())

    def to_section(self) -> dict[str, Any]:
        fields = vars(self) | self.moments._asdict()
        return {name: np.asarray(fields[name]).tolist() for name in RangesSection.model_fields}

    @classmethod
    def from_section(cls, stored: RangesSection, n_inputs: int) -> "TrainingRanges":
        def array(name: str, *shape: int) -> Floats:
            return shaped(f"ranges.{name}", getattr(stored, name), *shape)

        return cls(
            stored.n_samples,
            stored.most_missing,
            ColumnMoments(*(array(name, n_inputs) for name in ColumnMoments._fields)),
            array("class_means", len(stored.class_means), n_inputs),
            array("extremes", n_inputs, 2),
            array("limits", n_inputs, 2),
            array("bounds", len(FEWEST_VALUES), 2),
            stored.most_outside,
        )


def _power_of_two(values: Floats) -> Floats:
    """Return the least one that is above each value."""
    return np.ldexp(1.0, np.frexp(values)[1])


def _blurred_extremes(
    columns: Floats, is_rare: np.ndarray, extremes: Floats, deviations: Floats
) -> Floats:
    """Move outwards, by up to a standard deviation, each extreme that only rare classes reach."""
    is_shared = np.column_stack(
        [(columns[:, ~is_rare] == end[:, None]).any(axis=1) for end in extremes.T]
    )
    steps, outwards = _power_of_two(deviations)[:, None] / 2, np.array([-1, 1])
    blurred = outwards * (np.floor(outwards * extremes / steps + 1 / 3) + 2 / 3) * steps
    return np.where(is_shared, extremes, blurred)


def _limits(columns: Floats, extremes: Floats, least_margin: float) -> Floats:
    """Return the values beyond which hardly any ordinary sample lies, in any of the columns."""
    # An ordinary new sample sets about this many records at each end, over all the columns.
    n_records = len(columns) / columns.shape[1]
    tails = 1 + (_tail_weights(columns, extremes) - 1) * min(1, 10 * n_records)
    margins = np.maximum((1 + 2 * n_records) * tails, least_margin) * np.diff(extremes)
    limits, (low, high) = extremes + margins * [-1, 1], extremes.T
    if n_records <= _FEW_RECORDS and least_margin == 1:
        # A quantity that was never negative cannot fall by more than a like factor.
        positive = (low >= 0) & (high > 0)
        floors = low[positive] * np.minimum(low[positive] / high[positive], 1 / 4)
        limits[positive, 0] = np.maximum(limits[positive, 0], floors)
    return limits


def _tail_weights(columns: Floats, extremes: Floats) -> Floats:
    """Return how much longer than a normal distribution's each feature's two tails are.

    In a long tail, such as that of counts, an ordinary sample can lie far beyond all before it.
    """
    medians = central_ranges(columns, 0.0).mean(axis=1, keepdims=True)
    tails, bodies = np.abs(extremes - medians), np.abs(central_ranges(columns, 0.5) - medians)
    with np.errstate(all="ignore"):
        return np.nan_to_num(tails / bodies / _USUAL_TAIL).clip(1, _LONGEST_TAIL)

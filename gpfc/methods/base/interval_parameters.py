"""The parameters of the methods that accept missing values."""

from typing import Annotated, Literal

from gpfc.methods.base.declared import DeclaredEstimator
from gpfc.preprocessing.conditional_intervals import FEATURE_INTERVALS
from gpfc.validation import Share, one_of

FeatureIntervals = Annotated[str, one_of(FEATURE_INTERVALS)]


class IntervalParameters(DeclaredEstimator):
    """What a missing value stands for. The docstring of `IGPMFC` describes each of these."""

    feature_intervals: FeatureIntervals = "marginal"
    feature_coverage: Share = 0.99
    divisor_spanning_zero: Literal["auto", "keep", "reject"] = "auto"

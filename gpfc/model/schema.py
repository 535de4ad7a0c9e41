"""What a model file holds. Older formats lack the fields that have a default."""

from typing import Annotated, Any

import numpy as np
from pydantic import ConfigDict, Field

from gpfc.classifiers import MODEL_CLASSIFIERS
from gpfc.compiled import Floats
from gpfc.errors import GpfcError
from gpfc.model.estimate import Estimate
from gpfc.preprocessing import NORMALIZATIONS
from gpfc.validation import NonEmptyList, Schema, Share, between, one_of

FORMAT = "gpfc-model"
FORMAT_VERSION = 3

Count = Annotated[int, between(1, 2**31 - 1)]
Matrix = list[list[float]]
Labels = Annotated[
    list[str] | list[int] | list[bool] | list[float],
    Field(description="a list of labels of one kind"),
]


class Section(Schema):
    model_config = ConfigDict(extra="ignore")


class ClassifierSection(Section):
    """Logistic regression stores its coefficients, and any other classifier its training rows."""

    name: Annotated[str, one_of(MODEL_CLASSIFIERS)]
    classes: Labels
    scaling: Matrix | None = None
    weights: Matrix | None = None
    intercepts: list[float] | None = None
    features: Matrix | None = None
    labels: list[int] | None = None


class NormalizationSection(Section):
    method: Annotated[str, one_of(NORMALIZATIONS)]
    columns: NonEmptyList[str]


class RangesSection(Section):
    """See `TrainingRanges`."""

    n_samples: Count
    most_missing: Share
    means: list[float]
    deviations: list[float]
    negative_shares: list[float]
    log_means: list[float]
    log_deviations: list[float]
    class_means: Matrix
    extremes: Matrix
    limits: Matrix
    bounds: Matrix
    are_estimated: bool


class ConditionalSection(Section):
    """See `ConditionalIntervals` and `Regressions`. A covariance matrix is flattened.

    `moments` has an item per column that the model reads, and the others per column of its trees.
    """

    related: list[list[Annotated[int, between(-1, 2**31 - 1)]]]  # positions in the training table
    means: Matrix
    covariances: Matrix
    radii: list[float]
    extremes: Matrix
    moments: Matrix


class FingerprintsSection(Section):
    """See `Fingerprints`. Those of the rows are sorted, joined, and written in Base64."""

    columns: list[str]
    n_bytes: Annotated[int, between(1, 16)]
    rows: str
    table: str | None


class FrontSection(Section):
    """See `FrontRow`."""

    search: Annotated[int, between(0, 2**31 - 1)]
    fitness: float
    nodes: Count
    features: Annotated[int, between(0, 2**31 - 1)]
    formulas: list[str]


class ModelFile(Section):
    """See `Model`. The lists from `names` to `intervals` have an item per column that it reads."""

    format_version: Count
    method: str
    is_built_in: bool = True
    parameters: dict[str, Any]
    trees: NonEmptyList[str]
    n_features_in: Count
    n_columns_in: Count | None = None
    named: bool
    names: list[str]
    scaling: list[list[float | None]]
    intervals: Matrix | None = None
    conditional: ConditionalSection | None = None
    ranges: dict[str, Any] | None = None  # a `RangesSection`, once it is upgraded
    categories: dict[str, list[str]] = Field(default_factory=dict)
    medians: list[float]
    own_classifier: ClassifierSection | None = None
    classifier: ClassifierSection | None
    classifier_parameters: dict[str, Any] = Field(default_factory=dict)
    normalization: NormalizationSection | None = None
    genes: dict[str, str] = Field(default_factory=dict)
    positive: Annotated[int, between(0, 1)] = 1
    threshold: Share | None = None
    estimate: Estimate | None = None
    fingerprints: FingerprintsSection | None = None
    fitness: float
    evaluations: Annotated[int, Field(ge=0)]
    history: Matrix
    pareto_front: Annotated[
        list[FrontSection], Field(description="a list of the front's individuals")
    ] = Field(default_factory=list)


def shaped(name: str, numbers: Any, *shape: int, missing_allowed: bool = False) -> Floats:
    """Return a field's nested lists as an array, if they have the shape that the others imply."""
    widths = {len(row) for row in numbers or []} if len(shape) == 2 else set()
    if numbers is None or len(numbers) != shape[0] or widths - {shape[-1]}:
        raise GpfcError(f"{name} must have {' by '.join(map(str, shape))} numbers.")
    array = np.array(numbers, dtype=np.float64).reshape(shape)
    if not missing_allowed and np.isnan(array).any():
        raise GpfcError(f"{name} lacks a number.")
    return array

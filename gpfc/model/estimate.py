"""How well a model classifies samples that it was not trained on, as a model file stores it."""

from gpfc.validation import Schema


class Statistic(Schema):
    """A value with its 95% confidence interval."""

    value: float
    low: float
    high: float


class CalibrationBin(Schema):
    """Samples with similar probabilities: the mean probability, and the share that came true."""

    predicted: float
    observed: float
    n_samples: float


class Performance(Schema):
    """One classifier's statistics. None marks one that the samples leave undefined."""

    auc: Statistic | None
    accuracy: Statistic
    balanced_accuracy: Statistic | None
    sensitivity: list[Statistic | None]  # of each class against the rest
    specificity: list[Statistic | None]
    brier_score: Statistic | None
    calibration_error: float | None
    calibration: list[CalibrationBin]
    confusion_matrix: list[list[float]]  # [actual class, predicted class]; the mean over repeats


class PanelSize(Schema):
    """The performance under a budget of `max_features`, beside the elastic net's."""

    max_features: int
    model: Performance
    elastic_net: Performance


class Estimate(Schema):
    """The result of a cross-validation, or with no `n_folds` of a test on another cohort."""

    classes: list[str]
    positive_class: str | None  # of two, the one that sensitivity and specificity refer to
    n_samples: int
    n_unclassified: int = 0  # further samples of a cohort, to which the model gave no class
    n_groups: int | None
    n_folds: int | None = None
    n_repeats: int = 1
    model: Performance
    baselines: dict[str, Performance]
    n_permutations: int = 0
    p_value: float | None = None
    selection_frequency: dict[str, float] | None = None  # of the model's features, over the folds
    panel_sizes: list[PanelSize] | None = None

"""The metrics that a report can compare methods by."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from gpfc.errors import unknown


class Metric(NamedTuple):
    name: str  # as in --metric, and in the columns of tables
    words: str  # as in the middle of a sentence
    in_percent: bool = True
    sign: int = 1  # -1 if lower is better
    limits: tuple[float, float] = (0, 100)
    needs: str = ""  # why a run may have no value
    # For a metric that is not stored: its value on each test fold, given `counts` as below.
    from_counts: Callable[[pd.DataFrame], pd.Series] | None = None

    @property
    def label(self) -> str:
        """The name of the metric on an axis, or at the start of a title."""
        return f"Test {self.words}" + " (%)" * self.in_percent

    def pattern(self, detailed: bool = False) -> str:
        """Return the format of a value. A main table has one decimal less than the others."""
        return f".{1 + detailed}f" if self.in_percent else ".3f"


def _by_class(counts: pd.DataFrame) -> pd.DataFrame:
    """Return how many samples of each fold are of each class, are put in it, and both.

    `counts` holds confusion matrices, in the columns `fold`, `actual`, `predicted` and `count`.
    """

    def total(rows: pd.DataFrame, column: str) -> pd.Series:
        return rows.groupby(["fold", column])["count"].sum().rename_axis(["fold", "class"])

    totals = {
        "actual": total(counts, "actual"),
        "predicted": total(counts, "predicted"),
        "right": total(counts[counts.actual == counts.predicted], "actual"),
    }
    return pd.DataFrame(totals).fillna(0).astype(float)


def macro_f1(counts: pd.DataFrame) -> pd.Series:
    """Return each fold's mean F1 over the classes that it holds or that are predicted in it."""
    classes = _by_class(counts)
    return (2 * classes.right / (classes.actual + classes.predicted)).groupby("fold").mean()


def matthews_correlation(counts: pd.DataFrame) -> pd.Series:
    """Return each fold's MCC, in Gorodkin's form for several classes. Where undefined, it is 0."""
    classes = _by_class(counts)
    n, right = (column.groupby("fold").sum() for column in (classes.actual, classes.right))

    def products(first: str, second: str) -> pd.Series:
        return (classes[first] * classes[second]).groupby("fold").sum()

    variances = (n**2 - products("actual", "actual")) * (n**2 - products("predicted", "predicted"))
    return ((right * n - products("actual", "predicted")) / np.sqrt(variances)).fillna(0)


METRICS = {
    metric.name: metric
    for metric in (
        Metric("accuracy", "accuracy"),
        Metric("balanced_accuracy", "balanced accuracy"),
        Metric("auc", "AUC", needs="It needs two classes in a test fold."),
        Metric("f1", "macro F1", from_counts=macro_f1),
        Metric("mcc", "MCC", in_percent=False, limits=(-1, 1), from_counts=matthews_correlation),
        Metric(
            "log_loss",
            "log loss",
            in_percent=False,
            sign=-1,
            limits=(0, np.inf),
            needs="It needs probabilities, which svm does not give and the oldest folders lack.",
        ),
    )
}


def metric_named(name: str) -> Metric:
    key = str(name).lower().replace("-", "_").replace(" ", "_")
    if key not in METRICS:
        raise unknown("metric", name, METRICS)
    return METRICS[key]

"""Confusion matrices, summed over a setup's runs."""

from collections.abc import Iterator

import pandas as pd

from gpfc.report.parts import ReportTable
from gpfc.report.sweep.accuracy import by_classifier
from gpfc.report.sweep.study import Study

_MOST_LISTED = 4


def shares(study: Study) -> pd.DataFrame:
    """Return the counts, each also as a percentage of its actual class."""
    rows = ["setup", "classifier", "actual"]
    counts = study.confusion[[*rows, "predicted", "count"]].sort_values([*rows, "predicted"])
    return counts.assign(
        share=100 * counts["count"] / counts.groupby(rows)["count"].transform("sum")
    )


def confusion(study: Study, counts: pd.DataFrame) -> Iterator[ReportTable]:
    frame, labels = study.with_names(counts), ["dataset", "method", "actual"]
    rows = [*labels, "classifier"]
    top = (
        frame.sort_values("share", ascending=False, kind="stable").groupby(rows).head(_MOST_LISTED)
    )
    top = top.assign(text=[f"{row.predicted}: {row.share:.1f}" for row in top.itertuples()])
    texts = frame[rows].drop_duplicates().merge(top.groupby(rows).text.agg(", ".join).reset_index())
    yield ReportTable(
        "confusion",
        "Confusion",
        "What the test samples of each class were most often taken for, in percent, on the "
        "constructed features (or on all, if a method makes none). The CSV has every count.",
        frame,
        by_classifier(texts, labels),
        3,
    )

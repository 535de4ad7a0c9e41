"""What each method pays for its score, in original features and in time."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from gpfc.report.parts import ReportTable, plain_table
from gpfc.report.sweep.comparisons import CompleteBlock
from gpfc.report.sweep.repetitions import REPETITION
from gpfc.report.sweep.study import Study

_LEAST = {"features_used": 1, "seconds": 1e-4}  # a geometric mean needs values above zero


def costs(study: Study, block: CompleteBlock) -> Iterator[ReportTable]:
    """Data sets differ a thousandfold in both costs, so their means are geometric."""
    run = ["setup", *REPETITION]
    seconds = study.runs.groupby(run).fit_seconds.mean().rename("seconds")
    repetitions = block.repetitions.join(seconds, on=run)
    block = block._replace(repetitions=repetitions.rename(columns={"n_inputs": "features_used"}))
    scores, metric = block.means("score"), study.metric
    columns = {
        "data_sets": len(scores),
        metric.name: scores.mean(),
        **{
            name: np.exp(np.log(block.means(name).clip(lower=least)).mean(skipna=False))
            for name, least in _LEAST.items()
        },
    }
    if scores.shape[1] > 1:
        frame = pd.DataFrame(columns).loc[[arm for arm in study.arms if arm in scores]]
        yield plain_table(
            "costs",
            f"Features and time, beside the {metric.words}",
            "The original features that a method reads, and the wall-clock seconds of its fit "
            "without the classifier's, as geometric means over the data sets that every method "
            "here has.",
            frame.rename_axis("method").reset_index(),
            1,
            features_used=",.1f",
            seconds=",.3f",
            **{metric.name: metric.pattern(detailed=True)},
        )

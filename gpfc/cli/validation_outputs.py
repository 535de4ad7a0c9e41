"""The page and the files that gpfc fit and gpfc evaluate can write about a model's performance."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gpfc.cli.outputs import HELD_OUT_PREDICTIONS, MODEL_REPORT, STATISTICS

if TYPE_CHECKING:
    import pandas as pd
    from rich.console import Console

    from gpfc.classifiers.base import Predictions
    from gpfc.evaluation.dataset import Dataset
    from gpfc.evaluation.estimate import Validation
    from gpfc.model.model import Model

VALIDATION_OUTPUTS = {
    "report": MODEL_REPORT,
    "json": STATISTICS,
    "predictions": HELD_OUT_PREDICTIONS,
}


def add_validation_outputs(group: Any) -> None:
    for name, about in (
        ("--report", "write a self-contained web page, such as model.html"),
        ("--json", "write the statistics as JSON"),
        ("--predictions", "write each sample's held-out probabilities, as for gpfc predict"),
    ):
        group.add_argument(name, type=Path, metavar="FILE", help=about)


def present(
    options: argparse.Namespace,
    out: "Console",
    model: "Model",
    data: "Dataset",
    validation: "Validation",
    cautions: Sequence[str],
    by_sample: "pd.DataFrame | None" = None,
) -> None:
    """Print the statistics, and write each output that was asked for.

    `by_sample` is the table for --predictions, if that has more rows than were scored.
    """
    import pandas as pd

    from gpfc.files import replacing
    from gpfc.io.writing import write_table
    from gpfc.model.new_samples import new_samples
    from gpfc.report.model.contents import ModelReport
    from gpfc.report.model.terminal import print_estimate

    estimate, predictions = validation
    panel = pd.DataFrame(new_samples(model, data.X).values, columns=list(model.names.values()))
    report = ModelReport(
        options.data.name, model, estimate, panel, data.labels, predictions, [*cautions]
    )
    print_estimate(out, report)
    if options.json:
        with replacing(options.json) as stream:
            stream.write(estimate.model_dump_json(indent=2).encode())
    if options.predictions:
        if by_sample is None:
            by_sample = prediction_table(data, predictions).assign(warning="")
        write_table(by_sample, options.predictions)
    if options.report:
        from gpfc.report.model.page import write_page

        write_page(report, options.report)
    for path in filter(None, [options.json, options.predictions, options.report]):
        out.print(f"Wrote {path}.")


def prediction_table(data: "Dataset", repeats: Sequence["Predictions"]) -> "pd.DataFrame":
    import numpy as np
    import pandas as pd

    from gpfc.cli.predict import probability_columns, sample_table

    classes, tables = np.array(data.classes, dtype=object), []
    for repeat, own in enumerate(repeats, 1):
        columns: list[tuple[str, Any]] = [("repeat", repeat)] * (len(repeats) > 1)
        columns += [("actual", classes[data.labels]), ("predicted", classes[own.labels])]
        columns += probability_columns("probability", classes, own.probabilities)
        tables.append(sample_table(data.X.index, columns))
    return pd.concat(tables, ignore_index=True)

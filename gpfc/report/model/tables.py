"""The tables of a model's report."""

import numpy as np
import pandas as pd

from gpfc.model.estimate import Estimate, Performance, Statistic
from gpfc.report.model import sentences
from gpfc.report.model.contents import ModelReport
from gpfc.report.parts import ReportTable, text_table

THIS_MODEL = "This model"
UNDEFINED = "undefined"


def percent(statistic: Statistic | None) -> str:
    if statistic is None:
        return UNDEFINED
    return f"{100 * statistic.value:.1f} ({100 * statistic.low:.0f} to {100 * statistic.high:.0f})"


def fraction(statistic: Statistic | None) -> str:
    if statistic is None:
        return UNDEFINED
    return f"{statistic.value:.3f} ({statistic.low:.2f} to {statistic.high:.2f})"


def _labelled(title: str, note: str, label: str, cells: pd.DataFrame) -> ReportTable:
    """Return a table whose first column, headed `label`, is the index of `cells`."""
    return text_table(title, note, cells.reset_index(names=label))


def _statistics(performance: Performance, estimate: Estimate) -> dict[str, str]:
    rows = {
        "Accuracy %": percent(performance.accuracy),
        "Balanced accuracy %": percent(performance.balanced_accuracy),
        "AUC": fraction(performance.auc),
    }
    if estimate.positive_class is not None:
        positive = estimate.classes.index(estimate.positive_class)
        found, other = estimate.positive_class, estimate.classes[1 - positive]
        rows[f"Sensitivity % ({found})"] = percent(performance.sensitivity[positive])
        rows[f"Specificity % ({other})"] = percent(performance.specificity[positive])
    error = performance.calibration_error
    rows["Brier score"] = fraction(performance.brier_score)
    rows["Calibration error"] = UNDEFINED if error is None else f"{error:.3f}"
    return rows


def statistics(estimate: Estimate) -> ReportTable:
    """A row for each statistic, with its 95% interval, and a column for each classifier."""
    compared = {THIS_MODEL: estimate.model, **estimate.baselines}
    cells = pd.DataFrame({name: _statistics(own, estimate) for name, own in compared.items()})
    note = (
        f"{sentences.protocol(estimate)} The brackets hold 95% confidence intervals. A lower Brier "
        "score or calibration error is better."
    )
    return _labelled("Performance", note, "Statistic", cells)


def confusion(estimate: Estimate) -> ReportTable:
    """A row for each actual class: how its samples were predicted, and the rates that follow."""
    model = estimate.model
    table = pd.DataFrame(model.confusion_matrix, estimate.classes, estimate.classes)
    table = table.map(lambda count: f"{count:,.1f}".removesuffix(".0")).add_prefix("as ")
    table["Sensitivity %"] = [percent(each) for each in model.sensitivity]
    table["Specificity %"] = [percent(each) for each in model.specificity]
    mean = ", as a mean over the repeats" if estimate.n_repeats > 1 else ""
    note = f"How each class's samples were predicted{mean}."
    return _labelled("Confusion matrix", note, "Actual class", table)


def panel_sizes(estimate: Estimate) -> ReportTable:
    cells = pd.DataFrame.from_dict(
        {
            str(size.max_features): {
                THIS_MODEL: percent(size.model.balanced_accuracy),
                "Elastic net": percent(size.elastic_net.balanced_accuracy),
            }
            for size in estimate.panel_sizes or []
        },
        orient="index",
    )
    note = "In percent, on the same folds, with 95% intervals."
    return _labelled("Balanced accuracy by the size of the panel", note, "Most features", cells)


def panel(report: ModelReport) -> ReportTable:
    """A row for each feature: its direction, and how often the folds chose it."""
    model, classes = report.model, np.array(report.estimate.classes, dtype=object)
    means = report.panel.groupby(classes[report.actual]).mean().dropna(axis=1, how="all")
    table = pd.DataFrame(index=report.panel.columns)
    table["Highest in"], table["Lowest in"] = means.idxmax(), means.idxmin()
    if len(means) < 2:
        table[:] = UNDEFINED
    table = table.fillna(UNDEFINED)
    if frequency := report.estimate.selection_frequency:
        table = table.loc[sorted(table.index, key=lambda name: -frequency[name])]
        table["Chosen in % of folds"] = [f"{100 * frequency[name]:.0f}" for name in table.index]
    note = "The direction compares the classes' means in these samples."
    if report.is_cross_validated:
        note += " Each fold chose its features anew, so a rarely chosen one is replaceable."
    return _labelled("The panel", note, "Feature", table.rename(index=model.label))

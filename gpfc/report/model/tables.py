"""The tables of a model's report, as text that the page and the terminal both show."""

import numpy as np
import pandas as pd

from gpfc.model.estimate import Estimate, Performance, Statistic
from gpfc.report.model.subject import Subject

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


def statistics(estimate: Estimate) -> pd.DataFrame:
    """A row for each statistic, with its 95% interval, and a column for each classifier."""
    compared = {THIS_MODEL: estimate.model, **estimate.baselines}
    return pd.DataFrame({name: _statistics(own, estimate) for name, own in compared.items()})


def confusion(estimate: Estimate) -> pd.DataFrame:
    """A row for each actual class: how its samples were predicted, and the rates that follow."""
    model = estimate.model
    table = pd.DataFrame(model.confusion_matrix, estimate.classes, estimate.classes)
    table = table.map(lambda count: f"{count:,.1f}".removesuffix(".0")).add_prefix("as ")
    table["Sensitivity %"] = [percent(each) for each in model.sensitivity]
    table["Specificity %"] = [percent(each) for each in model.specificity]
    return table


def panel_sizes(estimate: Estimate) -> pd.DataFrame:
    return pd.DataFrame.from_dict(
        {
            str(size.max_features): {
                THIS_MODEL: percent(size.model.balanced_accuracy),
                "Elastic net": percent(size.elastic_net.balanced_accuracy),
            }
            for size in estimate.panel_sizes or []
        },
        orient="index",
    )


def panel(subject: Subject) -> pd.DataFrame:
    """A row for each feature: its direction, and how often the folds chose it."""
    model, classes = subject.model, np.array(subject.estimate.classes, dtype=object)
    means = subject.panel.groupby(classes[subject.actual]).mean().dropna(axis=1, how="all")
    table = pd.DataFrame(index=subject.panel.columns)
    table["Highest in"], table["Lowest in"] = means.idxmax(), means.idxmin()
    if len(means) < 2:
        table[:] = UNDEFINED
    table = table.fillna(UNDEFINED)
    if frequency := subject.estimate.selection_frequency:
        table = table.loc[sorted(table.index, key=lambda name: -frequency[name])]
        table["Chosen in % of folds"] = [f"{100 * frequency[name]:.0f}" for name in table.index]
    return table.rename(index=model.label)

"""The figures of a model's report. Each is drawn under `chart_style.applied`."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.metrics import roc_curve

from gpfc.evaluation.metrics import ranking_scores
from gpfc.model.estimate import Estimate
from gpfc.report import chart_style
from gpfc.report.model.contents import ModelReport
from gpfc.report.model.tables import THIS_MODEL

MOST_FEATURES, MOST_SAMPLES = 60, 400  # in the heat map
_CURVE_POINTS = 2_000


def _unit_square(x_label: str, y_label: str) -> tuple[Figure, Axes]:
    figure = Figure((3.4, 3.1), layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], color="#999999", linewidth=0.7, linestyle=":")
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), xlabel=x_label, ylabel=y_label)
    return figure, axes


def _marked_line(number: int) -> dict[str, Any]:
    return {
        "color": chart_style.colour(number),
        "marker": chart_style.marker(number),
        "markersize": 4,
    }


def roc(report: ModelReport) -> Figure:
    """One curve for two classes, and otherwise one for each class against the rest."""
    classes, positive = report.estimate.classes, report.estimate.positive_class
    of_what = chart_style.short(positive or "each class")
    figure, axes = _unit_square("1 - specificity", f"Sensitivity for {of_what}")
    actual = np.tile(report.actual, len(report.predictions))
    scores = np.vstack([ranking_scores(own) for own in report.predictions])
    labels = np.unique(actual) if positive is None else [classes.index(positive)]
    handles = {}
    for k, label in enumerate(labels):
        curve = np.array(roc_curve(actual == label, scores[:, label])[:2])
        shown = np.unique(np.linspace(0, curve.shape[1] - 1, _CURVE_POINTS).round().astype(int))
        style: dict[str, Any] = {
            "color": chart_style.colour(k),
            "linestyle": chart_style.line(k // 7),
        }
        [handles[chart_style.short(classes[label])]] = axes.plot(*curve[:, shown], **style)
    chart_style.add_legend(figure, handles)
    return figure


def calibration(estimate: Estimate) -> Figure:
    of_what = chart_style.short(estimate.positive_class or "the predicted class")
    figure, axes = _unit_square(f"Probability of {of_what}", "Share that were of that class")
    handles = {}
    compared = [(THIS_MODEL, estimate.model), *list(estimate.baselines.items())[1:]]
    for k, (name, performance) in enumerate(compared):
        points = np.array([(each.predicted, each.observed) for each in performance.calibration])
        style = _marked_line(k)
        [handles[name]] = axes.plot(*points.T, **style, linewidth=0.8 if k else 1.6, zorder=9 - k)
    chart_style.add_legend(figure, handles)
    return figure


def heat_map(report: ModelReport) -> Figure:
    """Z-scores, with samples grouped by class, and features by where they are highest."""
    table, classes = report.panel, report.estimate.classes
    z = ((table - table.mean()) / table.std()).clip(-2.5, 2.5)
    means = z.groupby(report.actual).mean().fillna(0)
    strongest = means.abs().max().nlargest(MOST_FEATURES).index
    features = sorted(strongest, key=lambda name: (means[name].idxmax(), -means[name].max()))
    order = np.argsort(report.actual, kind="stable")
    order = order[np.unique(np.linspace(0, len(order) - 1, MOST_SAMPLES).round().astype(int))]

    figure = Figure((chart_style.WIDTH, 1.1 + 0.125 * max(len(features), 6)), layout="constrained")
    axes = figure.subplots()
    axes.set_facecolor("#777777")  # shows through where a value is missing
    shown = z[features].to_numpy()[order].T
    image = axes.imshow(shown, "RdBu_r", aspect="auto", interpolation="none", vmin=-2.5, vmax=2.5)
    names = [chart_style.short(report.model.label(name)) for name in features]
    axes.set_yticks(range(len(features)), names, fontsize=6.5)
    labels, starts, sizes = np.unique(report.actual[order], return_index=True, return_counts=True)
    axes.vlines(starts[1:] - 0.5, -0.5, len(features) - 0.5, color="black", linewidth=1)
    slanted: dict[str, Any] = (
        {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if len(labels) > 4 else {}
    )
    class_names = [chart_style.short(classes[label], 18) for label in labels]
    axes.set_xticks(starts + sizes / 2 - 0.5, class_names, **slanted)
    axes.tick_params(length=0)
    figure.colorbar(image, label="z-score", fraction=0.025, pad=0.02)
    return figure


def panel_sizes(estimate: Estimate) -> Figure:
    figure = Figure((3.4, 3.1), layout="constrained")
    axes, sizes, handles = figure.subplots(), estimate.panel_sizes or [], {}
    budgets = [size.max_features for size in sizes]
    curves = {THIS_MODEL: [s.model for s in sizes], "Elastic net": [s.elastic_net for s in sizes]}
    for k, (name, performances) in enumerate(curves.items()):
        statistics = [own.balanced_accuracy or own.accuracy for own in performances]
        value, low, high = 100 * np.array([(s.value, s.low, s.high) for s in statistics]).T
        style = _marked_line(k)
        [handles[name]] = axes.plot(budgets, value, **style)
        axes.fill_between(budgets, low, high, color=style["color"], alpha=0.12, linewidth=0)
    axes.set(xscale="log", xlabel="Most features allowed", ylabel="Balanced accuracy (%)")
    axes.set_xticks(budgets, map(str, budgets))
    axes.minorticks_off()
    chart_style.add_legend(figure, handles)
    return figure

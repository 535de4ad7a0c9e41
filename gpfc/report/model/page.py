"""Writing a model's report as one HTML page that needs no other file."""

from pathlib import Path

from gpfc.errors import GpfcError
from gpfc.files import replacing
from gpfc.model.equation.parts import Equation
from gpfc.model.equation.readable import text
from gpfc.report import chart_style
from gpfc.report.model import charts, sentences, tables
from gpfc.report.model.contents import ModelReport
from gpfc.report.pages import rendered


def write_page(report: ModelReport, path: Path) -> None:
    estimate = report.estimate
    try:
        equation = text(Equation.of(report.model))
    except GpfcError as error:  # not every model has one
        equation = "\n".join([str(error), "", *report.model.formulas()])
    html = rendered(
        "model/page.html.j2",
        report=report,
        verdict=sentences.verdict(report),
        doubts=list(sentences.doubts(report)),
        methods=sentences.methods(report),
        statistics=tables.statistics(estimate),
        confusion=tables.confusion(estimate),
        panel=tables.panel(report),
        panel_sizes=tables.panel_sizes(estimate),
        equation=equation,
        images=_images(report),
        limits=(charts.MOST_FEATURES, charts.MOST_SAMPLES),
    )
    with replacing(path) as stream:
        stream.write(html)


def _images(report: ModelReport) -> dict[str, bytes]:
    """Return the SVG of each figure that the samples allow."""
    estimate = report.estimate
    with chart_style.applied():
        figures = {
            "roc": estimate.model.auc and charts.roc(report),
            "calibration": estimate.model.calibration and charts.calibration(estimate),
            "heat_map": len(report.panel.columns) and charts.heat_map(report),
            "panel_sizes": estimate.panel_sizes and charts.panel_sizes(estimate),
        }
        return {
            name: chart_style.files_of(figure)["svg"] for name, figure in figures.items() if figure
        }

"""The part of a sweep's report that the terminal shows."""

from rich.console import Console

from gpfc.report.parts import ReportTable
from gpfc.report.sweep.contents import SweepReport
from gpfc.report.terminal import print_table

_MOST_ROWS = 40


def print_report(console: Console, report: SweepReport) -> None:
    """Print the main table, and then those of the detailed tables that are short enough."""
    for remark in report.remarks:
        console.print(remark)
    tables = report.tables()
    note = tables["main"].note.replace(" ± standard deviation", "").replace("Bold:", "Starred:")
    print_table(console, tables["main"]._replace(note=note))
    detailed = _narrower(next(table for table in tables.values() if table.grouped))
    for table in detailed, *filter(None, map(tables.get, ("wins", "ranks", "reproduction"))):
        if len(table.shown) <= _MOST_ROWS:
            print_table(console, table)


def _narrower(detailed: ReportTable) -> ReportTable:
    """Leave out the best repetitions, and the counts that the main table's note gives for all."""
    shown = detailed.shown
    best = [name for name in shown if name.endswith(" best")]
    alike = [name for name in ("seeds", "folds") if shown[name].nunique() == 1]
    note = detailed.note.replace("The best repetition, and the", "The")
    return detailed._replace(shown=shown.drop(columns=best + alike), note=note)

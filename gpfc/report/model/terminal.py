"""The part of a model's report that the terminal shows."""

from rich.console import Console

from gpfc.report.model import sentences, tables
from gpfc.report.model.contents import ModelReport
from gpfc.report.terminal import plain_console, print_table

_UNLIMITED = 10_000  # characters in a line


def print_estimate(console: Console, report: ModelReport) -> None:
    estimate = report.estimate
    if not console.is_terminal:  # in a file or a pipe, each statistic stays on one line
        console = plain_console(width=_UNLIMITED)
    print_table(console, tables.statistics(estimate))
    print_table(console, tables.confusion(estimate))
    if estimate.panel_sizes:
        print_table(console, tables.panel_sizes(estimate))
    console.print(" ".join(sentences.verdict(report)))
    for doubt in sentences.doubts(report):
        console.print(f"- {doubt}")

"""gpfc report."""

import argparse
from pathlib import Path
from typing import Any

from gpfc.cli.arguments import add_command, add_force
from gpfc.cli.outputs import SWEEP_REPORT, require_writable


def add_to(commands: Any) -> None:
    parser = add_command(
        commands,
        "report",
        "turn the results of sweeps into tables and figures",
        epilog="Each table and figure is also written to a folder that is named after the page.",
    )
    parser.add_argument(
        "results",
        type=Path,
        nargs="+",
        metavar="RESULTS",
        help="the output folder of a sweep; the runs of several are pooled",
    )
    parser.add_argument(
        "--against",
        metavar="METHOD",
        help="the method that the others are compared with, as the tables name it",
    )
    parser.add_argument(
        "--metric",
        default="accuracy",
        metavar="NAME",
        help="what methods are compared by: accuracy (the default), balanced_accuracy, auc, "
        "f1, mcc or log_loss",
    )
    parser.add_argument(
        "--classifier",
        metavar="NAME",
        help="the classifier of the main table; the others follow it",
    )
    parser.add_argument(
        "--output", type=Path, metavar="FILE", help="default: report.html in the first RESULTS"
    )
    add_force(parser)
    parser.set_defaults(command=_report)


def _report(options: argparse.Namespace) -> None:
    from gpfc.report.sweep.contents import make_report
    from gpfc.report.sweep.page import write_report
    from gpfc.report.sweep.study import read_study
    from gpfc.report.sweep.terminal import print_report
    from gpfc.report.terminal import plain_console

    study = read_study(options.results, options.against, options.metric, options.classifier)
    page = options.output = options.output or options.results[0] / "report.html"
    require_writable(options, [], output=SWEEP_REPORT)
    report, console = make_report(study), plain_console()
    print_report(console, report)
    folder = write_report(report, page)
    console.print(f"\nThe whole report is {page.resolve()}")
    console.print(f"Its tables (CSV, LaTeX) and figures (PDF, SVG) are in {folder.resolve()}")

"""Run a sweep on tables that are not in the catalog, such as those whose gaps are real.

A table is a CSV file with its labels in the last column, and an empty cell for a missing value.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import pandas as pd
from rich.console import Console

from gpfc.data.sources import Table
from gpfc.experiment.composing import compose_sweep
from gpfc.experiment.plan import make_plan
from gpfc.experiment.settings import checked_sweep
from gpfc.experiment.sweep import run_sweep
from gpfc.report.summary import print_summary
from gpfc.results.reading import read_results


def read_tables(files: list[Path]) -> dict[str, Table]:
    frames = {file.name.partition(".")[0]: pd.read_csv(file) for file in files}
    return {
        name: (frame.iloc[:, :-1].astype(float), frame.iloc[:, -1].astype(str))
        for name, frame in frames.items()
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--set", nargs="*", default=[], metavar="KEY=VALUE", help="as in a sweep")
    options = parser.parse_args()
    tables = read_tables(options.files)
    # Iris lends its settings, which are those of every UCI set, and each table takes its place.
    settings = ["dataset=iris", "missing.features=all", *options.set]
    sweep = checked_sweep(compose_sweep(settings, multirun=True))
    jobs = [
        replace(job, setup=replace(job.setup, dataset=name))
        for name in tables
        for job in sweep.jobs
    ]
    sweep = replace(sweep, jobs=jobs)
    plan, console = make_plan(sweep, tables), Console(markup=False, highlight=False)
    run_sweep(sweep, plan, console)
    print_summary(console, read_results(sweep.output), plan.wanted())

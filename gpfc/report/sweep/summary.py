"""The tables and formulas that are printed at the end of a sweep.

They have the means and the names of the sweep's report, but read less of the results folder.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from rich.console import Console

from gpfc.evaluation.metrics import METRICS
from gpfc.report.parts import ReportTable, formatted, text_table
from gpfc.report.sweep import naming, reducing
from gpfc.report.sweep.accuracy import bracketed, by_classifier, majority_shares, with_deviation
from gpfc.report.sweep.folder import Folder
from gpfc.report.sweep.pooling import CONFIGURATION, PooledRuns, pooled
from gpfc.report.sweep.repetitions import CELL, REPETITION, means_over_splits, per_repetition
from gpfc.report.sweep.study import on_main_features
from gpfc.report.terminal import print_table
from gpfc.results.schema import KEY, RunKey
from gpfc.results.tables import opened
from gpfc.wording import counted

_MEASURES = {"accuracy": "accuracy", "balanced_accuracy": "balanced", "model_size": "tree size"}
_MOST_DETAILED, _MOST_LISTED = 24, 200  # configurations that get a table each, and a row each


def print_summary(
    console: Console, folder: Path, runs: Sequence[tuple[RunKey, Sequence[str]]]
) -> None:
    """Summarise the given runs and classifiers, leaving out any others that the folder holds.

    The runs of one configuration are pooled over their seeds and splits.
    """
    wanted = pd.DataFrame(
        [(*key, name) for key, names in runs for name in names], columns=[*KEY, "classifier"]
    )
    n_configurations = len(wanted[CONFIGURATION].drop_duplicates())
    if n_configurations > _MOST_LISTED:
        return
    with opened(folder) as stored:
        pool = pooled([Folder(folder, "", stored, only=wanted)], keep_splits_apart=False)
        scores = pool.scores_of_runs()
        repetitions = per_repetition(scores.assign(score=scores.accuracy), METRICS["accuracy"])
        if n_configurations <= _MOST_DETAILED:
            _print_configurations(console, pool, repetitions)
    if n_configurations > min(wanted.dataset.nunique(), _MOST_DETAILED):
        print_table(console, _side_by_side(pool.setups, repetitions))


def _print_configurations(console: Console, pool: PooledRuns, repetitions: pd.DataFrame) -> None:
    predicted = reducing.predicted(pool, lambda counts: counts.groupby("fold").actual.nunique())
    fewest_classes = predicted.scores.groupby(pool.scores.run.map(pool.runs.setup)).min()
    n_classes = predicted.confusion.groupby("setup").actual.nunique()
    majority, best = majority_shares(predicted.confusion), reducing.searched(pool).best
    titles = naming.titles(pool.setups)
    for setup in pool.setups.itertuples():
        own = repetitions[repetitions.setup == setup.Index]
        note = f"{_how_scored(setup, own)} Majority class: {majority[setup.Index]:.1f}."
        if fewest_classes[setup.Index] < n_classes[setup.Index]:
            note += " Some test folds lack a class, which `balanced` then leaves out."
        print_table(
            console, text_table(f"{setup.arm} on {titles[setup.task]}", note, _means(own), 2)
        )
        if setup.Index in best.index:
            _print_best(console, best.loc[setup.Index], setup.settings["parameters"]["scaling"])


def _how_scored(setup: Any, repetitions: pd.DataFrame) -> str:
    n_repetitions = len(repetitions[REPETITION].drop_duplicates())
    over = counted(n_repetitions, "seed")
    if setup.splits > 1:
        over = f"{n_repetitions:,} repetitions on {setup.splits:,} splits"
    return (
        f"{naming.chosen_settings(setup)}\nTest %, mean ± standard deviation over {over} "
        f"of the mean over {counted(repetitions.n_folds.max(), 'fold')}."
    )


def _means(repetitions: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each measure and feature set of one setup, the smallest set first."""
    means = means_over_splits(repetitions, CELL, ["n_features", *_MEASURES])
    deviations = repetitions.groupby(CELL)[list(_MEASURES)].std()
    sizes = means.n_features.groupby("feature_set").transform("mean")
    cells = means.assign(size=sizes).join(deviations.add_suffix("_deviation"))
    cells = cells.sort_values("size", kind="stable").reset_index()
    rows = [
        cells.assign(
            measure=label, text=cells[name].combine(cells[f"{name}_deviation"], with_deviation)
        )
        for name, label in _MEASURES.items()
        if cells[name].notna().any()
    ]
    return by_classifier(pd.concat(rows), ["measure", "feature_set", "size"], size=".0f")


def _print_best(console: Console, run: pd.Series, scaling: str) -> None:
    console.print(
        f"Best training fitness: {run.fitness:.4f} (seed {run.seed}, fold {run.fold}), from "
        f"{counted(len(run.selected), 'feature')} with scaling={scaling}"
    )
    for number, formula in enumerate(run.formulas):
        console.print(f"  cf{number} = {formula}")


def _side_by_side(setups: pd.DataFrame, repetitions: pd.DataFrame) -> ReportTable:
    means = means_over_splits(on_main_features(repetitions), CELL, ["accuracy", "model_size"])
    means = means.reset_index()
    cells = means.assign(
        data_set=means.setup.map(setups.task.map(naming.titles(setups))),
        method=means.setup.map(setups.arm),
        text=[
            formatted(row.accuracy, ".1f") + bracketed(row.model_size, ".0f")
            for row in means.itertuples()
        ],
    )
    note = "Mean test %, and tree size, on the constructed features, or else on all"
    return text_table("Side by side", note, by_classifier(cells, ["data_set", "method"]), 2)

"""The CPU time that each arm of the IGPMFC study takes to turn new rows into features.

Each arm is fitted on the first training fold, and then given the whole test fold in one call, and
one row with a missing value in another. The baseline transforms nothing.
"""

import argparse
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from timeit import repeat

import numpy as np
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

from gpfc import GPMFC, IGPMFC, UnlikeDataWarning, load_dataset, read_table
from gpfc.compiled import Floats
from gpfc.evaluation.removal import with_values_removed
from gpfc.evaluation.splits import weka_folds
from gpfc.experiment.check_config import checked_sweep
from gpfc.experiment.compose import compose_sweep
from gpfc.preprocessing.imputation import imputer


def milliseconds(transform: Callable[[Floats], Floats], rows: Floats) -> float:
    return 1e3 * np.median(repeat(lambda: transform(rows), timer=time.process_time, number=10)) / 10


def measure(name: str, X: Floats, y: object) -> None:
    labels = np.unique(y, return_inverse=True)[1]
    train, test = weka_folds(labels, 10, seed=0)[0]
    arms = []
    for kind in "mean", "mice":
        filler = imputer(kind, X[train])
        model = GPMFC(purity="entropy", random_state=0).fit(
            filler.transform(X[train]), labels[train]
        )
        arms.append(make_pipeline(filler, model))
    for kind in "marginal", "conditional":
        model = IGPMFC(feature_intervals=kind, purity="entropy", random_state=0).fit(
            X[train], labels[train]
        )
        arms.append(make_pipeline(model))
    one_row = X[test][np.isnan(X[test]).any(axis=1)][:1]
    cells = [
        f"{milliseconds(arm.transform, X[test]):.2f} / {milliseconds(arm.transform, one_row):.2f}"
        for arm in arms
    ]
    print(f"| {name} | {len(test)} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "files", nargs="*", type=Path, help="more tables, each with a column `class`"
    )
    files = parser.parse_args().files
    print("Milliseconds for the test fold / for one row\n")
    print("| | Rows | mean_gpmfc | mice_gpmfc | igpmfc | conditional_igpmfc |\n" + "|---" * 6 + "|")
    warnings.simplefilter("ignore", UnlikeDataWarning)  # some rows of ozone are empty
    with threadpool_limits(1):
        for job in checked_sweep(
            compose_sweep(["+experiment=igpmfc_paper", "arm=igpmfc"])
        ).requests:
            setup = job.configuration
            X, y = load_dataset(setup.dataset)
            incomplete = with_values_removed(
                X.to_numpy(), setup.missing_rate, setup.missing_features, seed=0
            )
            measure(setup.dataset, incomplete, y)
        for file in files:
            X, y = read_table(file, "class")
            measure(file.stem, X.to_numpy(), y)

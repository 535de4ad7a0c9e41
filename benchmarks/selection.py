"""Compare selection schemes, or numbers of islands, on the gene data sets for accuracy and size.

Each gets the same folds, seeds and number of children. A logistic regression on the
constructed features predicts the held-out fold. docs/studies/search.md has the results.
"""

import argparse
import time
import warnings
from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from folds import warm_up
from threadpoolctl import threadpool_limits

from gpfc import GPFC, FormulaClassifier, MultGPFC, load_dataset
from gpfc.errors import UnlikeDataWarning
from gpfc.evaluation.splits import weka_folds
from gpfc.extend import FeatureConstructor
from gpfc.gp.evolution.selection import SELECTIONS
from gpfc.methods.base.state import model_of

DATASETS = ["colon", "dlbcl", "leukemia", "cns", "prostate", "ovarian", "srbct"]
METHODS = {"multgpfc": MultGPFC, "gpfc": GPFC}
VARIANTS = {"selection": list(SELECTIONS), "islands": [1, 4, 16]}


def runs(
    estimator: FeatureConstructor, varied: str, dataset: str, n_seeds: int
) -> Iterator[dict[str, Any]]:
    """Each seed shuffles the ten folds anew."""
    table, y = load_dataset(dataset)
    X, labels = table.to_numpy(), np.unique(y, return_inverse=True)[1]
    for variant in VARIANTS[varied]:
        warm_up(estimator.set_params(**{varied: variant}), X[:, :50], labels)
        for seed, fold in product(range(n_seeds), range(10)):
            train, test = weka_folds(labels, 10, seed)[fold]
            estimator.set_params(random_state=10 * seed + fold)
            began = time.process_time()
            model = FormulaClassifier(estimator).fit(X[train], labels[train])
            yield {
                "dataset": dataset,
                "variant": variant,
                "seconds": time.process_time() - began,
                "accuracy": 100 * model.score(X[test], labels[test]),
                "fitness": model.fitness_,
                "nodes": sum(map(len, model_of(model).trees)),
                "genes": len(model.selected_features_),
            }


def summarise(results: pd.DataFrame) -> None:
    means = results.groupby(["dataset", "variant"], sort=False).mean()
    print(means.round(3).to_string(), end="\n\n")
    print(means.groupby("variant", sort=False).mean().round(3).to_string(), end="\n\n")
    accuracy, default = means.accuracy.unstack(), results.variant[0]
    for variant, gains in accuracy.sub(accuracy.pop(default), axis=0).items():
        print(
            f"{variant} minus {default}: {gains.mean():+.1f} points, with a standard error of "
            f"{gains.sem():.1f} across data sets, and ahead on {(gains > 0).sum()} of {len(gains)}"
        )
    print(f"The fits took {results.seconds.sum():.0f} s of CPU time.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("method", choices=METHODS)
    parser.add_argument("datasets", nargs="*", default=DATASETS)
    parser.add_argument("--vary", choices=VARIANTS, default="selection")
    parser.add_argument("--population-size", type=int, default=500)
    parser.add_argument("--generations", type=int, default=30)
    parser.add_argument("--seeds", type=int, default=2)
    options = parser.parse_args()
    estimator = METHODS[options.method](
        population_size=options.population_size, generations=options.generations
    )
    warnings.simplefilter("ignore", UnlikeDataWarning)
    with threadpool_limits(1):
        studies = (runs(estimator, options.vary, name, options.seeds) for name in options.datasets)
        rows = [row for study in studies for row in study]
    summarise(pd.DataFrame(rows))

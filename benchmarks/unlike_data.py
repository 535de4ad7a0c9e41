"""How often a model refuses new samples: wrongly on held-out folds, and rightly on changed ones.

python benchmarks/unlike_data.py folds SUITE_FOLDER [--sets NAME ...]
python benchmarks/unlike_data.py cohorts COHORTS_FOLDER
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold
from suite import data_sets

import gpfc
from gpfc.methods.base.state import model_of
from gpfc.model.checks import check
from gpfc.model.new_samples import new_samples

LARGEST_LOGARITHM = 30  # a table with greater values is not logarithmic


def fit(X, y, normalize=None):
    model = gpfc.FormulaClassifier(gpfc.BoostedGPFC(random_state=0), normalize=normalize)
    return model_of(model.fit(X, y))


def findings(model, X):
    return check(model, new_samples(model, X))


def share_refused_alone(model, X):
    samples, rows = new_samples(model, X), np.arange(len(X))
    return np.mean([bool(check(model, samples.rows(rows == row)).other_scale) for row in rows])


def changed_tables(X, is_logarithmic, is_normalized):
    """Yield each way in which samples can arrive on another scale."""
    if is_logarithmic:
        yield "unlogged", 2**X
    else:
        yield "logged", np.log2(X.clip(lower=0) + 1)
    if not is_normalized:  # a normalisation removes the unit, and the answer is right
        yield from [("times 1,000", X * 1000), ("over 1,000", X / 1000)]
        yield from [("times 10", X * 10), ("over 10", X / 10)]


def fold_result(data, train, test):
    model = fit(data.X.iloc[train], data.labels[train], "cpm" if data.holds_counts else None)
    X = data.X.iloc[test][model.required()] if data.is_wide else data.X.iloc[test]
    ordinary, labels = findings(model, X), data.labels[test]
    result = {
        "rows without a class": ordinary.is_unlike.mean(),
        "rows refused alone": share_refused_alone(model, X[:200]),
        "tables refused": bool(ordinary.other_scale),
        "tables of one class refused": np.mean(
            [bool(findings(model, X[labels == label]).other_scale) for label in set(labels)]
        ),
    }
    if data.is_wide:
        is_logarithmic = data.X.abs().max(axis=None) < LARGEST_LOGARITHM
        for name, changed in changed_tables(X, is_logarithmic, data.holds_counts):
            result[f"{name}, alone"] = share_refused_alone(model, changed)
            result[f"{name}, table"] = bool(findings(model, changed).other_scale)
    return result


def folds(options):
    results = {}
    for data in data_sets(options.folder, options.sets):
        text = data.X.select_dtypes(exclude="number")
        data = data._replace(X=data.X.astype(dict.fromkeys(text, "category")))
        splits = StratifiedKFold(5, shuffle=True, random_state=0).split(data.X, data.labels)
        rows = [fold_result(data, *split) for split in splits]
        shape = "wide" if data.is_wide else "tall"
        results[shape, data.name] = 100 * pd.DataFrame(rows).astype(float).mean()
        print(data.name, results[shape, data.name].round(1).to_dict(), flush=True)
    for shape, table in pd.DataFrame(results).T.groupby(level=0):
        summary = table.dropna(axis=1, how="all").agg(["count", "mean", "min", "max"]).T
        print(f"\nIn percent, over the {shape} sets:", summary.round(2).to_string(), sep="\n")


def cohorts(options):
    """Each file has the columns `cohort` and `class`. Its two largest cohorts train in turn."""
    outcomes = []
    for file in sorted(options.folder.iterdir()):
        X = pd.read_csv(file)
        cohort, y = X.pop("cohort"), X.pop("class")
        for source in cohort.value_counts().index[:2]:
            model = fit(X[cohort == source], y[cohort == source])
            for other in sorted(set(cohort) - {source}):
                samples = new_samples(model, X[cohort == other])
                found = check(model, samples)
                n_classes = len(set(model.classify(samples.values).labels[~found.is_unlike]))
                outcomes.append("refused" if found.other_scale else f"{n_classes} classes")
                print(file.name, source, other, outcomes[-1], sep=",", flush=True)
    print(pd.Series(outcomes).value_counts().to_string())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=["folds", "cohorts"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sets", nargs="+")
    options = parser.parse_args()
    {"folds": folds, "cohorts": cohorts}[options.study](options)


if __name__ == "__main__":
    main()

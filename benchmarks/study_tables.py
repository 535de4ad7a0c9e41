"""Print the tables of docs/missing-values.md from the results folder of a four-arm study."""

import argparse

import numpy as np
import pandas as pd
from scipy.stats import wilcoxon

from gpfc import read_results

ARMS = {
    ("baseline", "none"): "baseline",
    ("gpmfc", "mean"): "mean_gpmfc",
    ("gpmfc", "mice"): "mice_gpmfc",
    ("igpmfc", "none"): "igpmfc",
}


def per_seed(folder: str, purity: str) -> pd.DataFrame:
    """Means over folds, by data set, classifier and seed, with a column per measure and arm."""
    results = read_results(folder)
    configs = [
        name
        for name, config in results.configs.items()
        if config["parameters"].get("purity", purity) == purity
    ]
    scores = results.scores
    scores = scores[scores.config.isin(configs) & scores.feature_set.isin(["full", "constructed"])]
    scores = scores.assign(arm=list(map(ARMS.get, zip(scores.method, scores.impute, strict=True))))
    if scores.duplicated(["dataset", "arm", "classifier", "seed", "fold"]).any():
        raise SystemExit(f"{folder} holds several settings of one arm. Give it one study.")
    measures = ["accuracy", "balanced_accuracy", "model_size"]
    means = scores.pivot_table(measures, ["dataset", "classifier", "seed"], "arm")
    return means.reindex(columns=list(ARMS.values()), level="arm")


def verdict(differences: pd.Series) -> int:
    """1, 0 or -1 by the signed-rank test at 0.05. Within a seed, all arms have the same gaps."""
    if not differences.any() or wilcoxon(differences).pvalue >= 0.05:
        return 0
    nonzero = differences[differences != 0]
    return int(np.sign((np.sign(nonzero) * nonzero.abs().rank()).sum()))


def against_others(means: pd.DataFrame) -> pd.DataFrame:
    """IGPMFC's wins, draws and losses, and the mean ratio of the other arm's size to its own."""
    accuracy, sizes = means.accuracy, means.model_size.groupby(["dataset", "classifier"]).mean()
    table = {}
    for arm in accuracy.columns.drop("igpmfc"):
        verdicts = (accuracy.igpmfc - accuracy[arm]).groupby(sizes.index.names).agg(verdict)
        pairs = pd.DataFrame({"verdict": verdicts, "ratio": sizes[arm] / sizes.igpmfc})
        table[arm] = {
            name: "/".join(str((part.verdict == v).sum()) for v in (1, 0, -1))
            + f", {part.ratio.mean():.2f}"
            for name, part in [*pairs.groupby("classifier"), ("all", pairs)]
        }
    return pd.DataFrame(table)


def by_set(means: pd.DataFrame, measure: str) -> pd.DataFrame:
    sets = means.groupby("dataset").mean()
    sets.loc["mean"] = sets.mean()
    return (100 * sets[measure]).map("{:.1f}".format) + sets.model_size.map(" ({:.1f})".format)


def show(title: str, table: pd.DataFrame) -> None:
    print(f"\n{title}\n\n| | {' | '.join(table.columns)} |\n|{'---|' * (table.shape[1] + 1)}")
    for row in table.itertuples():
        print(f"| {' | '.join(row)} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--purity", default="entropy")
    options = parser.parse_args()
    means = per_seed(options.folder, options.purity)
    show("Accuracy (tree size), over all trees", by_set(means, "accuracy"))
    show("Balanced accuracy (tree size), over all trees", by_set(means, "balanced_accuracy"))
    show("IGPMFC's wins/draws/losses, and size ratio", against_others(means))

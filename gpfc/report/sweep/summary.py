"""The tables and formulas that are printed at the end of a sweep."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from rich.console import Console
from rich.table import Table

from gpfc.report.sweep.naming import classifier_names, protocol, spelt
from gpfc.report.sweep.pooling import CONFIGURATION
from gpfc.report.sweep.reducing import MAIN_SETS
from gpfc.report.terminal import empty_table
from gpfc.results.reading import read_configs
from gpfc.results.schema import KEY, RunKey, with_classifier_ids
from gpfc.results.tables import StoredTables, opened
from gpfc.wording import counted

Configs = Mapping[str, Mapping[str, Any]]
_MEASURES = {
    "accuracy": ("accuracy", 100),
    "balanced_accuracy": ("balanced", 100),
    "model_size": ("tree size", 1),
}
_MOST_DETAILED, _MOST_LISTED = 24, 200  # configurations that get a table each, and a row each


def print_summary(
    console: Console, folder: Path, runs: Sequence[tuple[RunKey, Sequence[str]]]
) -> None:
    """Summarise the given runs and classifiers, leaving out any others that the folder holds.

    The runs of one configuration are pooled over their seeds and splits.
    """
    n_configurations = len({key._replace(cv_seed=0, seed=0, fold=0) for key, _ in runs})
    if n_configurations > _MOST_LISTED:
        return
    wanted = pd.DataFrame(
        [(*key, name) for key, names in runs for name in names], columns=[*KEY, "classifier"]
    )
    with opened(folder) as stored:
        every_score = stored.table("scores")
        configs = read_configs(folder, every_score)
        scores = wanted.merge(with_classifier_ids(every_score.to_pandas()))
        names = classifier_names(wanted.classifier.unique())
        scores = scores.assign(classifier=scores.classifier.map(names))
        groups = [group for _, group in scores.groupby(CONFIGURATION, sort=False)]
        if n_configurations <= _MOST_DETAILED:
            keys = wanted[KEY].drop_duplicates()
            classes = _class_counts(stored, keys)
            columns = ["fitness", "formulas", "selected"]
            individuals = keys.merge(stored.table("individuals", columns).to_pandas())
            for group in groups:
                key = group[CONFIGURATION].head(1)
                _print_configuration(console, group, key.merge(classes), configs)
                if len(own := key.merge(individuals)):
                    _print_best(console, own, configs)
    if len(groups) > min(wanted.dataset.nunique(), _MOST_DETAILED):
        console.print()
        console.print("Side by side", style="bold")
        console.print("Mean test %, and tree size, on the constructed features, or else on all")
        console.print(_side_by_side(groups, configs), soft_wrap=False)


def _class_counts(stored: StoredTables, keys: pd.DataFrame) -> pd.DataFrame:
    """Count the test samples of each class in each of some runs."""
    counts = [
        part.group_by([*KEY, "actual"]).aggregate([("row", "count_distinct")]).to_pandas()
        for part in stored.parts("predictions", ["row", "actual"])
    ]
    return keys.merge(pd.concat(counts).rename(columns={"row_count_distinct": "samples"}))


def _print_configuration(
    console: Console, scores: pd.DataFrame, classes: pd.DataFrame, configs: Configs
) -> None:
    name = f"{scores.method.iloc[0]} on {scores.dataset.iloc[0]}"
    repetitions = counted(scores.seed.nunique(), "seed")
    if (n_splits := scores.cv_seed.nunique()) > 1:
        n_repetitions = len(scores.groupby(["cv_seed", "seed"]))
        repetitions = f"{n_repetitions:,} repetitions on {n_splits:,} splits"
    sizes = classes.groupby("actual").samples.sum()
    console.print()
    console.print(", ".join([name, *_settings(scores, configs)]), style="bold")
    console.print(
        f"Test %, mean ± standard deviation over {repetitions} "
        f"of the mean over {counted(scores.fold.nunique(), 'fold')}. "
        f"Majority class: {100 * sizes.max() / sizes.sum():.1f}"
    )
    console.print(_table(scores), soft_wrap=False)
    if classes.groupby(KEY).size().min() < len(sizes):
        console.print("Some test folds lack a class, which `balanced` then leaves out.")


def _over_repetitions(scores: pd.DataFrame, measure: str) -> pd.DataFrame:
    """Return the mean and standard deviation of each seed's and split's mean over folds."""
    means = scores.groupby(["feature_set", "classifier", "cv_seed", "seed"])[measure].mean()
    return means.groupby(["feature_set", "classifier"]).agg(["mean", "std"])


def _settings(group: pd.DataFrame, configs: Configs) -> list[str]:
    return _parameters(group, configs) + _protocol(group, configs)


def _parameters(group: pd.DataFrame, configs: Configs) -> list[str]:
    changed = configs[group.config.iloc[0]]["changed_parameters"]
    return [f"{name}={spelt(value)}" for name, value in changed.items()]


def _protocol(group: pd.DataFrame, configs: Configs) -> list[str]:
    first, settings = group.iloc[0], []
    config = configs[first.config]
    if config["cv_folds"] == 1 or config["cv_folds"] != group.fold.nunique():
        settings.append(protocol(config))
    if first.cv_seed and group.cv_seed.nunique() == 1:
        settings.append(f"cv.seed={first.cv_seed}")
    if first.missing_rate:
        settings.append(f"missing.rate={first.missing_rate}")
    if "missing_features" in config:
        settings.append(f"missing.features={config['missing_features']}")
    if "missing_mechanism" in config:
        settings.append(f"missing.mechanism={config['missing_mechanism']}")
    if first.impute != "none":
        settings.append(f"impute={first.impute}")
    if first.permuted:
        settings.append("labels permuted")
    return settings


def _side_by_side(groups: Sequence[pd.DataFrame], configs: Configs) -> Table:
    """Return a table with a row for each configuration, under its data set."""
    classifiers = list(pd.concat(groups).classifier.unique())
    table = empty_table([""], classifiers)
    for dataset in dict.fromkeys(group.dataset.iloc[0] for group in groups):
        own = [group for group in groups if group.dataset.iloc[0] == dataset]
        table.add_row(dataset, style="bold")
        for group, name in zip(own, _row_names(own, configs), strict=True):
            scores = group[group.feature_set.isin(MAIN_SETS)]
            means = scores.groupby("classifier")[["accuracy", "model_size"]].mean()
            cells = [
                ("" if pd.isna(accuracy) else f"{100 * accuracy:.1f}")
                + ("" if pd.isna(size) else f" ({size:.0f})")
                for accuracy, size in means.reindex(classifiers).to_numpy()
            ]
            table.add_row(f" {name}", *cells)
    return table


def _row_names(groups: Sequence[pd.DataFrame], configs: Configs) -> list[str]:
    """Name each configuration of one data set by its method and by what sets it apart."""
    methods = [group.method.iloc[0] for group in groups]
    shared = set.intersection(*(set(_protocol(group, configs)) for group in groups))
    of_method: dict[str, set[str]] = {}
    for method, group in zip(methods, groups, strict=True):
        parameters = set(_parameters(group, configs))
        of_method[method] = of_method.get(method, parameters) & parameters
    return [
        " ".join(
            [method, *(s for s in _settings(group, configs) if s not in shared | of_method[method])]
        )
        for method, group in zip(methods, groups, strict=True)
    ]


def _table(scores: pd.DataFrame) -> Table:
    classifiers = list(scores.classifier.unique())
    sizes = scores.groupby("feature_set").n_features.mean().sort_values(kind="stable")
    table = empty_table(["", "feature set"], ["size", *classifiers])
    for measure, (label, factor) in _MEASURES.items():
        if scores[measure].isna().all():
            continue
        cells = factor * _over_repetitions(scores, measure)
        for place, (feature_set, size) in enumerate(sizes.items()):
            row = [_cell(*cells.loc[feature_set, name]) for name in classifiers]
            table.add_row("" if place else label, feature_set, f"{size:.0f}", *row)
    return table


def _cell(mean: float, spread: float) -> str:
    if pd.isna(mean):
        return ""
    return f"{mean:.2f}" if pd.isna(spread) else f"{mean:.2f} ± {spread:.2f}"


def _print_best(console: Console, individuals: pd.DataFrame, configs: Configs) -> None:
    """Print the formulas with the best training fitness. Fewer features break a tie."""
    ranked = individuals.assign(n_selected=individuals.selected.map(len))
    best = ranked.sort_values(["fitness", "n_selected"], ascending=[False, True]).iloc[0]
    console.print(
        f"Best training fitness: {best.fitness:.4f} (seed {best.seed}, fold {best.fold}), from "
        f"{counted(best.n_selected, 'feature')} with "
        f"scaling={configs[best.config]['parameters']['scaling']}"
    )
    for number, formula in enumerate(best.formulas):
        console.print(f"  cf{number} = {formula}")

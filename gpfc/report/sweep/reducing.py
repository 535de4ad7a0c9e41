"""The large tables, read in parts and reduced to what a report shows.

A large study has a hundred million predictions and gigabytes of models, which are never all in
memory.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gpfc.compiled import Ints
from gpfc.report.sweep.pooling import PooledRuns
from gpfc.results.schema import CLASSIFIER, KEY, SCHEMAS, with_classifier_ids

MAIN_SETS = ("constructed", "full")  # each method has one of these
MOST_FRONTS = 30  # runs of a setup whose Pareto fronts are drawn beside the best run's
CURVES = ["best_fitness", "mean_size"]
QUARTILES = {"low": 0.25, "median": 0.5, "high": 0.75}
_OF_EVERY_RUN = ["fitness", "selected", "evaluations", "search_seconds"]
_OF_FRONTS = ["pareto_search", "pareto_nodes", "pareto_fitness"]


class Predicted(NamedTuple):
    confusion: pd.DataFrame  # the counts of each setup and classifier, on its main features
    samples: pd.Series  # the number of distinct samples that each setup tested
    scores: pd.Series  # what `from_counts` gives for each row of the scores


def predicted(
    pool: PooledRuns, from_counts: Callable[[pd.DataFrame], pd.Series] | None
) -> Predicted:
    """Count the predictions. `from_counts` makes a score of each test fold's confusion matrix."""
    setups = pool.runs.setup.to_numpy()[pool.scores.run]
    is_main = pool.scores.feature_set.isin(MAIN_SETS).to_numpy()
    classifiers, classifier_names = pd.factorize(pool.classifier_names())
    confusions, tested, scores = [], [], np.full(len(pool.scores), np.nan)
    for part, rows in _predictions(pool, is_main | (from_counts is not None)):
        counts, classes = _counts(part, rows)
        if from_counts:
            values = from_counts(counts)
            scores[values.index] = values
        counts = counts[is_main[counts.fold]]
        counts = counts.assign(setup=setups[counts.fold], classifier=classifiers[counts.fold])
        counts = _summed(counts)
        names = {"classifier": classifier_names, "actual": classes, "predicted": classes}
        confusions.append(counts.assign(**{k: own[counts[k]] for k, own in names.items()}))
        tested.append(pd.unique(setups[rows] << 32 | part["row"].to_numpy()))
    samples = pd.Series(pd.unique(np.concatenate(tested)) >> 32).value_counts()
    return Predicted(_summed(pd.concat(confusions)), samples, pd.Series(scores))


def _summed(counts: pd.DataFrame) -> pd.DataFrame:
    cell = ["setup", "classifier", "actual", "predicted"]
    return counts.groupby(cell, as_index=False)["count"].sum()


def _predictions(pool: PooledRuns, wanted: np.ndarray) -> Iterator[tuple[pa.Table, Ints]]:
    """Yield the predictions behind the wanted rows of the scores, each with its row's number."""
    identity, columns = ["run", "feature_set", "classifier"], ["row", "actual", "predicted"]
    for source, (folder, numbers) in enumerate(zip(pool.folders, pool.numbers, strict=True)):
        own = np.flatnonzero(wanted & (pool.scores.source == source))
        index = pd.MultiIndex.from_frame(pool.scores.loc[own, identity])
        found = np.zeros(len(own), bool)
        within = ["feature_set", *CLASSIFIER]
        for part, (firsts, lengths) in folder.parts("predictions", columns, within):
            firsts = with_classifier_ids(firsts).assign(run=np.append(numbers, -1)[firsts.run])
            positions = index.get_indexer(pd.MultiIndex.from_frame(firsts[identity]))
            if (kept := positions >= 0).any():
                found[positions[kept]] = True
                part = part.select(columns).filter(np.repeat(kept, lengths))
                yield part, np.repeat(own[positions[kept]], lengths[kept])
        folder.require("predictions.parquet", found)


def _counts(predictions: pa.Table, folds: Ints) -> tuple[pd.DataFrame, np.ndarray]:
    """Return each fold's confusion matrix, and the classes that its numbers stand for."""
    both = pa.chunked_array([*predictions["actual"].chunks, *predictions["predicted"].chunks])
    encoded = both.combine_chunks().dictionary_encode()
    shape = folds.max() + 1, len(encoded.dictionary), len(encoded.dictionary)
    cells = np.ravel_multi_index((folds, *np.split(encoded.indices.to_numpy(), 2)), shape)
    sizes = pd.Series(cells).value_counts(sort=False)
    positions = zip(
        ["fold", "actual", "predicted"], np.unravel_index(sizes.index, shape), strict=True
    )
    counts = pd.DataFrame(dict(positions)).assign(count=sizes.to_numpy())
    return counts, encoded.dictionary.to_numpy(zero_copy_only=False)


class Searched(NamedTuple):
    individuals: pd.DataFrame  # a few columns of every run that searched
    best: pd.DataFrame  # all columns of each setup's run with the best training fitness
    fronts: pd.DataFrame  # the points of the Pareto fronts of each setup's first runs


def searched(pool: PooledRuns) -> Searched:
    columns = [name for name in SCHEMAS["individuals"].names if name not in KEY]
    is_early = (pool.runs.groupby("setup").cumcount() <= MOST_FRONTS).to_numpy()
    empty = SCHEMAS["individuals"].empty_table(), np.array([], int)
    individuals, best, fronts = [], [], []
    parts = _of_runs(pool, pool.setups.searches.to_numpy()[pool.runs.setup], "individuals", columns)
    for part, numbers in chain([next(parts, empty)], parts):
        runs = pool.runs.loc[numbers].drop(columns="source").reset_index()
        lengths = [sum(map(len, formulas)) for formulas in part["formulas"].to_pylist()]
        own = runs.join(part.select(_OF_EVERY_RUN).to_pandas()).assign(length=lengths)
        individuals.append(own)
        top = _fittest(own)[[*runs, "length"]]
        whole = part.select(columns).take(top.index.to_numpy()).to_pandas()
        best.append(top.reset_index(drop=True).join(whole))
        early = part.select(_OF_FRONTS).filter(is_early[numbers]).to_pandas()
        fronts.append(runs[is_early[numbers]].reset_index(drop=True).join(early))
    every, tops, points = (pd.concat(own, ignore_index=True) for own in (individuals, best, fronts))
    return Searched(
        every.sort_values("run"), _fittest(tops).set_index("setup").sort_index(), points
    )


def _fittest(runs: pd.DataFrame) -> pd.DataFrame:
    """Return each setup's run with the best training fitness. Shorter formulas break a tie."""
    ranked = runs.sort_values(["fitness", "length", "run"], ascending=[False, True, True])
    return ranked.drop_duplicates("setup")


def _of_runs(
    pool: PooledRuns, has_rows: np.ndarray, name: str, columns: Sequence[str]
) -> Iterator[tuple[pa.Table, Ints]]:
    """Yield the rows that the marked runs must have in a table, with the number of their run."""
    for source, (folder, numbers) in enumerate(zip(pool.folders, pool.numbers, strict=True)):
        wanted = has_rows & (pool.runs.source == source).to_numpy()
        found = ~wanted
        for part, (firsts, lengths) in folder.parts(name, columns):
            runs = np.append(numbers, -1)[firsts.run]
            if (kept := np.append(wanted, False)[runs]).any():
                found[runs[kept]] = True
                part = part.select(columns).filter(np.repeat(kept, lengths))
                yield part, np.repeat(runs[kept], lengths[kept])
        folder.require(f"{name}.parquet", found)


def curves(pool: PooledRuns, setups: Sequence[int], individuals: pd.DataFrame) -> pd.DataFrame:
    """Return the quartiles, over the runs of some setups, of each measure in each generation.

    A search that stopped early keeps its last values. A run counts with its searches' mean. A
    run whose model needed no search has no history, and does not count.
    """
    is_drawn = pool.runs.setup.isin(setups).to_numpy()
    by_run: dict[str, list[pd.DataFrame]] = {measure: [] for measure in CURVES}
    evolved = pool.runs.index.isin(individuals.run[individuals.evaluations > 0])
    for part, runs in _of_runs(pool, evolved, "history", ["search", "generation", *CURVES]):
        if (kept := is_drawn[runs]).any():
            rows = part.filter(kept).to_pandas().assign(run=runs[kept])
            wide = rows.pivot(index="generation", columns=["run", "search"], values=CURVES).ffill()
            for measure, own in by_run.items():
                own.append(wide[measure].T.groupby("run").mean())
    tables = []
    for measure, own in by_run.items():
        values = pd.concat(own).replace([np.inf, -np.inf], np.nan) if own else pd.DataFrame()
        for setup, of_setup in values.groupby(pool.runs.setup):
            filled = of_setup.dropna(axis=1, how="all").T.ffill()
            columns = {name: filled.quantile(q, axis=1) for name, q in QUARTILES.items()}
            tables.append(pd.DataFrame(columns).reset_index().assign(setup=setup, measure=measure))
    return pd.concat(tables) if tables else pd.DataFrame(columns=["setup", "measure"])


def fit_seconds(pool: PooledRuns) -> pd.Series:
    """Return how long the fit of each run took, or NaN if that was not recorded."""
    seconds = np.full(len(pool.runs) + 1, np.nan)
    for folder, numbers in reversed(list(zip(pool.folders, pool.numbers, strict=True))):
        for part, (firsts, lengths) in folder.parts("runs", ["fit_seconds"]):
            runs = np.repeat(np.append(numbers, -1)[firsts.run], lengths)
            timed = pc.is_valid(part["fit_seconds"]).to_numpy()
            seconds[runs[timed]] = part["fit_seconds"].to_numpy()[timed]
    return pd.Series(seconds[:-1])

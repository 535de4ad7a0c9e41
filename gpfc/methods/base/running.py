"""Running a method's searches, one after another."""

import sys
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from statistics import fmean
from typing import NamedTuple

from joblib import effective_n_jobs

from gpfc.gp.evolution.executors import Executors, LocalExecutors
from gpfc.gp.evolution.forecast import seconds_for
from gpfc.gp.evolution.loop import evolve
from gpfc.gp.evolution.pareto import Front
from gpfc.gp.evolution.search import Search
from gpfc.gp.trees.population import trees_of
from gpfc.gp.trees.printing import formula
from gpfc.methods.base.context import CURRENT, SearchContext
from gpfc.methods.base.search_builder import SearchBuilder, Searches
from gpfc.model.feature_sets import features_in
from gpfc.model.model import FrontRow, HistoryRow

LONG_FIT_SECONDS = 3600


class SearchResults(NamedTuple):
    fitness: float  # the mean over the searches
    evaluations: int
    history: list[HistoryRow]
    pareto_front: list[FrontRow]


def run_searches(searches: Searches, builder: SearchBuilder, names: Sequence[str]) -> SearchResults:
    """Run each search, and add its best trees to `builder.found` before the next one is made."""
    settings = builder.settings
    observer = _print_generation if settings["verbose"] else None
    context = CURRENT.get() or SearchContext(None, observer, _warn_if_long)
    if context.executors:
        return _run_on(context.executors, context, searches, builder, names)
    n_threads = effective_n_jobs(settings["n_jobs"])
    with ThreadPoolExecutor(n_threads) as threads:
        executors = LocalExecutors(n_threads, threads if n_threads > 1 else None)
        return _run_on(executors, context, searches, builder, names)


def _run_on(
    executors: Executors,
    context: SearchContext,
    searches: Searches,
    builder: SearchBuilder,
    names: Sequence[str],
) -> SearchResults:
    fitnesses, history, evaluations = [], [], 0
    front: list[FrontRow] = []
    for number, search in enumerate(searches):
        if context.forecast and not number:
            n_useful = min(len(executors), search.islands) if search.islands > 1 else len(executors)
            context.forecast(len(searches) * seconds_for(search) / n_useful)
        for state in evolve(search, executors):
            evaluations += search.population_size
            history.append(
                HistoryRow(
                    number, state.number, state.best_fitness, state.mean_size, state.distinct
                )
            )
            if context.observer:
                context.observer(history[-1], len(searches))
        builder.found += state.best_trees
        fitnesses.append(state.best_fitness)
        front += _front_rows(number, search, state.archive.front(), names)
    return SearchResults(fmean(fitnesses or [0.0]), evaluations, history, front)


def _front_rows(
    number: int, search: Search, front: Front, names: Sequence[str]
) -> Iterator[FrontRow]:
    if search.expand is None:
        return
    for k, fitness in enumerate(front.fitness.tolist()):
        trees = list(map(search.expand, trees_of(front.individuals, k)))
        used = {feature: names[feature] for feature in features_in(trees).tolist()}
        formulas = [formula(tree, used, search.custom) for tree in trees]
        yield FrontRow(number, fitness, sum(map(len, trees)), len(used), formulas)


def _warn_if_long(seconds: float) -> None:
    if seconds > LONG_FIT_SECONDS:
        warnings.warn(
            f"This fit may take {seconds / 3600:,.1f} hours. To shorten it, raise n_jobs, lower "
            "population_size or generations, or give fewer rows.",
            stacklevel=6,
        )


def _print_generation(row: HistoryRow, n_searches: int) -> None:
    search = f"search {row.search + 1}/{n_searches}, " if n_searches > 1 else ""
    print(
        f"{search}generation {row.generation}: best fitness {row.best_fitness:.4f}, "
        f"mean size {row.mean_size:.1f}, {row.distinct:.0%} distinct",
        file=sys.stderr,
    )

"""The parts of a report about single data sets and methods, from the searches to the settings."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from gpfc.report.chart_style import Palette
from gpfc.report.parts import Chart, Part, ReportTable, as_text
from gpfc.report.sweep import confusion as confusion_tables
from gpfc.report.sweep import searches as search_tables
from gpfc.report.sweep.charts import accuracy as accuracy_charts
from gpfc.report.sweep.charts import searches as search_charts
from gpfc.report.sweep.charts import trees
from gpfc.report.sweep.naming import assignments, file_names, protocol, span, spelt
from gpfc.report.sweep.reducing import MOST_FRONTS
from gpfc.report.sweep.study import MOST_DRAWN, Study

# The parameters that change how a search moves, and not what it measures. Any other may do both.
_OF_THE_SEARCH = {
    *("population_size", "generations", "early_stop", "elitism", "selection", "tournament_size"),
    *("crossover_rate", "mutation_rate", "mutation_depth", "inner_node_rate", "local_search"),
    *("initial_depth", "max_depth", "leaf_rate", "constant_rate", "constant_range", "functions"),
    *("islands", "migration_interval", "engine", "feature_set", "n_jobs", "verbose"),
}


def searches(study: Study, palette: Palette) -> Iterator[Part]:
    fitness = study.curves.setup.map(study.setups.settings.map(fitness_function))
    curves = study.with_names(study.curves.assign(fitness=fitness))
    for problem, name in file_names(curves.dataset.unique()).items():
        yield Chart(
            f"convergence_{name}",
            f"Convergence and tree size on {study.titles[problem]}",
            "Methods share a panel only if they share a fitness function. A run that stopped "
            "early keeps its last values, and a run of several searches counts with their mean.",
            partial(search_charts.convergence, curves[curves.dataset == problem], palette),
        )
    if len(runs := search_tables.timed_runs(study)):
        yield from search_tables.times(study, runs)
        runs = study.with_names(runs[["setup", "fit_seconds"]])
        runs = runs.assign(dataset=runs.dataset.map(study.titles))
        yield Chart("times", "Run times", "", partial(search_charts.times, runs, palette))


def fitness_function(settings: dict[str, Any]) -> str:
    """Return a text that is equal for two configurations only if their fitness function is."""
    parameters = settings["changed_parameters"]
    own = {key: value for key, value in sorted(parameters.items()) if key not in _OF_THE_SEARCH}
    has_own_code = "fitness" in own or "arguments" in settings
    return spelt([settings["estimator"], own, has_own_code and settings.get("sources_sha256")])


def formulas(study: Study) -> Iterator[Part]:
    if len(study.best):
        yield from search_tables.formulas(study)
    for setup in _drawn(study, study.best.index):
        run = study.best.loc[setup.number]
        source = f"cv.seed {run.cv_seed}, seed {run.seed}, fold {run.fold}."
        if drawn := trees.drawable(run.formulas):
            n_left = len(run.formulas) - len(drawn)
            yield Chart(
                f"trees_{setup.file_name}",
                f"The fittest trees of {setup.title}"
                + f" ({len(drawn)} of {len(run.formulas)})" * bool(n_left),
                f"The run with {source}" + " The others are too large or too many." * bool(n_left),
                partial(trees.drawing, drawn),
            )
        yield Chart(
            f"samples_{setup.file_name}",
            f"Samples in the constructed features of {setup.title}",
            f"The run with {source} Points are jittered by 1% of the range.",
            partial(search_charts.samples, run),
        )


def pareto_fronts(study: Study, palette: Palette) -> Iterator[Part]:
    yield from search_tables.pareto_fronts(study)
    for setup in _drawn(study, study.best.index[study.best.pareto_nodes.notna()]):
        best = study.best.loc[[setup.number]]
        others = study.fronts[study.fronts.setup == setup.number]
        others = others[others.run != best.run.iloc[0]].head(MOST_FRONTS)
        points = search_tables.pareto_points(best), search_tables.pareto_points(others)
        yield Chart(
            f"pareto_front_{setup.file_name}",
            f"Pareto fronts of {setup.title}",
            f"The best fitness at each size, in the best run and up to {MOST_FRONTS} others.",
            partial(search_charts.pareto_fronts, *points, palette.colour(setup.arm)),
        )


def genes(study: Study, palette: Palette) -> Iterator[Part]:
    shares = search_tables.gene_shares(study)
    if shares.empty:
        return
    yield from search_tables.stability(study)
    yield from search_tables.genes(study, shares)
    for setup in _drawn(study, shares.setup.unique()):
        own = shares[shares.setup == setup.number]
        draw = partial(search_charts.genes, own, palette.colour(setup.arm))
        yield Chart(f"genes_{setup.file_name}", f"Features chosen by {setup.title}", "", draw)


def confusion(study: Study) -> Iterator[Part]:
    counts = confusion_tables.shares(study)
    yield from confusion_tables.confusion(study, counts)
    for setup in _drawn(study, study.setups.index):
        yield Chart(
            f"confusion_{setup.file_name}",
            f"Confusion matrix of {setup.title}, in percent of each row",
            "",
            partial(accuracy_charts.confusion, counts[counts.setup == setup.number]),
        )


def settings(study: Study) -> Iterator[Part]:
    setups, runs = study.setups, study.runs.groupby("setup")
    changed = [assignments(own["changed_parameters"]) for own in setups.settings]
    frame = study.with_names(
        pd.DataFrame(
            {
                "setup": setups.index,
                "folder": setups.folder,
                "config": setups.config,
                "changed_parameters": changed,
                "cv_folds": [own["cv_folds"] for own in setups.settings],
                "cv_seed": setups.cv_seed,
                "missing_rate": setups.missing_rate,
                "protocol": setups.settings.map(protocol),
                "splits": setups.splits,
                "runs": runs.size(),
            }
        )
    )
    shown = frame.assign(cv_seed=runs.cv_seed.agg(span)).drop(columns="cv_folds")
    note = (
        "Each config is a file in the folder's configs/, with all parameters and library versions."
    )
    yield ReportTable("settings", "What was run", note, frame, as_text(shown, missing_rate="g"), 5)


class _Drawn(NamedTuple):
    number: int
    arm: str
    file_name: str
    title: str


def _drawn(study: Study, numbers: Iterable[int]) -> list[_Drawn]:
    """Return the setups, among those numbered, that get figures of their own.

    The reference comes first, then one arm of each other method, and then the rest.
    """
    setups = study.setups.loc[list(numbers)]
    setups = setups.assign(
        is_other=setups.arm != study.reference, is_baseline=setups.method == "baseline"
    ).sort_values("is_other", kind="stable")
    setups["repeat"] = setups.groupby(["dataset", "method"]).cumcount()
    chosen = setups.sort_values(["repeat", "is_other", "is_baseline"], kind="stable")
    chosen = chosen.head(MOST_DRAWN).sort_index()
    names = file_names(f"{row.problem} {row.arm}" for row in chosen.itertuples())
    return [
        _Drawn(row.Index, row.arm, name, f"{row.arm} on {study.titles[row.problem]}")
        for row, name in zip(chosen.itertuples(), names.values(), strict=True)
    ]

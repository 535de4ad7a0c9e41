"""From checked settings to a list of runs, refusing any that their data cannot support."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from gpfc.classifiers import CLASSIFIERS, weka
from gpfc.errors import GpfcError
from gpfc.evaluation.dataset import Dataset
from gpfc.evaluation.estimators import refuses_missing_values
from gpfc.evaluation.protocols import FIXED_TEST_SET
from gpfc.experiment.check_config import RunRequest, SweepSettings
from gpfc.experiment.choices import ClassifierChoice
from gpfc.experiment.compose import MOST_RUNS
from gpfc.experiment.data_sources import Loaded, load_sources
from gpfc.experiment.late_reads import require_unchanged
from gpfc.experiment.origins import data_origin, origin_of, user_sources
from gpfc.experiment.run import Run
from gpfc.experiment.run_config import Configuration
from gpfc.methods.base.search_builder import population_size
from gpfc.model.inputs import require_finite
from gpfc.preprocessing.imputation import MICE, MOST_MICE_FEATURES
from gpfc.preprocessing.scaling import Scaler
from gpfc.results.documents import read_descriptions
from gpfc.results.schema import CLASSIFIER_CONFIGS, CONFIGS, RunKey
from gpfc.results.writing import StoredRuns, Writer, combined, require_own_folder


@dataclass(frozen=True)
class Plan:
    """Every run of a sweep, stored or not, with the data that it needs."""

    runs: list[Run]
    datasets: Mapping[str, Dataset]  # by the `config` hash
    configs: Mapping[str, dict[str, Any]]  # the description of each hash
    reading_notes: list[str]  # what was read from users' files
    left_out: str | None  # which classifiers cannot run here, and what to install

    def wanted(self) -> list[tuple[RunKey, tuple[str, ...]]]:
        """Return each run's key with the ids of its classifiers."""
        return [(run.key, tuple(choice.id for choice in run.classifiers)) for run in self.runs]

    def describe_to(self, writer: Writer) -> None:
        """Record the settings and the user's code behind each hash."""
        for config, description in self.configs.items():
            writer.add_config(config, description)
        classifiers = {c.id: c for run in self.runs for c in run.classifiers}.values()
        for choice in classifiers:
            if choice.config and choice.description:
                origin = origin_of(choice.code.files)
                described = {"name": choice.name, **choice.description, **origin}
                writer.add_config(choice.config, described, CLASSIFIER_CONFIGS)
        methods = {run.key.config: run.configuration.method for run in self.runs}.values()
        codes = [*(method.code for method in methods), *(choice.code for choice in classifiers)]
        writer.add_code({source for code in codes for source in user_sources(code.files)})


def make_plan(sweep: SweepSettings) -> Plan:
    require_own_folder(sweep.output)
    _require_few_enough(sweep)
    unavailable = _unavailable(sweep)
    notes: list[str] = []
    stored = read_descriptions(sweep.output, CONFIGS).values()
    loaded = load_sources((request.source for request in sweep.requests), stored, notes)
    plan = _Planner()
    for request in sweep.requests:
        classifiers = {c.id: c for c in request.classifiers if c.name not in unavailable}
        if not classifiers:
            raise GpfcError(_advice(unavailable))
        for dataset in loaded[request.source]:
            plan.add(request, dataset, classifiers)
    of_classifiers = {c.config for request in sweep.requests for c in request.classifiers}
    require_unchanged(sweep.output, of_classifiers | plan.configs.keys())
    left_out = _advice(unavailable) if unavailable else None
    return Plan(list(plan.runs.values()), plan.datasets, plan.configs, notes, left_out)


def _require_few_enough(sweep: SweepSettings) -> None:
    sizes = {own: len(own.tables()) or 1 for own in {request.source for request in sweep.requests}}
    counts = (sizes[r.source] * len(r.seeds) * r.repeats * len(r.folds) for r in sweep.requests)
    if sum(counts) > MOST_RUNS:
        raise GpfcError(
            f"The sweep has more than {MOST_RUNS:,} runs. Split it over several commands."
        )


class _Planner:
    """Collects runs, and checks each configuration and each split of a data set once."""

    def __init__(self) -> None:
        self.runs: dict[RunKey, Run] = {}
        self.datasets: dict[str, Dataset] = {}
        self.configs: dict[str, dict[str, Any]] = {}
        self._checked: set[Hashable] = set()

    def add(
        self, request: RunRequest, dataset: Loaded, classifiers: dict[str, ClassifierChoice]
    ) -> None:
        first, data = replace(request.configuration, dataset=dataset.name), dataset.data
        if data.n_test_rows:  # the sweep's other data sets may still be split
            first = replace(first, splitting=FIXED_TEST_SET)
            request = replace(request, repeats=1, folds=[0])
        config = first.hash(data)
        shared = first.dataset, first.method.name, first.impute, first.missing_rate, first.permuted
        for cv_seed in range(first.splitting.seed, first.splitting.seed + request.repeats):
            asked = replace(first, splitting=first.splitting._replace(seed=cv_seed))
            self._check(asked, config, data)
            for seed, fold in product(request.seeds, request.folds):
                key = RunKey(*shared, cv_seed, config, seed, fold)
                earlier = {c.id: c for c in self.runs[key].classifiers} if key in self.runs else {}
                self.runs[key] = Run(key, asked, tuple((earlier | classifiers).values()))
        if config not in self.configs:
            self.datasets[config], self.configs[config] = data, first.description(data)
        file = dataset.path
        read = data_origin(request.dataset_section, request.source, file) if file else None
        origin = origin_of(first.method.code.files, read)
        self.configs[config] = combined(self.configs[config], origin)
        if dataset.path:
            self.configs[config].setdefault("path", dataset.path.as_posix())
        if request.repeats > 1:
            self.configs[config]["cv_repeats"] = request.repeats

    def _check(self, asked: Configuration, config: str, data: Dataset) -> None:
        try:
            if self._is_new((data.digest, asked.splitting)):
                asked.splitting.check(data)
            if self._is_new((config, asked.impute, asked.missing_rate, asked.missing_features)):
                _check_missing_values(asked, data)
                _check_values(asked, data)
        except GpfcError as error:
            raise GpfcError(f"{asked.method.name} cannot run on {asked.dataset}. {error}") from None

    def _is_new(self, what: Hashable) -> bool:
        is_new = what not in self._checked
        self._checked.add(what)
        return is_new


def unfinished_runs(plan: Plan, stored: StoredRuns) -> list[Run]:
    """Return what is left to do. A run that lacks only some scores gets its stored model."""
    unfinished = []
    for run in plan.runs:
        unscored = tuple(c for c in run.classifiers if c.id not in stored.scored[run.key])
        if unscored or (run.searches and run.key not in stored.searched):
            unfinished.append(replace(run, classifiers=unscored))
    models = stored.models({run.key for run in unfinished})
    return [replace(run, model=models.get(run.key, run.model)) for run in unfinished]


def _unavailable(sweep: SweepSettings) -> dict[str, str]:
    """Return the sweep's classifiers that cannot run here, with what each lacks."""
    wanted = {choice.name for request in sweep.requests for choice in request.classifiers}
    trees = {name: own.weka_tree for name, own in CLASSIFIERS.items() if name in wanted}
    lacking = {name: weka.what_is_lacking(tree) for name, tree in trees.items() if tree}
    return {name: lack for name, lack in lacking.items() if lack}


def _advice(unavailable: Mapping[str, str]) -> str:
    return f"To score with {', '.join(unavailable)}, install {max(unavailable.values(), key=len)}."


def _check_values(asked: Configuration, data: Dataset) -> None:
    require_finite(data.X.to_numpy(), list(data.X.columns), "It", missing_allowed=True)
    if asked.method.scaling:
        Scaler.fit(asked.method.scaling, data.X.to_numpy().T)
    if asked.method.is_constructor:
        population_size(asked.method.parameters, data.X.shape[1])


def _check_missing_values(asked: Configuration, data: Dataset) -> None:
    n_features, n_missing = data.X.shape[1], np.isnan(data.X.to_numpy()).sum()
    if asked.missing_features and asked.missing_features[-1] >= n_features:
        raise GpfcError(
            f"missing.features names column {asked.missing_features[-1]}, and its columns "
            f"count from 0 to {n_features - 1}."
        )
    if asked.missing_rate and asked.missing_mechanism == "mar" and n_features == 1:
        raise GpfcError("missing.mechanism=mar needs a second column as the cause. Use another.")
    if not (n_missing or asked.missing_rate):
        return
    alternatives = "method=igpmfc, or multgpfc or gpfc with method.intervals=true"
    if asked.impute == "none" and refuses_missing_values(asked.method.unfitted):
        cause = f"It has {n_missing:,}" if n_missing else f"missing.rate={asked.missing_rate} makes"
        raise GpfcError(
            f"{cause} missing values, which this method cannot take. "
            f"Add impute=mean, or use {alternatives}."
        )
    if asked.impute in MICE and asked.method.scaling == "log":
        raise GpfcError(
            f"impute={asked.impute} can fill in values of -1 or less, which method.scaling=log "
            "cannot take. Use impute=mean, or another scaling."
        )
    if asked.impute in MICE and n_features > MOST_MICE_FEATURES:
        raise GpfcError(
            f"impute={asked.impute} regresses each feature on all others, and takes up to "
            f"{MOST_MICE_FEATURES} features, not {n_features:,}. "
            f"Use impute=mean or, with no imputation, {alternatives}."
        )

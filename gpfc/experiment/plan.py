"""From checked settings to runs, refusing any that their data cannot support."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gpfc.data.catalog import load_dataset
from gpfc.data.scaling import Scaler
from gpfc.errors import GpfcError
from gpfc.experiment.composing import MOST_RUNS
from gpfc.experiment.run import Run
from gpfc.experiment.settings import Sweep
from gpfc.experiment.setup import Dataset, Setup
from gpfc.methods.inputs import encode_labels
from gpfc.results.schema import RunKey
from gpfc.results.writing import Writer


@dataclass(frozen=True)
class Plan:
    runs: list[Run]
    datasets: Mapping[str, Dataset]
    configs: Mapping[str, dict[str, Any]]

    def wanted(self) -> list[tuple[RunKey, tuple[str, ...]]]:
        """Each run's key with its classifiers, for the packages that know nothing of a Run."""
        return [(run.key, run.classifiers) for run in self.runs]


def make_plan(sweep: Sweep) -> Plan:
    if sum(len(job.seeds) * len(job.folds) for job in sweep.jobs) > MOST_RUNS:
        raise GpfcError(
            f"The sweep has more than {MOST_RUNS:,} runs. Split it over several commands."
        )
    datasets = {
        name: _load(name) for name in dict.fromkeys(job.setup.dataset for job in sweep.jobs)
    }
    runs: dict[RunKey, Run] = {}
    configs = {}
    for job in sweep.jobs:
        setup, data = job.setup, datasets[job.setup.dataset]
        config = setup.config(data)
        if config not in configs:
            _check(setup, data)
            configs[config] = setup.description(data)
        shared = (setup.dataset, setup.method, "none", 0.0, setup.permuted, setup.cv_seed, config)
        for seed in job.seeds:
            for fold in job.folds:
                key = RunKey(*shared, seed, fold)
                earlier = runs[key].classifiers if key in runs else ()
                runs[key] = Run(key, setup, tuple(dict.fromkeys([*earlier, *job.classifiers])))
    return Plan(list(runs.values()), datasets, configs)


def missing_runs(plan: Plan, stored: Writer) -> list[Run]:
    """What is left to do. A run that lacks only some scores gets its stored model."""
    missing = []
    for run in plan.runs:
        unscored = tuple(name for name in run.classifiers if name not in stored.scored[run.key])
        run = replace(run, classifiers=unscored, model=stored.models.get(run.key))
        if run.classifiers or run.searches:
            missing.append(run)
    return missing


def _load(name: str) -> Dataset:
    X, y = load_dataset(name)
    classes, labels = encode_labels(y)
    return Dataset(X, classes.tolist(), labels)


def _check(setup: Setup, data: Dataset) -> None:
    try:
        if setup.n_folds > len(data.labels):
            raise GpfcError(
                f"cv.folds={setup.n_folds} is more than its {len(data.labels)} samples. Lower it."
            )
        if np.count_nonzero(np.bincount(data.labels) >= 2) < 2:
            raise GpfcError(
                "A training fold would hold only one class. "
                "Give at least two classes with two samples each."
            )
        Scaler.fit(setup.parameters["scaling"], data.X.to_numpy().T)
        if setup.estimator:
            if data.X.isna().any(axis=None):
                raise GpfcError(
                    f"It has {data.X.isna().to_numpy().sum():,} missing values, which this method "
                    "cannot take. Use method=baseline, or a complete data set."
                )
            setup.estimator(**setup.parameters)._checked_data(data.X, data.labels)
    except GpfcError as error:
        raise GpfcError(f"{setup.method} cannot run on {setup.dataset}. {error}") from None

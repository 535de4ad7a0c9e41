"""One run: split, search on the training fold, and score."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from filelock import FileLock

from gpfc.compiled import Floats, Ints, cache_folder
from gpfc.data.folds import weka_folds
from gpfc.data.scaling import Scaler
from gpfc.experiment.scoring import score
from gpfc.experiment.setup import Dataset, Setup
from gpfc.gp.hosts import Hosts
from gpfc.learners import LEARNERS
from gpfc.methods.base import FeatureConstructor
from gpfc.methods.feature_map import FeatureMap
from gpfc.methods.feature_sets import member_trees
from gpfc.methods.model import HistoryRow, Model
from gpfc.results.schema import Rows, RunKey


@dataclass(frozen=True)
class Run:
    key: RunKey
    setup: Setup
    classifiers: tuple[str, ...]
    model: str | None = None  # a stored model, to be scored without a search

    @property
    def searches(self) -> bool:
        return self.setup.estimator is not None and self.model is None


class Status(NamedTuple):
    generation: int  # those done, over all of the run's searches
    generations: int


def execute(hosts: Hosts, set_status: Callable[[Status], None], run: Run, data: Dataset) -> Rows:
    setup, labels = run.setup, data.labels
    if setup.permuted:
        labels = np.random.RandomState(run.key.seed).permutation(labels)
    fold = weka_folds(labels, setup.n_folds, setup.cv_seed)[run.key.fold]
    rows: Rows = {"scores": [], "predictions": []}

    model = Model.from_json(run.model) if run.model else None
    if setup.estimator and not model:
        generations = setup.parameters["generations"]

        def observe(row: HistoryRow, n_searches: int) -> None:
            done = row.search * generations + row.generation + 1
            set_status(Status(done, n_searches * generations))

        random_state = int(
            np.random.SeedSequence([run.key.seed, run.key.fold]).generate_state(1)[0]
        )
        estimator = setup.estimator(**setup.parameters, random_state=random_state)
        began = time.perf_counter()
        model = estimator._fit_on(
            data.X.iloc[fold.train], labels[fold.train], hosts, observe
        )._model
        rows["individuals"] = [_individual(model, time.perf_counter() - began)]
        rows["history"] = [row._asdict() for row in model.history]

    for feature_set, features in _feature_sets(setup, model, data.X.to_numpy(), fold.train):
        for classifier in run.classifiers:
            scores, predicted = score(classifier, features, labels, len(data.classes), fold)
            names = {"feature_set": feature_set, "classifier": classifier}
            rows["scores"].append(names | scores)
            rows["predictions"] += [
                names
                | {"row": row, "actual": data.classes[labels[row]], "predicted": data.classes[p]}
                for row, p in zip(fold.test.tolist(), predicted, strict=True)
            ]
    return rows


def _individual(model: Model, seconds: float) -> dict[str, Any]:
    return {
        "fitness": model.fitness,
        "formulas": model.formulas(),
        "selected": model.selected(),
        "model": model.to_json(),
        "random_state": model.parameters["random_state"],
        "evaluations": model.evaluations,
        "search_seconds": seconds,
    }


def _feature_sets(
    setup: Setup, model: Model | None, X: Floats, train: Ints
) -> Iterator[tuple[str, Floats]]:
    """Each feature set of the method for all samples, learnt from the training rows alone."""
    scaling, X_train = setup.parameters["scaling"], X[train]
    if not (setup.estimator and model):
        yield "full", Scaler.fit(scaling, X_train.T)(X.T).T
        return
    for name in setup.estimator._feature_sets:
        trees = member_trees(name, model.trees, X.shape[1])
        features = FeatureMap.fit(trees, scaling, X_train)
        yield name, features(X[:, features.inputs])


def warm_up(
    hosts: Hosts,
    _set_status: object,
    estimators: Sequence[type[FeatureConstructor]],
    classifiers: Sequence[str],
) -> None:
    """Load the kernels before any run is timed. The lock makes one worker per node compile them."""
    X, labels = np.arange(16.0).reshape(8, 2), np.arange(8) % 2
    folder = cache_folder()
    with FileLock(folder / "compiling.lock") if folder else nullcontext():
        for estimator in estimators:
            small = estimator().set_params(population_size=4, generations=2, early_stop=False)
            small._fit_on(X, labels, hosts)
        for name in classifiers:
            LEARNERS[name](X, labels, 2, X)

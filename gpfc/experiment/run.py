"""One run: a configuration, a seed and a fold, evaluated and turned into rows of the tables."""

import random
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.frozen import FrozenEstimator
from threadpoolctl import threadpool_limits

from gpfc.cluster.sent_modules import importing
from gpfc.errors import GpfcError
from gpfc.evaluation.cross_validation import ClassifierResult, FoldResult, evaluate_fold
from gpfc.evaluation.dataset import Dataset
from gpfc.evaluation.estimators import seeded
from gpfc.evaluation.metrics import measures
from gpfc.evaluation.removal import with_values_removed
from gpfc.evaluation.splits import Fold
from gpfc.experiment import provenance
from gpfc.experiment.choices import ClassifierChoice, Method
from gpfc.experiment.late_reads import noting_reads
from gpfc.experiment.run_config import Configuration
from gpfc.gp.evolution.executors import Executors
from gpfc.gp.user_code import explain
from gpfc.methods.base.context import scoring_every_row, searching
from gpfc.methods.base.loading import load
from gpfc.methods.base.state import model_of
from gpfc.methods.formula_classifier import FormulaClassifier
from gpfc.methods.formula_classifier.fingerprinting import fingerprints_of
from gpfc.model import model_file
from gpfc.model.model import HistoryRow
from gpfc.preprocessing.encoding import Categories, categories_read
from gpfc.preprocessing.imputation import imputed
from gpfc.results.schema import LATE_READS, Rows, RunKey

_MOST_STORED_SAMPLES = 256


@dataclass(frozen=True)
class Run:
    key: RunKey
    configuration: Configuration
    classifiers: tuple[ClassifierChoice, ...]
    model: str | None = None  # a stored model, to be scored without a search

    @property
    def searches(self) -> bool:
        """Whether the run will find a model that is stored."""
        return self.configuration.method.is_constructor and self.model is None


class Status(NamedTuple):
    generation: int  # those done, over all of the run's searches
    generations: int


def execute(
    executors: Executors, set_status: Callable[[Status], None], run: Run, data: Dataset
) -> Rows:
    """Do a run. Any failure becomes a message here, where the traceback has the user's line."""
    choices: dict[str, Method | ClassifierChoice] = {run.key.config: run.configuration.method}
    choices |= {choice.config: choice for choice in run.classifiers if choice.config}
    modules = tuple(module for choice in choices.values() for module in choice.code.modules)
    try:
        with importing(modules), noting_reads(choices) as reads:
            rows = _execute(executors, set_status, run, data)
        return rows | {LATE_READS: reads} if reads else rows
    except GpfcError as error:
        raise GpfcError(str(error)) from None
    except (Exception, SystemExit) as error:
        if type(error).__module__.startswith("ray."):  # a lost worker, after which a run is retried
            raise
        raise GpfcError(explain(error)) from None


def _execute(
    executors: Executors, set_status: Callable[[Status], None], run: Run, data: Dataset
) -> Rows:
    began = time.perf_counter()
    categories = data.X.attrs.get("categories", {})
    data, fold = _prepared(run, data)
    method, seed = _estimator(run), run.key.seed
    classifiers = {choice.id: choice for choice in run.classifiers}
    # These reach what has no random_state of its own, such as a score function or a splitter.
    np.random.seed(seed)
    random.seed(seed)

    def observe(row: HistoryRow, n_searches: int) -> None:
        if run.searches:
            done = row.search * method.generations + row.generation + 1
            set_status(Status(done, n_searches * method.generations))

    is_classifier = run.configuration.method.is_classifier
    functions = {} if is_classifier else {id: c.function(seed) for id, c in classifiers.items()}
    with searching(executors, observe), threadpool_limits(1):
        result = evaluate_fold(method, data, fold, functions, score_training_rows=True)
    rows: Rows = {"scores": [], "predictions": []}
    for outcome in result.by_classifier:
        choice = classifiers[outcome.classifier]
        names = {
            "feature_set": outcome.feature_set,
            "classifier": choice.name,
            "classifier_config": choice.config,
        }
        rows["scores"].append(names | _scores(outcome, data, fold))
        rows["predictions"] += [names | row for row in _predictions(outcome, data, fold)]
    if run.searches:
        with scoring_every_row():
            rows["individuals"] = [_individual(result, data, fold, categories)]
        rows["history"] = result.fitted.history_.to_dict("records")
    estimators = [run.configuration.method.unfitted, *(c.unfitted for c in run.classifiers)]
    timings = {
        "fit_seconds": None if run.model else result.fit_seconds,
        "seconds": time.perf_counter() - began,
    }
    origin = provenance.of_worker(own for own in estimators if own is not None)
    rows["runs"] = [{"classifiers": ",".join(sorted(classifiers)), **timings, **origin}]
    return rows


def _prepared(run: Run, data: Dataset) -> tuple[Dataset, Fold]:
    """Permute the labels, split, and then remove and impute values, as far as each is asked for."""
    asked, labels, seed = run.configuration, data.labels, run.key.seed
    if asked.permuted:
        labels = np.random.RandomState(seed).permutation(labels)
    fold = asked.splitting.folds(data, labels)[run.key.fold]
    values = with_values_removed(
        data.X.to_numpy(), asked.missing_rate, asked.missing_features, seed, asked.missing_mechanism
    )
    values = imputed(asked.impute, values, fold.train, seed)
    return replace(data, X=pd.DataFrame(values, columns=data.X.columns), labels=labels), fold


def _estimator(run: Run) -> BaseEstimator:
    """Return the run's method with its seed, or its stored model."""
    method = run.configuration.method
    if not method.is_constructor:
        return seeded(method.unfitted, run.key.seed)
    if run.model:
        stored: Any = load(run.model, list(filter(callable, method.unfitted.functions)))
        stored.constructor_.feature_sets = method.unfitted.feature_sets  # a file does not hold them
        return FrozenEstimator(stored.constructor_)
    random_state = np.random.SeedSequence([run.key.seed, run.key.fold]).generate_state(1)[0]
    return clone(method.unfitted).set_params(random_state=int(random_state))


def _scores(outcome: ClassifierResult, data: Dataset, fold: Fold) -> dict[str, Any]:
    return {
        **measures(data.labels[fold.test], outcome.test),
        "n_features": outcome.n_features,
        "n_inputs": outcome.n_inputs,
        "train_accuracy": outcome.train_accuracy,
        "model_size": outcome.test.model_size,
    }


def _predictions(outcome: ClassifierResult, data: Dataset, fold: Fold) -> list[dict[str, Any]]:
    probabilities = outcome.test.probabilities
    return [
        {
            "row": row,
            "actual": data.classes[data.labels[row]],
            "predicted": data.classes[outcome.test.labels[place]],
            "probabilities": None if probabilities is None else probabilities[place].tolist(),
        }
        for place, row in enumerate(fold.test.tolist())
    ]


def _individual(
    result: FoldResult, data: Dataset, fold: Fold, categories: Categories
) -> dict[str, Any]:
    fitted, classes = result.fitted, np.array(data.classes)[data.labels]
    X_train, y_train = data.X.iloc[fold.train], classes[fold.train]
    model = model_of(FormulaClassifier(FrozenEstimator(fitted)).fit(X_train, y_train))
    # A run sees only indicators. Its model needs the categories, to tell one that is unseen.
    model = replace(model, categories=categories_read(list(model.names.values()), categories))
    if data.raw is not None:  # new samples come raw, so the training samples are recognised raw
        model, raw = replace(model, normalization=data.normalization), data.raw.iloc[fold.train]
        raw = raw if fitted.accepts_missing_values() else raw.fillna(0)  # the run imputed those
        model = replace(model, fingerprints=fingerprints_of(model, raw, y_train))
    # The formulas' values on evenly spaced samples let a report plot them without the data.
    n_samples = min(len(classes), _MOST_STORED_SAMPLES)
    samples = np.linspace(0, len(classes) - 1, n_samples).round().astype(int)
    constructed = fitted.with_feature_set("constructed", X_train, y_train)
    return {
        "fitness": fitted.fitness_,
        "formulas": fitted.formulas_,
        "selected": fitted.selected_features_,
        "model": model_file.to_json(model),
        "random_state": fitted.random_state,
        "evaluations": fitted.evaluations_,
        "search_seconds": result.fit_seconds,
        "sample_classes": classes[samples].tolist(),
        "sample_tested": np.isin(samples, fold.test).tolist(),
        "sample_outputs": constructed.transform(data.X.iloc[samples]).T.tolist(),
        **{f"pareto_{name}": column.tolist() for name, column in fitted.pareto_front_.items()},
    }

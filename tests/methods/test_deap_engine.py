"""A user's primitives and fitness with engine="deap"."""

import random

import numpy as np
import pandas as pd
import pytest
from sweeps import table

import gpfc
from gpfc import GPFC, IGPMFC, FormulaClassifier, GpfcError, MultGPFC
from gpfc.experiment.check_config import checked_sweep
from gpfc.experiment.compose import compose_sweep
from gpfc.experiment.plan_runs import make_plan
from gpfc.gp.trees import nodes
from gpfc.methods.base.state import model_of

SMALL = {"population_size": 60, "generations": 5, "engine": "deap", "random_state": 0}


def contrast(a, b, c, d):
    return a + b - c - d


def correlation(features, labels):
    return abs(np.corrcoef(features[:, 0], labels)[0, 1])


def test_a_new_primitive_and_fitness_find_a_planted_rule(genes):
    X = genes[0].iloc[:, :4].set_axis(list("abcd"), axis=1)
    y = contrast(X.a, X.b, X.c, X.d) > 0
    settings = {"functions": [contrast], "fitness": correlation, "max_depth": 2, "scaling": "none"}
    model = GPFC(**SMALL | {"population_size": 200}, **settings).fit(X, y)
    assert sorted(model.selected_features_) == list("abcd")
    values = eval(model.formulas_[0], {"contrast": contrast}, dict(X))
    np.testing.assert_array_equal(model.transform(X)[:, 0], values)
    assert model.fitness_ == pytest.approx(correlation(values.to_numpy()[:, None], y))


@pytest.mark.parametrize("method", [GPFC, MultGPFC])
def test_the_search_keeps_the_depth_limit_and_a_seed_fixes_it(method, genes):
    settings = SMALL | {"functions": ["+", "-", "if", np.tanh], "max_depth": 4, "early_stop": False}
    random.seed(5)
    first, threaded = (method(**settings, n_jobs=n).fit(*genes) for n in (1, 3))
    assert random.random() == random.Random(5).random()
    assert first.formulas_ == threaded.formulas_
    pd.testing.assert_frame_equal(first.history_, threaded.history_)
    assert first.formulas_ != method(**settings | {"random_state": 1}).fit(*genes).formulas_
    depths = [
        nodes.reduce_tree(t, lambda _, d: 1 + max(d, default=0)) for t in model_of(first).trees
    ]
    assert max(depths) <= 4


@pytest.mark.parametrize("crossover_rate", [0, 1])
def test_each_operator_improves_on_the_first_generation(crossover_rate, genes):
    rates = {"crossover_rate": crossover_rate, "mutation_rate": 1 - crossover_rate}
    X, y = genes[0], genes[0].sum(axis=1) > 50
    model = GPFC(**SMALL, **rates, functions=["+", "-"], fitness=correlation)
    best = model.fit(X, y).history_.best_fitness
    assert best.iloc[-1] > best[0]


def test_loading_takes_the_function_again(genes, tmp_path):
    constructor = GPFC(**SMALL, functions=[contrast], fitness=correlation, feature_set="subtrees")
    model = FormulaClassifier(constructor).fit(*genes)
    model.save(tmp_path / "m.json")
    loaded = gpfc.load(tmp_path / "m.json", functions=[contrast])
    np.testing.assert_array_equal(loaded.predict_proba(genes[0]), model.predict_proba(genes[0]))
    with pytest.raises(GpfcError, match="calls the Python function 'contrast'"):
        gpfc.load(tmp_path / "m.json")

    def changed(a, b, c, d):
        return a

    changed.__name__ = "contrast"
    with pytest.warns(UserWarning, match="contrast has other source"):
        gpfc.load(tmp_path / "m.json", functions=[changed])


def total(a):
    return a.sum()


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (GPFC(**SMALL, functions=[lambda a: a]), "'<lambda>' is not free"),
        (GPFC(**SMALL, functions=[total]), r"total returned the shape \(\)"),
        (GPFC(**SMALL, fitness=lambda features, labels: labels), "return one number"),
        (GPFC(**SMALL, fitness=lambda features, labels: np.nan), "has no fitness"),
        (IGPMFC(**SMALL, functions=[contrast]), "no intervals"),
    ],
)
def test_a_mistake_is_named(estimator, message, genes):
    with pytest.raises(GpfcError, match=message):
        estimator.fit(*genes)


def test_an_exception_in_a_users_function_is_explained(genes):
    def stop(features, labels):
        raise TimeoutError

    with pytest.raises(GpfcError, match=r"stop \(.*test_deap_engine.py, line"):
        GPFC(**SMALL, fitness=stop).fit(*genes)


MINE = """
import numpy as np
GAIN = 2

def squash(a):
    return np.tanh(GAIN * a)

def spread(features, labels):
    return abs(features[labels == 1].mean() - features[labels == 0].mean())
"""
OWN = ["method=gpfc", "method.engine=deap", "method.functions=[+,mine.py:squash]"]


def test_the_source_enters_the_key(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    configs = []
    for source in MINE, MINE, MINE.replace("tanh", "sin"), MINE.replace("= 2", "= 3"):
        (tmp_path / "mine.py").write_text(source)
        configs += make_plan(checked_sweep(compose_sweep(OWN))).configs
    assert configs[0] == configs[1]
    assert len(set(configs)) == 3


@pytest.mark.slow
def test_a_sweep_on_two_shards_finds_what_a_local_fit_does(launch, genes, tmp_path):
    X, y = genes
    X.assign(state=y, patient=np.arange(48) // 4).to_csv(tmp_path / "t.csv", index=False)
    (tmp_path / "mine.py").write_text(MINE)
    file = ["dataset=file", "dataset.path=t.csv", "dataset.target=state", "dataset.groups=patient"]
    small = ["method.population_size=30", "method.generations=3", "cv.folds=3", "cluster.shards=2"]
    command = [*file, *OWN, "method.fitness=mine.py:spread", *small]
    for classifiers in "classifiers=[nb]", "classifiers=[nb,knn]":
        assert "48 samples, 10 features" in launch(tmp_path, *command, classifiers, cwd=tmp_path)
    predictions, run = table(tmp_path, "predictions"), table(tmp_path, "individuals").iloc[0]
    assert set(predictions.classifier) == {"nb", "knn"}
    assert predictions.groupby(predictions.row // 4).fold.nunique().max() == 1
    own = {}
    exec(MINE, own)
    train = ~X.index.isin(predictions.row[predictions.fold == 0])
    local = GPFC(population_size=30, generations=3, engine="deap", random_state=run.random_state)
    local.set_params(functions=["+", own["squash"]], fitness=own["spread"]).fit(X[train], y[train])
    assert (local.formulas_, local.fitness_) == (list(run.formulas), run.fitness)

"""Removing values and imputing them, alone and within a run."""

from dataclasses import replace

import numpy as np
import pytest

from gpfc.evaluation import cross_validation
from gpfc.evaluation.removal import MECHANISMS, with_values_removed
from gpfc.evaluation.splits import weka_folds
from gpfc.experiment import run as running
from gpfc.experiment.check_config import checked_sweep
from gpfc.experiment.compose import compose_sweep
from gpfc.experiment.plan_runs import make_plan
from gpfc.gp.evolution.executors import LocalExecutors
from gpfc.preprocessing.imputation import imputed


@pytest.mark.parametrize(("features", "n_removed"), [(None, 46), ([0, 2], 8)])
def test_removed_values_are_the_stated_share_of_the_known_values_and_follow_the_seed(
    genes, features, n_removed
):
    X = genes[0].to_numpy().copy()
    X[:16, 2] = np.nan
    before = X.copy()
    spoilt = with_values_removed(X, 0.1, features, seed=3)
    made = np.isnan(spoilt) & ~np.isnan(X)
    assert made.sum() == n_removed
    assert set(np.nonzero(made)[1]) == set(features or range(10))
    np.testing.assert_array_equal(np.where(made, X, spoilt), before)
    np.testing.assert_array_equal(
        with_values_removed(np.asfortranarray(X), 0.1, features, seed=3), spoilt
    )
    assert (np.isnan(with_values_removed(X, 0.1, features, seed=4)) != np.isnan(spoilt)).any()


@pytest.mark.parametrize("features", [None, [0, 2]])
@pytest.mark.parametrize("mechanism", MECHANISMS)
def test_what_goes_missing_depends_on_what_the_mechanism_names(mechanism, features):
    X = np.random.default_rng(0).normal(size=(2000, 4))
    is_removed = np.isnan(with_values_removed(X, 0.1, features, 0, mechanism))
    assert is_removed.sum() == 200 * len(features or X.T)
    for feature in np.flatnonzero(is_removed.any(axis=0)):
        causes = np.flatnonzero(X[is_removed[:, feature]].mean(axis=0) < -0.5).tolist()
        if mechanism == "mar":
            assert len(causes) == 1 and not is_removed[:, causes].any()
        else:
            assert causes == [feature] * (mechanism == "mnar")


def test_only_a_mechanism_that_is_new_and_in_use_changes_a_key():
    def configs(*settings):
        asked = ["dataset=srbct", "method=igpmfc", "cv.only=0", *settings]
        plan = make_plan(checked_sweep(compose_sweep(asked, multirun=True)))
        return [run.key.config for run in plan.runs]

    [released] = configs("missing.mechanism=mnar")
    mcar, *others = configs("missing.rate=0.1", "missing.mechanism=mcar,mar,mnar")
    assert mcar == released and len({mcar, *others}) == 3


def test_mice_draws_scatter_like_the_residuals_and_follow_the_seed():
    random = np.random.default_rng(0)
    X = random.normal(size=(600, 1)) + random.normal(size=(600, 2)) * [0, 0.5]
    X[300:, 1], train = np.nan, np.arange(400)
    drawn = imputed("mice_draws", X, train, seed=1)
    assert np.std(drawn[300:, 1] - X[300:, 0]) == pytest.approx(0.5, abs=0.1)
    np.testing.assert_array_equal(imputed("mice_draws", X, train, seed=1), drawn)
    assert (imputed("mice_draws", X, train, seed=2) != drawn)[300:, 1].all()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("kind", "filled"), [("mean", 19), ("mice", 100)])
def test_imputers_learn_from_the_training_rows_alone(kind, filled):
    X = np.column_stack([np.arange(22.0), 2 * np.arange(22.0), np.full(22, np.nan)])
    X[20:] = [[50, np.nan, np.nan], [-1e6, 1e6, 7]]
    result = imputed(kind, X, train=np.arange(20))
    np.testing.assert_allclose(result[20:], [[50, filled, 0], [-1e6, 1e6, 7]], atol=1e-3)
    np.testing.assert_allclose(imputed(kind, X * 1e300, np.arange(20))[20, 1], filled * 1e300, 1e-3)


@pytest.fixture
def arms(genes, tmp_path):
    """All arms' runs on one seed and fold, and their data."""
    settings = ["arm=glob(*)", "missing.rate=0.2", "seed=5", "cv.only=3", "classifiers=[c45,knn]"]
    small = ["method.population_size=50", "method.generations=3", "method.scaling=none"]
    genes[0].assign(state=genes[1]).to_csv(tmp_path / "t.csv")
    file = ["dataset=file", f"dataset.path='{tmp_path}/t.csv'", "dataset.target=state"]
    plan = make_plan(checked_sweep(compose_sweep([*file, *settings, *small], multirun=True)))
    return plan.runs, plan.datasets[plan.runs[0].key.config]


def execute(run, data):
    return running.execute(LocalExecutors(), lambda _: None, run, data)


def test_every_arm_gets_the_same_missing_values(arms, monkeypatch):
    runs, data = arms
    tables = []
    monkeypatch.setattr(running, "imputed", lambda *a: tables.append(a[1]) or imputed(*a))
    for run in runs:
        execute(run, data)
    assert np.isnan(tables).sum(axis=(1, 2)).tolist() == [96] * 6
    np.testing.assert_array_equal(tables, [tables[0]] * 6)


def test_no_arm_learns_from_test_rows_and_each_can_score_its_stored_model(arms, monkeypatch):
    runs, data = arms
    other = replace(data, X=data.X.copy())
    other.X.iloc[weka_folds(data.labels, 10, 0)[3].test] *= -100
    seen, score = [], cross_validation._by_classifier
    monkeypatch.setattr(
        cross_validation, "_by_classifier", lambda *a: seen.append(a[2].train) or score(*a)
    )
    for run in runs:
        seen.clear()
        rows = execute(run, data)
        execute(run, other)
        half = len(seen) // 2
        np.testing.assert_array_equal(np.hstack(seen[:half]), np.hstack(seen[half:]))
        if run.searches:
            stored = replace(run, model=rows["individuals"][0]["model"])
            assert execute(stored, data)["scores"] == rows["scores"]

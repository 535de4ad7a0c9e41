import re

import numpy as np
import pytest
from plain import fitness as plain
from sklearn.metrics import balanced_accuracy_score

from gpfc import FormulaClassifier, RobustGPFC
from gpfc.methods.base.state import model_of
from gpfc.methods.robust import pairs
from gpfc.methods.robust.boosting import capped

SMALL = {"population_size": 200, "generations": 8, "random_state": 0}


def shifted(n_classes, n_rows=60, n_features=300):
    """Every feature says a little about the class."""
    random, y = np.random.default_rng(0), np.arange(n_rows) % n_classes
    means = 0.6 * random.normal(size=(n_classes, n_features))
    return random.normal(size=(n_rows, n_features)) + means[y], y


@pytest.mark.parametrize("n_classes", [2, 3])
def test_pair_scores_equal_their_plain_version(n_classes, monkeypatch):
    monkeypatch.setattr("gpfc.methods.pairs._BLOCK", 7)
    X, y = shifted(n_classes, 61, 20)
    expected = plain.best_pair_scores(X, y)[: 1 if n_classes == 2 else None]
    np.testing.assert_allclose(pairs.best_pair_scores(X.T, np.arange(20), y), expected, rtol=0.02)


def test_a_pure_interaction_is_found_only_by_trying_pairs():
    X = np.random.default_rng(0).normal(size=(200, 1000))
    y = X[:, 3] * X[:, 700] > 0
    model = RobustGPFC(**SMALL).fit(X, y)
    assert model.formulas_[0] in ("x3 * x700", "x700 * x3")
    assert all(re.search(r"\bx3\b", formula) for formula in model.formulas_)  # noise is dropped
    blind = RobustGPFC(**SMALL, interactions=False).fit(X, y)
    assert not {"x3", "x700"} <= set(blind.selected_features_)


def test_formulas_are_small_and_share_no_feature():
    model = RobustGPFC(**SMALL).fit(*shifted(2))
    trees = model_of(model).trees
    assert (len(trees), max(map(len, trees))) == (10, 7)
    assert sum(len(set(tree[tree >= 0])) for tree in trees) == len(model.selected_features_) > 20


@pytest.mark.parametrize(
    ("n_classes", "settings", "most"),
    [
        (2, {"max_features": 1}, 1),
        (2, {"max_features": 10}, 10),
        (5, {"max_features": 3}, 3),
        (5, {"max_features": 12, "functions": ["+", "if"]}, 12),
        (2, {"max_depth": 5, "trees_per_class": 8}, 40),
    ],
)
def test_the_budget_is_spent_and_never_exceeded(n_classes, settings, most):
    model = RobustGPFC(**SMALL, **settings).fit(*shifted(n_classes))
    assert 0.9 * most <= len(model.selected_features_) <= most


def test_the_worst_explained_samples_are_capped():
    residual, in_class = np.array([1.0, 2, 3, 9, 4, -1, -9, -2, -3, -4]), np.arange(10) < 5
    assert capped(residual, in_class, 0.25).tolist() == [1, 2, 3, 4, 4, -1, -4, -2, -3, -4]
    assert capped(residual, in_class, 0).tolist() == residual.tolist()


def test_a_tight_budget_leaves_no_class_out():
    y = np.arange(80) % 8
    X = np.random.default_rng(0).normal(size=(80, 64)) + 5 * (np.arange(64) % 8 == y[:, None])
    model = RobustGPFC(**SMALL, max_features=9).fit(X, y)
    assert {int(name[1:]) % 8 for name in model.selected_features_} == set(range(8))


def test_it_classifies_new_rows_of_several_classes_with_missing_values():
    X, y = shifted(4, 200)
    X[np.random.default_rng(1).random(X.shape) < 0.1] = np.nan
    X[:, 0] = np.nan
    model = FormulaClassifier(RobustGPFC(**SMALL)).fit(X[:80], y[:80])
    assert model.score(X[80:], y[80:]) > 0.9


def test_a_budget_for_fewer_classes_than_there_are_goes_to_the_largest():
    y = np.repeat(np.arange(5), [3, 3, 3, 40, 40])
    X = np.random.default_rng(0).normal(size=(len(y), 5)) + 8 * (np.arange(5) == y[:, None])
    assert set(RobustGPFC(**SMALL, max_features=2).fit(X, y).selected_features_) == {"x3", "x4"}


def test_one_strong_marker_is_not_outvoted_by_noise():
    X, y = np.random.default_rng(0).normal(size=(350, 2000)), np.arange(350) % 2
    X[:, 7] += 6 * y
    assert FormulaClassifier(RobustGPFC(**SMALL)).fit(X[:50], y[:50]).score(X[50:], y[50:]) > 0.95


def test_the_searches_end_once_nothing_is_left_to_explain():
    X = np.random.default_rng(0).normal(size=(300, 10))
    X[:, 1] = X[:, 0] > 0
    model = RobustGPFC(**SMALL).fit(X, X[:, 0] > 0)
    assert (model.formulas_, model.fitness_) == (["x1"], pytest.approx(1))


def test_a_rare_class_in_a_tail_is_found_despite_an_extreme_code_for_unknown():
    X = np.random.default_rng(0).normal(size=(4000, 10))
    y, X[0, 0] = X[:, 0] > 2, 9999
    model = FormulaClassifier(RobustGPFC(**SMALL)).fit(X[:2000], y[:2000])
    assert balanced_accuracy_score(y[2000:], model.predict(X[2000:])) > 0.85

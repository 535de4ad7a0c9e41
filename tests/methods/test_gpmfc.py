import numpy as np

from gpfc import GPMFC, IGPMFC


def test_the_default_purity_does_not_prefer_a_useless_feature_for_a_small_class():
    draws = np.random.default_rng(0)
    y = np.repeat([0, 1], [190, 10])
    X = np.column_stack([draws.normal(size=200), draws.normal(size=200) + 3 * y])
    leaves = {"max_depth": 1, "initial_depth": (1, 1), "constant_rate": 0, "random_state": 0}
    settings = leaves | {"population_size": 20, "generations": 1}
    assert GPMFC(**settings, purity="entropy").fit(X, y).formulas_[1] == "x0"
    for method in GPMFC, IGPMFC:
        assert method(**settings).fit(X, y).formulas_[1] == "x1"

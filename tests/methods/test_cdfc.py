import numpy as np
import pytest
from plain import fitness as plain
from scipy.stats import ttest_ind

from gpfc import CDFC
from gpfc.methods.base.state import model_of
from gpfc.methods.cdfc import better_half

RANDOM = np.random.default_rng(0)
Y = np.arange(45) % 3
X = RANDOM.normal(size=(45, 31)) + RANDOM.normal(size=(3, 31))[Y]


def test_a_class_gets_the_half_of_the_features_of_highest_relevance():
    test = ttest_ind(X[Y == 1], X[Y != 1])
    relevance = np.where(test.pvalue < 0.05, abs(test.statistic) / test.pvalue, 0)
    assert relevance[better_half(X.T, Y == 1)].tolist() == sorted(relevance, reverse=True)[:16]


@pytest.mark.parametrize("engine", ["numba", "deap"])
def test_trees_keep_to_their_class_and_score_the_papers_fitness(engine):
    model = CDFC(population_size=60, generations=6, scaling="none", engine=engine, random_state=0)
    features, trees = model.fit_transform(X, Y), model_of(model).trees
    assert len(trees) == 6
    for number, tree in enumerate(trees):
        assert set(tree[tree >= 0]) <= set(better_half(X.T, number % 3 == Y))
    measures = 0.8 * plain.information_gain(features, Y) + 0.2 * plain.distance(features, Y)
    assert model.fitness_ == pytest.approx(measures - 1e-7 * sum(map(len, trees)), abs=1e-11)

"""MultGPFC as a researcher would write it: DEAP, NumPy and scikit-learn's tree."""

import copy
import random
from collections.abc import Callable
from typing import Any

import numpy as np
from deap import base, creator, gp, tools
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.tree import DecisionTreeClassifier

from gpfc.compiled import Floats, Ints
from gpfc.gp import nodes

creator.create("Fitness", base.Fitness, weights=(1.0,))
creator.create("Individual", list, fitness=creator.Fitness)

FUNCTIONS: dict[int, Callable[..., Floats]] = {
    nodes.ADD: np.add,
    nodes.SUBTRACT: np.subtract,
    nodes.MULTIPLY: np.multiply,
    nodes.MAX: np.maximum,
    nodes.IF: lambda a, b, c: np.where(a > 0, b, c),
}


class DeapMultGPFC:
    def __init__(self, columns: Floats, labels: Ints) -> None:
        self.labels = labels
        self.same_class = labels[:, None] == labels
        splitter = RepeatedStratifiedKFold(n_splits=3, n_repeats=3, random_state=0)
        self.splits = list(splitter.split(labels, labels))
        # Features are named terminals: as arguments, each would be compiled into every tree.
        self.primitives = gp.PrimitiveSet("main", 0)
        for node, function in FUNCTIONS.items():
            self.primitives.addPrimitive(function, nodes.arity(node), name=f"f{-node}")
        for feature, column in enumerate(columns):
            self.primitives.addTerminal(column, name=f"x{feature}")

    def convert(self, trees: list[Ints], fitness: float) -> Any:
        """One of gpfc's individuals as one of DEAP's."""
        named = self.primitives.mapping
        individual = creator.Individual(
            gp.PrimitiveTree(named[f"x{n}" if n >= 0 else f"f{-n}"] for n in tree) for tree in trees
        )
        individual.fitness.values = (fitness,)
        return individual

    def breed(self, population: list[Any]) -> list[Any]:
        children = copy.deepcopy(tools.selTournament(population, len(population), 7))
        for pair in zip(children[::2], children[1::2], strict=False):
            places = [random.randrange(len(child)) for child in pair]
            trees = [copy.deepcopy(child[place]) for child, place in zip(pair, places, strict=True)]
            if random.random() < 0.8:
                gp.cxOnePointLeafBiased(*trees, termpb=0.1)
            else:
                for tree in trees:
                    gp.mutUniform(tree, lambda pset, type_: gp.genGrow(pset, 0, 4), self.primitives)
            for child, place, tree in zip(pair, places, trees, strict=True):
                if tree.height < 8:
                    child[place] = tree
        return children

    def transform(self, individual: Any) -> Floats:
        return np.column_stack([gp.compile(tree, self.primitives) for tree in individual])

    def fitness(self, individual: Any) -> float:
        features = self.transform(individual)
        return 0.8 * self.accuracy(features) + 0.2 * self.distance(features)

    def accuracy(self, features: Floats) -> float:
        scores = []
        for train, test in self.splits:
            tree = DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2, random_state=0)
            predicted = tree.fit(features[train], self.labels[train]).predict(features[test])
            actual = self.labels[test]
            scores.append(np.mean(np.bincount(actual, predicted == actual) / np.bincount(actual)))
        return float(np.mean(scores))

    def distance(self, features: Floats) -> float:
        span = np.ptp(features, axis=0)
        values = (features - features.min(axis=0)) / np.where(span > 0, span, 1)
        shared = np.minimum(values[:, None], values).sum(axis=2)
        totals = values.sum(axis=1)[:, None] + values.sum(axis=1)
        distances = 1 - np.divide(2 * shared, totals, out=np.ones_like(totals), where=totals > 0)
        between = np.where(self.same_class, 1, distances).min(axis=1).mean()
        within = np.where(self.same_class, distances, 0).max(axis=1).mean()
        return float(1 / (1 + np.exp(-5 * (between - within))))

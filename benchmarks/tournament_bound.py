"""The most that MultGPFC could save by giving up on individuals that can win no tournament.

After some of its nine decision trees, an individual's fitness is at most what it would be if the
others made no error. It could be dropped once that is below the winner of each of its tournaments.
This script knows all the winners beforehand, so a real search would save less.
"""

import argparse
from typing import Any
from unittest.mock import patch

import numpy as np
from folds import first_fold

from gpfc import MultGPFC
from gpfc.fitness.balanced_accuracy import balanced_accuracy
from gpfc.gp.evolution.shard import Shard, ShardReport
from gpfc.gp.interpreter.points import clear_non_finite

SAMPLE = 500  # of each generation's new individuals


def share_of_trees_saved(dataset: str) -> float:
    X, labels, train = first_fold(dataset)
    model, random = MultGPFC(early_stop=False, random_state=0), np.random.default_rng(0)
    evaluate, saved = Shard._evaluate, []

    def watched(shard: Shard, generation: int, slots: Any, new: Any, known: Any) -> ShardReport:
        report = evaluate(shard, generation, slots, new, known)
        fitness, n_trees = report.scores.fitness, shard.population.n_trees
        entrants = random.integers(len(fitness), size=(len(fitness), model.tournament_size))
        to_beat = np.full(len(fitness), np.inf)
        np.minimum.at(to_beat, entrants, fitness[entrants].max(axis=1, keepdims=True))

        some, accuracy = random.choice(new, SAMPLE), shard._fitness._first
        outputs = np.empty((SAMPLE * n_trees, len(train)))
        trees = some[:, None] * n_trees + np.arange(n_trees)
        shard._interpreter(shard.population, trees.ravel(), outputs)
        clear_non_finite(outputs)
        hits = accuracy._masked.hits(outputs, np.arange(len(outputs)).reshape(trees.shape))
        errors = 1 - balanced_accuracy(hits, accuracy._class_sizes)
        still_to_come = errors[:, ::-1].cumsum(axis=1)[:, ::-1] / errors.shape[1]
        bounds = fitness[some, None] + model.alpha * still_to_come  # before each tree
        saved.append((bounds < to_beat[some, None]).mean())
        return report

    with patch.object(Shard, "_evaluate", watched):
        model.fit(X[train], labels[train])
    return float(np.mean(saved))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="*", default=["colon", "prostate", "ovarian", "srbct"])
    for name in parser.parse_args().datasets:
        print(f"{name}: at most {share_of_trees_saved(name):.0%} of the decision trees", flush=True)

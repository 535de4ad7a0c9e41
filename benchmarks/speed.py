"""Time MultGPFC beside a DEAP version, in CPU time per individual on one core.

gpfc is timed over a whole search at the paper's settings, on the first training fold, with
`early_stop` off. DEAP would take hours, so it breeds and evaluates a random sample of each
generation of that search. The two take turns, so that a change in the machine's load hits both.
"""

import argparse
import random
import time

import numpy as np
from deap_multgpfc import DeapMultGPFC
from threadpoolctl import threadpool_limits

from gpfc import MultGPFC, load_dataset
from gpfc.data.folds import weka_folds
from gpfc.fitness.distance import Distance
from gpfc.gp.hosts import LocalHosts
from gpfc.gp.interpreter import evaluate
from gpfc.gp.population import size, trees_of


def compare(dataset: str, sample_size: int) -> None:
    X, y = load_dataset(dataset)
    labels = np.unique(y, return_inverse=True)[1]
    train = weka_folds(labels, 10, seed=0)[0].train
    X, labels = X.iloc[train], labels[train]
    MultGPFC(population_size=4, generations=2).fit(X, labels)  # compiles, or loads, the kernels

    hosts, peer = LocalHosts(), None
    searched_labels = np.sort(labels)  # a search holds its samples by class
    peer_seconds, aside_seconds = [], []

    def time_peer(*_: object) -> None:
        nonlocal peer
        paused = time.process_time()
        shard = hosts.shards[0]
        peer = peer or DeapMultGPFC(shard.search.columns, searched_labels)
        slots = random.sample(range(size(shard.population)), sample_size)
        sample = [trees_of(shard.population, slot) for slot in slots]
        individuals = [peer.convert(trees, random.random()) for trees in sample]

        began = time.process_time()
        peer.breed(individuals)
        for individual in individuals:
            peer.fitness(individual)
        peer_seconds.append((time.process_time() - began) / sample_size)

        # Both sides must be doing the same work, but for the kind of decision tree.
        outputs = evaluate(sample[0], shard.search.columns)
        np.testing.assert_array_equal(peer.transform(individuals[0]), outputs.T)
        np.testing.assert_allclose(
            peer.distance(outputs.T), Distance(searched_labels)(outputs[None])
        )
        aside_seconds.append(time.process_time() - paused)

    began = time.process_time()
    model = MultGPFC(early_stop=False, random_state=0)._fit_on(X, labels, hosts, time_peer)._model
    seconds = time.process_time() - began - sum(aside_seconds)
    ours, theirs = seconds / model.evaluations, np.mean(peer_seconds)
    print(
        f"{dataset}: gpfc {ours * 1e6:.1f} µs "
        f"({model.evaluations:,} individuals, {seconds:.1f} s), "
        f"DEAP {theirs * 1e3:.1f} ms ({len(peer_seconds) * sample_size:,} sampled): "
        f"{theirs / ours:,.0f} times faster",
        flush=True,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="*", default=["colon", "prostate"])
    parser.add_argument("--sample", type=int, default=20, help="DEAP individuals per generation")
    options = parser.parse_args()
    random.seed(0)
    with threadpool_limits(1):
        for name in options.datasets:
            compare(name, options.sample)

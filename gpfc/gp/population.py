"""Many individuals in two flat arrays."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gpfc.compiled import Ints, Words, allocating_kernel
from gpfc.gp.draws import GOLDEN


class Population(NamedTuple):
    """Tree t of individual i is `nodes[starts[k] : starts[k + 1]]`, k = i * n_trees + t."""

    nodes: Ints
    starts: Ints
    n_trees: int


def individual(trees: Sequence[Ints]) -> Population:
    """A population of one."""
    starts = np.cumsum([0, *map(len, trees)], dtype=np.int64)
    return Population(np.concatenate(trees, dtype=np.int32), starts, len(trees))


def size(population: Population) -> int:
    return (len(population.starts) - 1) // population.n_trees


def trees_of(population: Population, slot: int) -> list[Ints]:
    nodes, starts, n_trees = population
    return [
        nodes[starts[k] : starts[k + 1]].copy() for k in range(slot * n_trees, (slot + 1) * n_trees)
    ]


@allocating_kernel
def take(population: Population, slots: Ints) -> Population:
    """The individuals at `slots`."""
    nodes, starts, n_trees = population
    new_starts = np.zeros(len(slots) * n_trees + 1, dtype=np.int64)
    for k in range(len(new_starts) - 1):
        tree = slots[k // n_trees] * n_trees + k % n_trees
        new_starts[k + 1] = new_starts[k] + starts[tree + 1] - starts[tree]
    kept = np.empty(new_starts[-1], dtype=np.int32)
    for place, slot in enumerate(slots):
        source = nodes[starts[slot * n_trees] : starts[(slot + 1) * n_trees]]
        target = kept[new_starts[place * n_trees] :]
        for at in range(len(source)):
            target[at] = source[at]
    return Population(kept, new_starts, n_trees)


def concatenate(parts: Sequence[Population]) -> Population:
    lengths = np.concatenate([[0], *(np.diff(part.starts) for part in parts)])
    nodes = np.concatenate([part.nodes for part in parts])
    return Population(nodes, np.cumsum(lengths), parts[0].n_trees)


@allocating_kernel
def fingerprints(population: Population) -> Words:
    """A hash of each individual, for finding the distinct ones."""
    nodes, starts, n_trees = population
    hashes = np.empty((len(starts) - 1) // n_trees, dtype=np.uint64)
    for slot in range(len(hashes)):
        value = GOLDEN
        for node in nodes[starts[slot * n_trees] : starts[(slot + 1) * n_trees]]:
            value = (value ^ (value >> np.uint64(32)) ^ np.uint64(node)) * GOLDEN
        hashes[slot] = value
    return hashes


def originals(population: Population, hashes: Words) -> Ints:
    """For each slot, the first with the same individual, or its own where hashes collide."""
    _, firsts, groups = np.unique(hashes, return_index=True, return_inverse=True)
    return _where_equal(population, firsts[groups])


@allocating_kernel
def _where_equal(population: Population, others: Ints) -> Ints:
    nodes, starts, n_trees = population
    slots = np.arange(len(others))
    for slot, other in enumerate(others):
        a = nodes[starts[slot * n_trees] : starts[(slot + 1) * n_trees]]
        b = nodes[starts[other * n_trees] : starts[(other + 1) * n_trees]]
        if other != slot and len(a) == len(b):
            differences = 0
            for at in range(len(a)):
                differences += a[at] != b[at]
            slots[slot] = slot if differences else other
    return slots

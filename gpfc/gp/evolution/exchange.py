"""Fetching, for each shard, the parents that other shards hold.

A *place* counts through all shards' individuals, one shard after another.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from gpfc.compiled import Ints
from gpfc.gp.evolution.executors import Executors
from gpfc.gp.evolution.shard import Shard
from gpfc.gp.evolution.variation import NO_DONOR
from gpfc.gp.trees import population
from gpfc.gp.trees.population import Population


def with_imports(
    parents: Sequence[Ints], keeps: Sequence[range], held: Sequence[range], executors: Executors
) -> Iterator[tuple[Population, Ints]]:
    """Yield, for each shard of the next generation, its imports and its parents renumbered.

    All arguments hold places: the `parents` that each shard needs, the ones that it `keeps` from
    this generation, and the ones that are `held` by each present shard. In the new numbering, a
    shard's own individuals come first, followed by its imports.
    """
    is_foreign = [
        (own != NO_DONOR) & ((own < kept.start) | (own >= kept.stop))
        for own, kept in zip(parents, keeps, strict=True)
    ]
    wanted = [
        np.unique(p[far], return_inverse=True) for p, far in zip(parents, is_foreign, strict=True)
    ]
    sent = np.sort(np.concatenate([places for places, _ in wanted]))
    sent = sent[np.diff(sent, prepend=-1) > 0]
    parts = np.split(sent, np.searchsorted(sent, [part.start for part in held[1:]]))
    requests = [(places - part.start,) for places, part in zip(parts, held, strict=True)]
    pool = population.concatenate(executors.each(Shard.export, requests))
    for own, kept, far, (places, numbers) in zip(parents, keeps, is_foreign, wanted, strict=True):
        renumbered = np.where(own == NO_DONOR, NO_DONOR, own - kept.start)
        renumbered[far] = len(kept) + numbers
        yield population.take(pool, np.searchsorted(sent, places)), renumbered

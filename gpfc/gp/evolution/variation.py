"""Making trees: ramped half-and-half, subtree crossover and subtree mutation."""

from typing import NamedTuple

import numpy as np

from gpfc.compiled import (
    Ints,
    Words,
    allocating_helper,
    allocating_kernel,
    at,
    helper,
    put,
    random_streams,
)
from gpfc.gp.trees.nodes import (
    DEPTH_LIMIT,
    MAX_ARITY,
    MAX_CUSTOM_ARITY,
    arity,
    is_function,
    subtree_end,
)
from gpfc.gp.trees.population import Population

NO_DONOR = -1  # as a child's donor, it makes the child a copy of its parent
# Enough for a child before its depth is checked, which is at most twice the limit.
_STACK_SIZE = 2 * DEPTH_LIMIT * MAX_CUSTOM_ARITY


class Primitives(NamedTuple):
    """What trees are made of."""

    functions: Ints
    features: Ints  # the allowed leaves; tree t draws from row t modulo the number of rows
    constant_rate: float  # the share of leaves that are constants
    first_constant: int
    n_constants: int


class Breeding(NamedTuple):
    """How trees are made and changed. Depths count nodes: a lone leaf has depth 1."""

    n_trees: int
    min_initial_depth: int
    max_initial_depth: int
    mutation_depth: int
    max_depth: int
    leaf_rate: float
    inner_node_rate: float
    crossover_rate: float
    mutation_rate: float
    pairs_by_place: bool = False  # whether tree t crosses only with the donor's tree t
    neighbours: tuple[int, int] = (0, 0)  # the slots of the local search, as a start and a stop


@helper
def largest_size(functions: Ints, depth: int) -> int:
    """The number of nodes in a full tree of the function with the most operands."""
    widest = 2
    for function in functions:
        widest = max(widest, arity(function))
    return (widest**depth - 1) // (widest - 1)


@helper
def _random_tree(
    out: Ints,
    number: int,
    depth: int,
    leaf_rate: float,
    primitives: Primitives,
    stream: Words,
    stack: Ints,
) -> int:
    """Write a random tree by Koza's grow method (full, if `leaf_rate` is 0). Return its size."""
    features = primitives.features[number % len(primitives.features)]
    size, top = 0, 0
    stack[0] = depth
    while top >= 0:
        levels_left = stack[top]
        top -= 1
        if levels_left > 1 and random_streams.uniform(stream) >= leaf_rate:
            out[size] = primitives.functions[
                random_streams.below(stream, len(primitives.functions))
            ]
            for _ in range(arity(out[size])):
                top += 1
                stack[top] = levels_left - 1
        elif (
            primitives.constant_rate > 0
            and random_streams.uniform(stream) < primitives.constant_rate
        ):
            out[size] = primitives.first_constant + random_streams.below(
                stream, primitives.n_constants
            )
        else:
            out[size] = at(features, random_streams.below(stream, len(features)))
        size += 1
    return size


@helper
def _pick_node(tree: Ints, inner_node_rate: float, stream: Words) -> int:
    """Pick an inner node with the given probability, if there is one, and otherwise a leaf."""
    n_inner = 0
    for place in range(len(tree)):
        n_inner += is_function(at(tree, place))
    inner = random_streams.uniform(stream) < inner_node_rate and n_inner > 0
    to_pass = random_streams.below(stream, n_inner if inner else len(tree) - n_inner)
    place = -1
    while to_pass >= 0:
        place += 1
        to_pass -= is_function(at(tree, place)) == inner
    return place


@helper
def _depth(tree: Ints, stack: Ints) -> int:
    """The depth of a tree, or of the part that its first nodes make."""
    deepest, top = 0, 0
    stack[0] = 1
    for place in range(len(tree)):
        depth = at(stack, top)
        deepest = max(deepest, depth)
        n_children = arity(at(tree, place))
        # Writing every child that a built-in function could have avoids a mispredicted branch.
        for child in range(MAX_ARITY):
            put(stack, top + child, depth + 1)
        if n_children > MAX_ARITY:
            stack[top : top + n_children] = depth + 1
        top += n_children - 1
    return deepest


@helper
def _copy(source: Ints, out: Ints) -> int:
    for place in range(len(source)):
        out[place] = source[place]
    return len(source)


@helper
def _graft(tree: Ints, root: int, subtree: Ints, out: Ints, max_depth: int, stack: Ints) -> int:
    """Write `tree` with `subtree` at `root`, or unchanged if too deep. Return the size."""
    size = _copy(tree[:root], out)
    size += _copy(subtree, out[size:])
    if _depth(out[:size], stack) > max_depth:  # the rest stays as deep as it was
        return _copy(tree, out)
    return size + _copy(tree[subtree_end(tree, root) :], out[size:])


@allocating_helper
def _with_room(nodes: Ints, used: int, needed: int) -> Ints:
    larger = np.empty(2 * (used + needed), np.int32)
    _copy(nodes[:used], larger)
    return larger


@allocating_kernel
def initialise(
    first_slot: int, count: int, primitives: Primitives, breeding: Breeding, key: int
) -> Population:
    """The random individuals of `count` slots, by ramped half-and-half."""
    starts = np.zeros(count * breeding.n_trees + 1, np.int64)
    nodes = np.empty(16 * len(starts), np.int32)
    stream, stack = np.empty(1, np.uint64), np.empty(_STACK_SIZE, np.int64)
    needed = largest_size(primitives.functions, breeding.max_initial_depth)
    n_depths = breeding.max_initial_depth - breeding.min_initial_depth + 1
    for k in range(len(starts) - 1):
        if k % breeding.n_trees == 0:
            random_streams.restart(
                stream, key, 0, first_slot + k // breeding.n_trees, random_streams.VARIATION
            )
        if starts[k] + needed > len(nodes):
            nodes = _with_room(nodes, starts[k], needed)
        depth = breeding.min_initial_depth + random_streams.below(stream, n_depths)
        leaf_rate = breeding.leaf_rate if random_streams.uniform(stream) < 0.5 else 0.0
        out, number = nodes[starts[k] :], k % breeding.n_trees
        size = _random_tree(out, number, depth, leaf_rate, primitives, stream, stack)
        starts[k + 1] = starts[k] + size
    return Population(nodes[: starts[-1]], starts, breeding.n_trees)


@allocating_kernel
def breed(
    pool: Population,
    parents: Ints,
    slots: Ints,
    primitives: Primitives,
    breeding: Breeding,
    key: int,
    generation: int,
) -> Population:
    """One child per slot. Its row of `parents` names its parent and its donor in `pool`.

    A child is its parent with at most one tree changed. Crossover takes the new subtree from
    the donor, mutation grows it, and reproduction changes nothing. A neighbour is a mutation
    that puts a leaf in place of a leaf.
    """
    old_nodes, old_starts, n_trees = pool
    starts = np.zeros(len(parents) * n_trees + 1, np.int64)
    nodes = np.empty((2 * len(old_nodes) // len(old_starts) + 8) * len(starts), np.int32)
    stream, stack = np.empty(1, np.uint64), np.empty(_STACK_SIZE, np.int64)
    grown = np.empty(largest_size(primitives.functions, breeding.mutation_depth), np.int32)
    for child in range(len(parents)):
        random_streams.restart(stream, key, generation, slots[child], random_streams.VARIATION)
        parent, donor = parents[child, 0] * n_trees, parents[child, 1]
        operator, changed = random_streams.uniform(stream), random_streams.below(stream, n_trees)
        subtree, depth, inner_rate = grown[:0], breeding.mutation_depth, breeding.inner_node_rate
        if breeding.neighbours[0] <= slots[child] < breeding.neighbours[1]:
            depth, inner_rate = 1, 0.0
        elif donor == NO_DONOR or operator >= breeding.crossover_rate + breeding.mutation_rate:
            changed = -1
        elif operator < breeding.crossover_rate:
            k = donor * n_trees
            k += changed if breeding.pairs_by_place else random_streams.below(stream, n_trees)
            donor_tree = old_nodes[old_starts[k] : old_starts[k + 1]]
            root = _pick_node(donor_tree, inner_rate, stream)
            subtree = donor_tree[root : subtree_end(donor_tree, root)]
        if changed >= 0 and not len(subtree):
            leaf_rate = breeding.leaf_rate
            size = _random_tree(grown, changed, depth, leaf_rate, primitives, stream, stack)
            subtree = grown[:size]

        used = starts[child * n_trees]
        needed = old_starts[parent + n_trees] - old_starts[parent] + len(subtree)
        if used + needed > len(nodes):
            nodes = _with_room(nodes, used, needed)
        for t in range(n_trees):
            tree = old_nodes[at(old_starts, parent + t) : at(old_starts, parent + t + 1)]
            if t == changed:
                root = _pick_node(tree, inner_rate, stream)
                used += _graft(tree, root, subtree, nodes[used:], breeding.max_depth, stack)
            else:
                used += _copy(tree, nodes[used:])
            starts[child * n_trees + t + 1] = used
    return Population(nodes[: starts[-1]], starts, n_trees)

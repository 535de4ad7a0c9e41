"""The evidence that a term must show: how far it must lower the deviance to be kept."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from gpfc.compiled import Floats, Ints
from gpfc.fitness.correlation import largest_by_chance
from gpfc.gp.trees import nodes
from gpfc.gp.trees.population import Population
from gpfc.methods.boosted.terms import ZERO, Tree, columns_in, parts_of

_FUNCTION, _CONSTANT = 1.4, 5.5
_TOO_LARGE = 1e6  # for each node beyond the limit


@dataclass(frozen=True)
class Costs:
    """Each choice that was made in a tree has a cost, since each can fit noise.

    A subtree that another term already has costs little, so that terms can build on one another.
    """

    column: float
    function: float
    constant: float
    parsimony: float
    free_constants: frozenset[int]  # these were not chosen to fit the labels
    known: frozenset[Tree] = frozenset()  # the subtrees of the other terms
    known_column: float = np.inf
    known_part: float = np.inf

    @classmethod
    def of(cls, n_columns: int, parsimony: float, free_constants: frozenset[int]) -> "Costs":
        """A column costs about what the best of so many would gain by chance."""
        column = largest_by_chance(max(3, n_columns - 1))
        column, function, constant = (parsimony * cost for cost in (column, _FUNCTION, _CONSTANT))
        return cls(column, function, constant, parsimony, free_constants)

    def beside(self, others: Sequence[Tree]) -> "Costs":
        """Return the costs in a model with other terms, whose parts are few to choose from."""
        parts, n_columns = frozenset(parts_of(others)), len(columns_in(others))
        return replace(
            self,
            known=parts,
            known_column=min(self.column, self.parsimony * largest_by_chance(2 * n_columns + 2)),
            known_part=self.parsimony * largest_by_chance(len(parts) + 12),
        )

    def __call__(self, tree: Tree) -> float:
        stack: list[tuple[int, float]] = []  # where each subtree ends, and its cost
        for place in reversed(range(len(tree))):
            node, end = tree[place], place + 1
            if node >= 0:
                cost = self.known_column if (node,) in self.known else self.column
            elif nodes.is_constant(node):
                cost = 0.0 if node in self.free_constants else self.constant
            else:
                only_squashes = node == nodes.TANH and tree[place + 1] >= 0
                cost = 0.0 if only_squashes else self.function
                for _ in range(nodes.arity(node)):
                    end, child = stack.pop()
                    cost += child
                if node == nodes.MAX and tree[end - 1] == ZERO:  # a hinge costs what a step does
                    cost -= self.function
                if tree[place:end] in self.known:
                    cost = min(cost, self.known_part)
            stack.append((end, cost))
        return stack[0][1]


@dataclass(frozen=True)
class LeafCosts:
    """The costs of a search's trees, whose leaves are terms with their own costs and sizes."""

    leaf_costs: Floats
    leaf_sizes: Ints
    costs: Costs
    max_nodes: int

    def __call__(self, population: Population, trees: Ints) -> Floats:
        starts = population.starts[trees]
        lengths = population.starts[trees + 1] - starts
        shifts = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
        all_nodes = population.nodes[shifts + np.arange(lengths.sum())]
        leaves, owners = np.maximum(all_nodes, 0), np.repeat(np.arange(len(trees)), lengths)
        others = np.where(nodes.is_constant(all_nodes), self.costs.constant, self.costs.function)
        sizes = np.bincount(owners, np.where(all_nodes >= 0, self.leaf_sizes[leaves], 1))
        costs = np.bincount(owners, np.where(all_nodes >= 0, self.leaf_costs[leaves], others))
        return costs + _TOO_LARGE * np.maximum(sizes - self.max_nodes, 0)

"""How a tree is stored: as a flat array of int32 nodes in prefix order.

- A node of 0 or more is the feature with that index.
- A node from -1 down to -65,536 is a function. Its lowest four bits are its arity, and the rest
  give its opcode: first the rows of `primitives.TABLE`, and then a user's own primitives.
- A lower node is a constant, counted in millionths so that its printed form is exact.

These numbers never reach a file. A model file holds its trees as text (`printing.to_prefix`).
"""

from collections.abc import Callable
from typing import TypeVar

from gpfc.compiled import Ints, at, helper
from gpfc.gp.trees.primitives import TABLE

DEPTH_LIMIT = 100
CONSTANT_LIMIT = 1000
STEPS_PER_UNIT = 1_000_000
N_OPCODES = 4096
N_BUILT_IN = len(TABLE)
MAX_ARITY = max(row.arity for row in TABLE)  # of the built-in primitives
MAX_CUSTOM_ARITY = 9
_ARITY_BITS = 4
_LOWEST_FUNCTION = -N_OPCODES << _ARITY_BITS
_ZERO = _LOWEST_FUNCTION - 1 - CONSTANT_LIMIT * STEPS_PER_UNIT

Value = TypeVar("Value")


def function_node(opcode: int, n_operands: int) -> int:
    return (~opcode << _ARITY_BITS) + n_operands


def custom_node(place: int, n_operands: int) -> int:
    """The node of the user's own primitive number `place`."""
    return function_node(N_BUILT_IN + place, n_operands)


def constant_node(value: float) -> int:
    return _ZERO + round(value * STEPS_PER_UNIT)


PRIMITIVES = {function_node(opcode, row.arity): row for opcode, row in enumerate(TABLE)}
FUNCTIONS = {row.symbol: node for node, row in PRIMITIVES.items()}
SYMBOLS = {node: symbol for symbol, node in FUNCTIONS.items()}

# Kernels cannot look in a dictionary, so they use these names.
ADD, SUBTRACT, MULTIPLY, DIVIDE = (FUNCTIONS[symbol] for symbol in "+-*/")
MAX, MIN, GREATER, IF = (FUNCTIONS[symbol] for symbol in ("max", "min", ">", "if"))
SQRT, ABS, NEG, SQUARE = (FUNCTIONS[symbol] for symbol in ("sqrt", "abs", "neg", "square"))
LOG, EXP, SIN, COS, TANH = (FUNCTIONS[symbol] for symbol in ("log", "exp", "sin", "cos", "tanh"))


@helper
def is_function(node: int) -> bool:
    return (node >= _LOWEST_FUNCTION) & (node < 0)


@helper
def is_constant(node: int) -> bool:
    return node < _LOWEST_FUNCTION


@helper
def arity(node: int) -> int:
    """The number of children. It has no branch, which would be mispredicted at every other node."""
    return node & ((1 << _ARITY_BITS) - 1) * is_function(node)


@helper
def opcode(function: int) -> int:
    """A function's number, counted from 0."""
    return ~(function >> _ARITY_BITS)


@helper
def constant_value(node: int) -> float:
    return (node - _ZERO) / STEPS_PER_UNIT


@helper
def subtree_end(nodes: Ints, root: int) -> int:
    """The position just past the subtree that starts at `root`."""
    unfilled, end = 1, root
    while unfilled:
        unfilled += arity(at(nodes, end)) - 1
        end += 1
    return end


def reduce_tree(tree: Ints, combine: Callable[[int, list[Value]], Value]) -> Value:
    """Combine each node with its children's results, from the leaves up."""
    stack: list[Value] = []
    for node in reversed(tree.tolist()):
        stack.append(combine(node, [stack.pop() for _ in range(arity(node))]))
    return stack[0]


def subtrees(tree: Ints) -> list[Ints]:
    """Every subtree that is not a leaf, in prefix order."""
    sizes: list[int] = []

    def size_of(_node: int, children: list[int]) -> int:
        sizes.append(1 + sum(children))
        return sizes[-1]

    reduce_tree(tree, size_of)
    return [tree[root : root + size] for root, size in enumerate(reversed(sizes)) if size > 1]

"""Trees as text: infix for people, prefix tokens for model files."""

import re
from collections.abc import Mapping

import numpy as np

from gpfc.compiled import Ints
from gpfc.gp import nodes

_PRECEDENCE = {"+": 1, "-": 1, "*": 2}
_ATOM = 3
_RESERVED = {"max", "sqrt", "if", "div"}


def _quoted(name: str) -> str:
    """A name that could be read as anything else goes in backticks."""
    if name.isidentifier() and name not in _RESERVED:
        return name
    return "`" + name.replace("`", "``") + "`"


def formula(tree: Ints, names: Mapping[int, str]) -> str:
    """The tree in infix form, with the parentheses that fix its order of operations."""

    def write(node: int, operands: list[tuple[str, int]]) -> tuple[str, int]:
        if node >= 0:
            return _quoted(names[node]), _ATOM
        if not operands:
            value = nodes.constant_value(node)
            return np.format_float_positional(value, trim="0"), _ATOM if value >= 0 else 0
        symbol = nodes.SYMBOLS[node]
        if symbol not in _PRECEDENCE:
            name = "div" if node == nodes.DIVIDE else symbol
            return f"{name}({', '.join(text for text, _ in operands)})", _ATOM
        level = _PRECEDENCE[symbol]
        (left, left_level), (right, right_level) = operands
        left = f"({left})" if left_level < level else left
        right = f"({right})" if right_level <= level else right
        return f"{left} {symbol} {right}", level

    return nodes.reduce_tree(tree, write)[0]


def to_prefix(tree: Ints) -> str:
    """For example `+ x7 * x12 0.25`, where a feature goes by its position in the table."""
    return " ".join(
        f"x{node}" if node >= 0 else nodes.SYMBOLS.get(node) or f"{nodes.constant_value(node):.6f}"
        for node in tree.tolist()
    )


def from_prefix(text: str, n_features: int) -> Ints:
    """The inverse of `to_prefix`. Whatever it returns is safe to hand to the interpreter."""
    tree = []
    open_depths = [1]
    for token in text.split():
        if not open_depths:
            raise ValueError("a tree has nodes left over")
        depth = open_depths.pop()
        if depth > nodes.DEPTH_LIMIT:
            raise ValueError(f"a tree is deeper than the limit of {nodes.DEPTH_LIMIT}")
        tree.append(_node(token, n_features))
        open_depths += [depth + 1] * nodes.arity(tree[-1])
    if open_depths:
        raise ValueError("a tree ends too early")
    return np.array(tree, dtype=np.int32)


def _node(token: str, n_features: int) -> int:
    if token in nodes.FUNCTIONS:
        return nodes.FUNCTIONS[token]
    if re.fullmatch(r"x\d{1,9}", token) and int(token[1:]) < n_features:
        return int(token[1:])
    if re.fullmatch(r"-?\d+\.\d{1,6}", token) and abs(float(token)) <= nodes.CONSTANT_LIMIT:
        return nodes.constant_node(float(token))
    raise ValueError(f"{token[:20]!r} is not a function, a feature or a constant")

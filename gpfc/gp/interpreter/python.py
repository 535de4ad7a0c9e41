"""Evaluating trees with NumPy, which gives the same bits as the compiled interpreters.

A fitted model predicts in this way, so that it compiles nothing. So does a search with primitives
that are written in Python.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from gpfc.compiled import Floats, Ints, helper
from gpfc.gp.trees import nodes
from gpfc.gp.trees.primitives import Interval
from gpfc.gp.trees.python_functions import Custom

if TYPE_CHECKING:  # its module loads Numba
    from gpfc.gp.trees.population import Population

_BLOCK = 8192  # samples at a time, so that the operands stay in the CPU's cache


class PythonInterpreter:
    """It is called in the same way as the compiled `Interpreter`."""

    def __init__(self, custom: Custom, columns: Floats) -> None:
        self._columns = columns
        self._functions = {node: row.definition for node, row in nodes.PRIMITIVES.items()}
        self._functions |= {node: function.on_samples for node, function in custom.items()}

    def __call__(self, population: "Population", trees: Ints, outputs: Floats) -> None:
        all_nodes, starts, _ = population
        self.fill([all_nodes[starts[k] : starts[k + 1]] for k in trees], outputs)

    def fill(self, trees: Sequence[Ints], outputs: Floats) -> None:
        with np.errstate(all="ignore"):
            for out, tree in zip(outputs, trees, strict=True):
                out[:] = nodes.reduce_tree(tree, self._apply)

    def _apply(self, node: int, operands: list[Floats]) -> Floats:
        if node >= 0:
            return self._columns[node]
        if not operands:
            return np.full(self._columns.shape[1], nodes.constant_value(node))
        return self._functions[node](*operands)


def outputs_of(trees: Sequence[Ints], columns: Floats, custom: Custom) -> Floats:
    """Return `outputs[tree, sample]`. A user's primitive is given all the samples at once."""
    outputs = np.empty((len(trees), columns.shape[1]))
    step = max(columns.shape[1], 1) if custom else _BLOCK
    for block in (slice(first, first + step) for first in range(0, columns.shape[1], step)):
        PythonInterpreter(custom, np.ascontiguousarray(columns[:, block])).fill(
            trees, outputs[:, block]
        )
    return outputs


def bounds_of(trees: Sequence[Ints], columns: Floats, intervals: Floats) -> list[Floats]:
    """Return the lower and the upper bounds of some trees, each as `[tree, sample]`."""
    is_complete, lower = ~np.isnan(columns).any(axis=0), np.empty((len(trees), columns.shape[1]))
    lower[:, is_complete] = outputs_of(trees, columns[:, is_complete], {})  # intervals are points
    upper, incomplete = lower.copy(), np.flatnonzero(~is_complete)
    for first in range(0, len(incomplete), _BLOCK):
        block = incomplete[first : first + _BLOCK]
        ends = with_intervals(columns[:, block], ends_by_sample(intervals, columns)[:, :, block])
        if len(block) == 1:  # NumPy is far faster on single numbers than on arrays of one
            ends = [end[:, 0] for end in ends]
        for k, tree in enumerate(trees):
            lower[k, block], upper[k, block] = _bounds(tree, *ends)
    return [lower, upper]


@np.errstate(all="ignore")
def _bounds(tree: Ints, lower: Floats, upper: Floats) -> Interval:
    def apply(node: int, operands: list[Interval]) -> Interval:
        if node >= 0:
            return lower[node], upper[node]
        if not operands:
            value = np.full(lower.shape[1:], nodes.constant_value(node))[()]
            return value, value
        return nodes.PRIMITIVES[node].bounds(*operands)

    return nodes.reduce_tree(tree, apply)


def ends_by_sample(intervals: Floats, columns: Floats) -> Floats:
    """View `intervals[feature, end]` as `[feature, end, sample]`, unless they are so already."""
    return np.broadcast_to(np.atleast_3d(intervals), (len(columns), 2, columns.shape[1]))


def with_intervals(columns: Floats, intervals: Floats) -> list[Floats]:
    """Return the columns with their missing values at the lower ends, and at the upper ends."""
    ends = ends_by_sample(intervals, columns)
    return [np.where(np.isnan(columns), ends[:, end], columns) for end in (0, 1)]


def midpoints(lower: Floats, upper: Floats) -> Floats:
    with np.errstate(invalid="ignore"):
        return np.where(lower == upper, lower, halfway(lower, upper))


@helper
def halfway(lower: Floats, upper: Floats) -> Floats:
    return lower / 2 + upper / 2  # halves cannot overflow

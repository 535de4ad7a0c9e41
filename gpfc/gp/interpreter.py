"""Evaluating trees, one node at a time over all samples."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from gpfc.compiled import Floats, Ints, helper, kernel
from gpfc.gp import nodes
from gpfc.gp.population import Population, individual


class Machine(NamedTuple):
    columns: Floats
    stack: Ints
    registers: Floats


class Interpreter:
    """Evaluates trees of at most `max_depth` on `columns[feature, sample]`."""

    def __init__(self, columns: Floats, max_depth: int) -> None:
        stack = np.zeros((nodes.MAX_ARITY - 1) * max_depth + 1, dtype=np.int64)
        registers = np.empty((2 * len(stack), columns.shape[1]))
        self._machine = Machine(np.require(columns, np.float64, ["C", "W"]), stack, registers)

    def __call__(self, population: Population, first: int, outputs: Floats) -> None:
        """Fill `outputs[individual, tree, sample]`, starting with the individual `first`."""
        _evaluate(population, first, self._machine, outputs)


def evaluate(
    trees: Sequence[Ints], columns: Floats, interpreter: type[Interpreter] = Interpreter
) -> Floats:
    """The outputs of some trees, as `outputs[tree, sample]`."""
    outputs = np.empty((1, len(trees), columns.shape[1]))
    if trees:
        depth = min(nodes.DEPTH_LIMIT, max(map(len, trees)))
        interpreter(columns, depth)(individual(trees), 0, outputs)
    return outputs[0]


@helper
def _apply(function: int, a: Floats, b: Floats, c: Floats, out: Floats) -> None:
    if function == nodes.ADD:
        for i in range(len(out)):
            out[i] = a[i] + b[i]
    elif function == nodes.SUBTRACT:
        for i in range(len(out)):
            out[i] = a[i] - b[i]
    elif function == nodes.MULTIPLY:
        for i in range(len(out)):
            out[i] = a[i] * b[i]
    elif function == nodes.MAX:
        for i in range(len(out)):
            out[i] = b[i] if b[i] > a[i] else a[i]
    elif function == nodes.IF:
        for i in range(len(out)):
            then, otherwise = b[i], c[i]
            out[i] = then if a[i] > 0 else otherwise
    elif function == nodes.DIVIDE:
        for i in range(len(out)):
            out[i] = nodes.divide(a[i], b[i])
    else:
        for i in range(len(out)):
            out[i] = np.sqrt(abs(a[i]))


@kernel
def _evaluate(population: Population, first: int, machine: Machine, outputs: Floats) -> None:
    walk(_apply, population, first, machine, outputs)


@helper
def walk(
    apply: Callable[[int, Floats, Floats, Floats, Floats], None],
    population: Population,
    first: int,
    machine: Machine,
    outputs: Floats,
) -> None:
    """Read each tree backwards. The stack holds a feature, or `~register` for a result.

    Each stack position has two registers and writes to the one that it does not read: a loop
    whose output overlaps an input is not run with vector instructions.
    """
    columns, stack, registers = machine

    def values(operand: int) -> Floats:
        return columns[operand] if operand >= 0 else registers[~operand]

    for k in range(len(outputs) * population.n_trees):
        tree = first * population.n_trees + k
        top = -1
        for at in range(population.starts[tree + 1] - 1, population.starts[tree] - 1, -1):
            node = population.nodes[at]
            if node >= 0:
                top += 1
                stack[top] = node
            elif node < nodes.IF:
                top += 1
                stack[top] = ~(2 * top)
                constant = registers[2 * top]
                for i in range(len(constant)):
                    constant[i] = nodes.constant_value(node)
            else:
                bottom = top + 1 - nodes.arity(node)
                a = values(stack[top])
                b = values(stack[max(top - 1, bottom)])
                c = values(stack[bottom])
                top = bottom
                register = 2 * top + (stack[top] == ~(2 * top))
                apply(node, a, b, c, registers[register])
                stack[top] = ~register
        result = values(stack[0])
        out = outputs[k // population.n_trees, k % population.n_trees]
        for i in range(len(out)):
            out[i] = result[i]

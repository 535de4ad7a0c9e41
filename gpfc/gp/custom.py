"""Primitives that a researcher writes in Python, and the interpreter that can call them."""

import hashlib
import inspect
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any, Self

import numpy as np

from gpfc.compiled import Floats, Ints
from gpfc.errors import GpfcError
from gpfc.gp import nodes
from gpfc.gp.population import Population


class PythonFunction(str):
    """A function that reads as `name@hash of its source`, in a run's key and in a model file."""

    function: Callable[..., Any]

    @classmethod
    def of(cls, function: Callable[..., Any]) -> Self:
        if isinstance(function, cls):
            return function
        source = ""
        with suppress(OSError, TypeError):  # typed at a prompt, or built in
            source = inspect.getsource(function)
        name = getattr(function, "__name__", type(function).__name__)
        named = cls(f"{name}@{hashlib.sha256(source.encode()).hexdigest()[:12]}")
        named.function = function
        return named

    @property
    def name(self) -> str:
        return self.partition("@")[0]

    @property
    def arity(self) -> int:
        if isinstance(self.function, np.ufunc):
            return self.function.nin
        try:
            plain = getattr(self.function, "pyfunc", self.function)  # of np.vectorize
            parameters = inspect.signature(plain).parameters.values()
        except ValueError:  # as for `min`
            return 0
        return sum(p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD for p in parameters)

    def __call__(self, *arguments: Any) -> Any:
        return self.function(*arguments)


Custom = Mapping[int, PythonFunction]  # by node


def _div(a: Floats, b: Floats) -> Floats:
    return np.divide(a, b, out=np.zeros(np.broadcast(a, b).shape), where=b != 0)


BUILT_IN: dict[int, Callable[..., Any]] = {
    nodes.ADD: np.add,
    nodes.SUBTRACT: np.subtract,
    nodes.MULTIPLY: np.multiply,
    nodes.DIVIDE: _div,
    nodes.MAX: lambda a, b: np.where(b > a, b, a),
    nodes.SQRT: lambda a: np.sqrt(np.abs(a)),
    nodes.IF: lambda a, b, c: np.where(a > 0, b, c),
}


def custom_among(functions: Iterable[str]) -> Custom:
    own = [function for function in functions if isinstance(function, PythonFunction)]
    return {nodes.custom_node(place, f.arity): f for place, f in enumerate(own)}


class PythonInterpreter:
    """Stands in for `Interpreter`, which must never be handed a custom node."""

    def __init__(self, custom: Custom, columns: Floats) -> None:
        self._custom, self._columns = custom, columns

    def __call__(self, population: Population, trees: Ints, outputs: Floats) -> None:
        with np.errstate(all="ignore"):
            for out, k in zip(outputs, trees, strict=True):
                tree = population.nodes[population.starts[k] : population.starts[k + 1]]
                out[:] = nodes.reduce_tree(tree, self._apply)

    def _apply(self, node: int, operands: list[Floats]) -> Floats:
        n_samples = self._columns.shape[1]
        if node >= 0:
            return self._columns[node].copy()  # a custom function may write to its arguments
        if not operands:
            return np.full(n_samples, nodes.constant_value(node))
        if node in BUILT_IN:
            return BUILT_IN[node](*operands)
        try:
            result = np.asarray(self._custom[node](*operands), dtype=np.float64)
        except Exception as error:
            error.add_note(f"{self._custom[node].name} was given arrays, with a value per sample.")
            raise
        if result.shape != (n_samples,):
            raise GpfcError(
                f"{self._custom[node].name} returned the shape {result.shape} for {n_samples} "
                "samples. A primitive takes arrays, and returns one value for each sample."
            )
        return result

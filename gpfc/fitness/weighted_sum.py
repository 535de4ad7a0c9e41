"""Equation (1) of the MultGPFC paper."""

from gpfc.compiled import Floats, Ints
from gpfc.gp.shard import Fitness


class WeightedSum:
    """`alpha` times one measure, plus 1 - `alpha` times another."""

    def __init__(self, alpha: float, first: Fitness, second: Fitness) -> None:
        self._alpha, self._first, self._second = alpha, first, second
        self.perfect = alpha * first.perfect + (1 - alpha) * second.perfect

    def __call__(self, outputs: Floats, members: Ints) -> Floats:
        first, second = self._first(outputs, members), self._second(outputs, members)
        return self._alpha * first + (1 - self._alpha) * second

"""Equation (1) of the MultGPFC paper."""

from gpfc.compiled import Floats
from gpfc.gp.shard import Fitness


class WeightedSum:
    """`alpha` times one measure, plus 1 - `alpha` times another."""

    def __init__(self, alpha: float, first: Fitness, second: Fitness) -> None:
        self._alpha, self._first, self._second = alpha, first, second
        self.perfect = alpha * first.perfect + (1 - alpha) * second.perfect

    def __call__(self, outputs: Floats) -> Floats:
        return self._alpha * self._first(outputs) + (1 - self._alpha) * self._second(outputs)

"""The distance measure of MultGPFC: equations (3) to (6) of its paper."""

import numpy as np

from gpfc.compiled import Floats, Ints, allocating_kernel, helper

_LANES = 16  # rows of the scratch tables are padded so that no loop ends in scalar steps


class Distance:
    """High where each sample is far from its nearest miss and close to its farthest hit."""

    def __init__(self, labels: Ints) -> None:
        self._labels = labels.astype(np.int64)
        self.perfect = logistic(1.0)

    def __call__(self, outputs: Floats) -> Floats:
        return _distances(outputs, self._labels)


@helper
def logistic(margin: float) -> float:
    """Equation (3), 1 / (1 + exp(-5 margin)), for a margin in [-1, 1].

    The C library's `exp` rounds differently on CPUs with and without fused multiply-add. Its
    Taylor series, on an argument halved four times, is good to 1e-14 and the same on all.
    """
    x, power = -5 * margin / 16, 1.0
    for term in range(13, 0, -1):
        power = 1 + power * x * (1 / term)
    for _ in range(4):
        power *= power
    return 1 / (1 + power)


@helper
def czekanowski(shared: float, total: float) -> float:
    """Equation (6), given two rows' sum of minima and sum of values. Two zero rows are at 0."""
    distance = 1 - 2 * shared / total
    return distance if total > 0 else 0.0


@helper
def _normalise(outputs: Floats, values: Floats, totals: Floats) -> None:
    """Scale each feature to [0, 1], or to 0 if it is constant, and sum each sample."""
    for j in range(len(totals)):
        totals[j] = 0.0
    for feature in range(len(outputs)):
        raw, scaled = outputs[feature], values[feature]
        low = high = raw[0]
        for j in range(len(raw)):
            low, high = min(low, raw[j]), max(high, raw[j])
        span = high / 2 - low / 2  # halves are exact, and their difference cannot overflow
        span = span if span > 0 else np.inf
        for j in range(len(raw)):
            scaled[j] = (raw[j] / 2 - low / 2) / span
            totals[j] += scaled[j]


@helper
def _shared_with(i: int, values: Floats, shared: Floats) -> None:
    """Sample i's sum of minima with every sample. Features come in pairs, to halve the stores."""
    for feature in range(0, len(values), 2):
        a, b = values[feature], values[feature + 1]
        a_i, b_i = a[i], b[i]
        for j in range(len(shared)):
            so_far = shared[j] if feature else 0.0
            shared[j] = so_far + (a[j] if a[j] < a_i else a_i) + (b[j] if b[j] < b_i else b_i)


@allocating_kernel
def _distances(outputs: Floats, labels: Ints) -> Floats:
    n_individuals, n_features, n = outputs.shape
    width = -(-n // _LANES) * _LANES
    values = np.zeros((n_features + n_features % 2, width))
    totals, shared = np.empty(width), np.empty(width)
    nearest_miss, farthest_hit = np.empty(width), np.empty(width)
    label_of = np.empty(width, dtype=np.int64)
    for j in range(width):
        label_of[j] = labels[min(j, n - 1)]
    result = np.empty(n_individuals)
    for individual in range(n_individuals):
        _normalise(outputs[individual], values, totals)
        for j in range(width):
            nearest_miss[j], farthest_hit[j] = 1.0, 0.0
        # The distance is symmetric, so sample i can update the extremes of all others at once.
        # Its distance to itself is exactly 0, which is no farthest hit unless it is alone.
        for i in range(n):
            _shared_with(i, values, shared)
            total, label = totals[i], label_of[i]
            for j in range(width):
                distance = czekanowski(shared[j], total + totals[j])
                miss = distance if label_of[j] != label else 1.0
                hit = distance if label_of[j] == label else 0.0
                # Adding 0 keeps these from becoming masked stores, which are slow on AMD.
                nearest_miss[j] = min(miss, nearest_miss[j]) + 0.0
                farthest_hit[j] = max(hit, farthest_hit[j]) + 0.0
        between = within = 0.0  # equations (4) and (5)
        for j in range(n):
            between += nearest_miss[j]
            within += farthest_hit[j]
        result[individual] = logistic(between / n - within / n)
    return result

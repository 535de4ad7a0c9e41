"""BoostedGPFC's fitness: how much a formula would lower the loss of a logistic model."""

import numpy as np

from gpfc.compiled import Floats, Ints, allocating_kernel
from gpfc.compiled.vectors import LANES, load, splat, store, sum_of_lanes
from gpfc.methods.boosted.algebra import dot_products, ridge_inverse, weighted_sums

_ROUNDING = 1e-18  # a formula whose variance is below this is constant


class ScoreTest:
    """Rao's score statistic for adding a formula to one class's logit, with a ridge penalty.

    What the features in `design` can already express is projected out of the formula. So the
    statistic estimates the fall in deviance after every coefficient has been fitted again.
    """

    perfect = np.inf

    def __init__(
        self,
        design: Floats,
        penalties: Floats,
        coefficients: Floats,
        residuals: Floats,
        variances: Floats,
        shrinkage: float,
    ) -> None:
        weighted = design * variances
        self._covariance = ridge_inverse(dot_products(weighted, design), penalties)
        gradient = dot_products(residuals[None], design) - penalties * coefficients
        explained = weighted_sums(dot_products(gradient, self._covariance), weighted)[0]
        self.residuals, self.variances = residuals - explained, variances
        self._rows, self._shrinkage = np.vstack([self.residuals, weighted]), shrinkage

    def __call__(self, outputs: Floats, members: Ints) -> Floats:
        return self.statistics(outputs)[members[:, 0]]

    def statistics(self, outputs: Floats) -> Floats:
        """Return the statistic of each row of `outputs[formula, sample]`, or 0 if it has none."""
        centred, information, scales = _moments(outputs, self.variances)
        products = dot_products(centred, self._rows)
        slopes, overlaps = products[:, 0], products[:, 1:]
        with np.errstate(all="ignore"):
            shared = (dot_products(overlaps, self._covariance) * overlaps).sum(axis=1)
            own = np.maximum(information - shared, 1e-6 * information)
            statistics = np.square(slopes) / (own + self._shrinkage * scales)
        return np.where(np.isfinite(statistics), statistics, 0.0)


def squared_scales(outputs: Floats) -> Floats:
    """Return each row's fourth central moment over its second, or infinity if it is constant.

    That is the square of a typical value where the row is far from its mean. A penalty in
    proportion to it is wary of formulas with a few extreme values, such as most ratios.
    """
    return _moments(outputs, np.ones(outputs.shape[1]))[2]


@allocating_kernel
def _moments(outputs: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """Return the centred rows, their weighted sums of squares, and their squared scales."""
    count, n = outputs.shape
    centred, information, scales = np.empty((count, n)), np.empty(count), np.empty(count)
    whole = n - n % LANES
    for k in range(count):
        row, out = outputs[k], centred[k]
        totals = weighted = seconds = fourths = splat(0.0)
        for i in range(0, whole, LANES):
            totals = totals + load(row, i)
        total = sum_of_lanes(totals)
        for i in range(whole, n):
            total += row[i]
        mean = total / n
        for i in range(0, whole, LANES):
            values = load(row, i) - splat(mean)
            store(out, i, values)
            squares = values * values
            weighted = weighted + squares * load(weights, i)
            seconds, fourths = seconds + squares, fourths + squares * squares
        information[k] = sum_of_lanes(weighted)
        second, fourth = sum_of_lanes(seconds), sum_of_lanes(fourths)
        for i in range(whole, n):
            out[i] = row[i] - mean
            square = out[i] * out[i]
            information[k] += square * weights[i]
            second, fourth = second + square, fourth + square * square
        scales[k] = fourth / second if second > _ROUNDING * n * (1 + mean * mean) else np.inf
    return centred, information, scales

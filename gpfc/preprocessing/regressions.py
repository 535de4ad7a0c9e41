"""Small regressions of some features on a few others, any of which a sample may lack.

A regression's *terms* are its related features and, given enough samples, the products of the
closest ones. The covariance of the terms and the target is kept, and not the coefficients, because
it gives the least-squares fit on whichever terms a sample has.

Values are rounded to whole multiples of a unit before a matrix product. Its sums are then exact, so
they do not depend on the order in which the CPU at hand adds them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gpfc.compiled import Floats, Ints
from gpfc.compiled.elementary import log1p
from gpfc.compiled.elimination import eliminate
from gpfc.preprocessing.scaling import Scaler

N_RELATED = 5
NONE = -1  # in place of a related feature
_LEFT, _RIGHT = np.triu_indices(3)  # the factors of each product, among the related features
N_TERMS = N_RELATED + len(_LEFT)
_UNIT, _LARGEST_Z, _LARGEST_FACTOR = 2.0**-10, 32.0, 3.0
_LEAST_VARIANCE = _UNIT**2
_SAMPLES_PER_FEATURE, _SAMPLES_FOR_PRODUCTS = 4, 400
_LEAST_COMPLETE = 0.25  # the share of a target's samples that must have all its related features
_BLOCK = 2**13  # values are estimated at once

# A *pattern* has a bit for each related feature that a sample has. These are the bits a term needs.
_BITS = 1 << np.arange(N_RELATED)
_NEEDED = np.concatenate([_BITS, _BITS[_LEFT] | _BITS[_RIGHT]])


def z_scores(columns: Floats, moments: Floats) -> Floats:
    """Standardise by each feature's mean and standard deviation, and cut off absurd values."""
    with np.errstate(invalid="ignore"):
        return Scaler("standard", moments)(columns).clip(-_LARGEST_Z, _LARGEST_Z)


@dataclass(frozen=True)
class Regressions:
    """Each array has an item for each target. A term that is not used has no variance."""

    related: Ints  # N_RELATED features or NONE, the closest first
    means: Floats  # of the terms, and last of the target
    covariances: Floats  # in the same order

    @classmethod
    def fit(cls, z: Floats, blocks: Sequence[Ints]) -> "Regressions":
        """Learn from `z[feature, sample]`, for the targets of one block after another."""
        is_known, units = ~np.isnan(z), np.nan_to_num(np.rint(z / _UNIT))
        lengths = np.sqrt(np.square(units).sum(axis=1)).clip(1)
        parts = []
        for targets in blocks:
            closeness = np.abs(units[targets] @ units.T)
            closeness /= lengths
            related, is_complete, closest = _related(closeness, lengths, is_known, targets)
            terms = _terms(np.moveaxis(units[related] * _UNIT, 1, 0))
            variables = np.moveaxis(
                np.concatenate([np.rint(terms / _UNIT), [units[targets]]]), 0, 1
            )
            parts.append((related, *_moments(variables, related, is_complete, closest)))
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def __call__(self, z: Floats, target: Ints, sample: Ints) -> Floats:
        """Return the estimates and their standard errors, for pairs of a target and a sample."""
        result = np.empty((2, len(target)))
        for first in range(0, len(target), _BLOCK):
            block = slice(first, first + _BLOCK)
            result[:, block] = self._estimates(z, target[block], sample[block])
        return result

    def _estimates(self, z: Floats, target: Ints, sample: Ints) -> tuple[Floats, Floats]:
        related = self.related[target].T
        values = z[related, sample]
        is_known = (related != NONE) & ~np.isnan(values)
        cases, (weights, variances) = target << N_RELATED | _BITS @ is_known, self._solutions
        if (is_new := variances[cases] == 0).any():
            new = np.unique(cases[is_new])
            weights[:, new], variances[new] = _least_squares(
                self.covariances[new >> N_RELATED], new
            )
        means = self.means[target].T
        parts = weights[:, cases] * (_terms(np.where(is_known, values, 0.0)) - means[:-1])
        # Unlike a sum, this adds in the same order for one sample as for many.
        return means[-1] + parts.cumsum(axis=0)[-1], np.sqrt(variances[cases])

    @cached_property
    def _solutions(self) -> tuple[Floats, Floats]:
        """Room for `_least_squares` of each *case*, which is a target with a pattern."""
        n_cases = len(self.related) << N_RELATED
        return np.zeros((N_TERMS, n_cases)), np.zeros(n_cases)


def _terms(related: Floats) -> Floats:
    """Add the products to `related[rank, ...]`. Their factors are cut off, to limit outliers."""
    factors = related.clip(-_LARGEST_FACTOR, _LARGEST_FACTOR)
    return np.concatenate([related, factors[_LEFT] * factors[_RIGHT]])


def _related(
    closeness: Floats, lengths: Floats, is_known: np.ndarray, targets: Ints
) -> tuple[Ints, np.ndarray, Floats]:
    """Choose the features that correlate most with each target, and more than chance allows.

    One is passed over if too few samples would be left that have them all. Also return which
    samples those are, and each target's largest squared correlation.
    """
    each, is_complete = np.arange(len(targets)), is_known[targets]
    n_known, related = is_complete.sum(axis=1), np.full((len(targets), N_RELATED), NONE)
    by_chance = 2 * log1p(np.array(len(is_known), float))  # the largest of so many chi-squares
    closeness[each, targets], closest = 0, np.zeros(len(targets))
    for rank in range(N_RELATED):
        best = closeness.argmax(axis=1)
        r_squared = np.square(closeness[each, best] / lengths[targets])
        closeness[each, best] = 0
        left = is_complete & is_known[best]
        least = np.maximum(_SAMPLES_PER_FEATURE * (rank + 2), _LEAST_COMPLETE * n_known)
        is_taken = (r_squared * n_known > by_chance) & (left.sum(axis=1) >= least)
        related[is_taken, rank], is_complete[is_taken] = best[is_taken], left[is_taken]
        closest = np.maximum(closest, r_squared * is_taken)
    return related, is_complete, closest


def _moments(
    variables: Floats, related: Ints, is_complete: np.ndarray, closest: Floats
) -> tuple[Floats, Floats]:
    """Return the means and covariances of `variables[target, term or itself, sample]`, in units.

    The terms' variances include a ridge penalty, which is smaller where the fit is closer.
    """
    n = is_complete.sum(axis=1, keepdims=True).clip(1)
    is_used = np.ones(variables.shape[:2], bool)
    is_used[:, :-1] = ((related != NONE) @ _BITS)[:, None] & _NEEDED == _NEEDED
    is_used[:, N_RELATED:-1] &= n >= _SAMPLES_FOR_PRODUCTS
    variables = variables * (is_used[:, :, None] & is_complete[:, None])
    means = variables.sum(axis=2) * _UNIT / n
    products = variables @ variables.transpose(0, 2, 1) * _UNIT**2 / n[:, None]
    covariances = products - means[:, :, None] * means[:, None]
    ridge = (1 - closest[:, None]).clip(0) * is_used.sum(axis=1, keepdims=True) / n
    terms = np.arange(N_TERMS)
    covariances[:, terms, terms] += (ridge + _LEAST_VARIANCE) * is_used[:, :-1]
    return means + 0.0, covariances + 0.0  # turns -0.0 into 0.0


def _least_squares(covariances: Floats, patterns: Ints) -> tuple[Floats, Floats]:
    """Return `weights[term, case]` on the terms that each case has, and the variances left over."""
    matrix = np.ascontiguousarray(covariances.transpose(1, 2, 0))
    is_used = (patterns & _NEEDED[:, None] == _NEEDED[:, None]) & (matrix.diagonal().T[:-1] > 0)
    for term in np.flatnonzero(is_used.any(axis=1)).tolist():
        pivots = np.where(is_used[term], np.maximum(matrix[term, term], _LEAST_VARIANCE), np.inf)
        eliminate(matrix, term, pivots)
    return np.where(is_used, matrix[:-1, -1], 0.0), np.maximum(matrix[-1, -1], _LEAST_VARIANCE)

"""exp, log, sin, cos and tanh that give the same bits on every CPU model.

The C library's and NumPy's versions round differently with and without fused multiply-add, and
one different bit can change a whole search. These use only operations that IEEE 754 defines
exactly, and are within a few units in the last place of the true value.

Each function takes NumPy arrays when it is called from Python, and single numbers in a kernel.
"""

from math import factorial
from typing import Any

import numpy as np

from gpfc.compiled import helper, in_kernels

Numbers = Any  # an array in Python, and a float in a kernel

LOG_2 = 0.6931471805599453
# The leading parts end in zero bits, so that their products with a whole number are exact.
_LOG_2_PARTS = 6.93147180369123816490e-01, 1.90821492927058770002e-10
_HALF_PI = 1.57079632673412561417e00, 6.07710050630396597660e-11, 2.02226624879595063154e-21
_LARGEST_EXPONENT = 700.0

# Taylor coefficients, with the highest power first.
_EXP_SERIES = tuple(1 / factorial(n) for n in range(13, 0, -1))
_LOG_SERIES = tuple(2 / n for n in range(23, 0, -2))
_SIN_SERIES = tuple((-1) ** (n // 2) / factorial(n) for n in range(17, 0, -2))
_COS_SERIES = tuple((-1) ** (n // 2) / factorial(n) for n in range(16, -1, -2))


@in_kernels(lambda condition, then, otherwise: then if condition else otherwise)
def where(condition: Numbers, then: Numbers, otherwise: Numbers) -> Numbers:
    """`np.where`, which also chooses quickly between single numbers."""
    if isinstance(condition, np.bool_):
        return np.float64(then if condition else otherwise)
    return np.where(condition, then, otherwise)


@in_kernels(lambda k: np.int64((np.int64(np.int32(k)) + 1023) << 52).view(np.float64))
def _power_of_two(exponent: Numbers) -> Numbers:
    """2 ** exponent, for a whole number from -1022 to 1023 that is held in a float."""
    return np.ldexp(1.0, np.asarray(exponent).astype(np.int32))


@in_kernels(lambda x: np.float64(np.int32(np.float64(x).view(np.int64) >> 52) - 1023))
def _binary_exponent(x: Numbers) -> Numbers:
    """floor(log2(x)), for a positive normal number."""
    return np.frexp(x)[1] - 1.0


@helper
def _polynomial(x: Numbers, coefficients: tuple[float, ...]) -> Numbers:
    total = coefficients[0]
    for coefficient in coefficients[1:]:
        total = total * x + coefficient
    return total


@helper
def clip(x: Numbers, low: float, high: float) -> Numbers:
    """Limit `x` to a range. NaN stays NaN."""
    return where(x < low, low, where(x > high, high, x))


@helper
def _split_exponential(x: Numbers) -> tuple[Numbers, Numbers]:
    """Return a power of two and a small fraction, where exp(x) = power * (1 + fraction)."""
    x = clip(x, -_LARGEST_EXPONENT, _LARGEST_EXPONENT)
    k = where(x == x, np.rint(x * (1 / _LOG_2_PARTS[0])), 0.0)
    rest = x - k * _LOG_2_PARTS[0] - k * _LOG_2_PARTS[1]
    return _power_of_two(k), rest * _polynomial(rest, _EXP_SERIES)


@helper
def exp(x: Numbers) -> Numbers:
    """The exponential function, with its argument limited to the range from -700 to 700."""
    power, fraction = _split_exponential(x)
    return power * (1 + fraction)


@helper
def tanh(x: Numbers) -> Numbers:
    """The hyperbolic tangent."""
    power, fraction = _split_exponential(-2 * np.abs(x))
    less_one = power * fraction + (power - 1)  # exp(-2|x|) - 1, which is accurate near 0
    return np.copysign(less_one / (less_one + 2), x)


@helper
def _exponent_and_mantissa(x: Numbers) -> tuple[Numbers, Numbers]:
    """Return k and m, where x = m * 2**k and m is within a factor of sqrt(2) of 1."""
    k = _binary_exponent(x * 0.5**0.5) + 1
    return k, x * 0.125 * _power_of_two(3 - k)  # 2**-k itself can be subnormal


@helper
def _log_of_mantissa(m: Numbers, m_less_one: Numbers) -> Numbers:
    """With s = (m - 1) / (m + 1), log(m) = 2 * (s + s**3 / 3 + ...)."""
    s = m_less_one / (m + 1)
    return s * _polynomial(s * s, _LOG_SERIES)


@helper
def log(x: Numbers) -> Numbers:
    """The natural logarithm of a number of at least 1e-300. Infinity gives NaN."""
    k, m = _exponent_and_mantissa(x)
    return k * _LOG_2_PARTS[0] + (k * _LOG_2_PARTS[1] + _log_of_mantissa(m, m - 1))


@helper
def log1p(x: Numbers) -> Numbers:
    """log(1 + x), which is accurate near 0. Elsewhere its last bit can differ from `log`'s."""
    k, m = _exponent_and_mantissa(1 + x)
    return k * LOG_2 + _log_of_mantissa(m, where(k == 0, x, m - 1))


@helper
def _shifted_sine(x: Numbers, quarter_turns: float) -> Numbers:
    """sin(x + quarter_turns * pi / 2), for a whole number of quarter turns.

    Beyond a million, the error is about that of rounding `x` itself.
    """
    k = np.rint(x * (2 / np.pi))
    rest = clip(x - k * _HALF_PI[0] - k * _HALF_PI[1] - k * _HALF_PI[2], -0.8, 0.8)
    quadrant = k + quarter_turns - 4 * np.floor((k + quarter_turns) / 4)
    sine, cosine = (
        rest * _polynomial(rest * rest, _SIN_SERIES),
        _polynomial(rest * rest, _COS_SERIES),
    )
    value = where((quadrant == 1) | (quadrant == 3), cosine, sine)
    return where(quadrant >= 2, -value, value)


@helper
def sin(x: Numbers) -> Numbers:
    """The sine of an angle in radians."""
    return _shifted_sine(x, 0.0)


@helper
def cos(x: Numbers) -> Numbers:
    """The cosine of an angle in radians."""
    return _shifted_sine(x, 1.0)

"""An exponential and a logarithm that vectorise, which Numba's own do not."""

import math
from functools import partial

import numpy as np

from .jit import routine

_SMALLEST = -708.0  # below this the result is subnormal, which is slow
_LOG2_E = 1 / math.log(2)
# log 2 in two parts, the first short enough that its product with an exponent is exact
_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10
_ROUNDER = 1.5 * 2**52  # adding this leaves the nearest integer in a double's lowest bits
_TAYLOR = tuple(1 / math.factorial(k) for k in range(14))
_ARTANH = tuple(2 / (2 * k + 3) for k in range(10))
_ROOT_HALF_BITS = int(np.float64(0.5**0.5).view(np.int64))

elementary = partial(routine, fastmath={"contract"}, forceinline=True)


@elementary
def exp_nonpositive(x: float) -> float:
    """``exp(x)`` for x <= 0, within 2 ulp; 0 below -708."""
    shifted = x * _LOG2_E + _ROUNDER
    exponent = shifted - _ROUNDER
    rest = x - exponent * _LN2_HIGH - exponent * _LN2_LOW
    # Estrin's scheme, since Horner's would wait on one long chain of products.
    c, square = _TAYLOR, rest * rest
    low = (c[2] + c[3] * rest) + square * (c[4] + c[5] * rest)
    middle = (c[6] + c[7] * rest) + square * (c[8] + c[9] * rest)
    high = (c[10] + c[11] * rest) + square * (c[12] + c[13] * rest)
    fourth = square * square
    series = 1 + (rest + square * (low + fourth * (middle + fourth * high)))
    power = np.int64((np.float64(shifted).view(np.int64) + 1023) << 52).view(np.float64)
    return 0.0 if x < _SMALLEST else series * power


@elementary
def log_positive(x: float) -> float:
    """``log(x)`` for a positive x that is neither subnormal nor infinite, within 2 ulp."""
    bits = np.float64(x).view(np.int64)
    exponent = (bits - _ROOT_HALF_BITS) >> 52
    rest = np.int64(bits - (exponent << 52)).view(np.float64) - 1
    # log(1 + rest) = 2 artanh(ratio)
    ratio = rest / (2 + rest)
    c, square = _ARTANH, ratio * ratio
    fourth = square * square
    low = (c[0] + c[1] * square) + fourth * (c[2] + c[3] * square)
    high = (c[4] + c[5] * square) + fourth * (
        c[6] + c[7] * square + fourth * (c[8] + c[9] * square)
    )
    series = square * (low + fourth * fourth * high)
    return exponent * _LN2_HIGH + (rest - (ratio * (rest - series) - exponent * _LN2_LOW))

"""An exponential that vectorises, which Numba's own does not."""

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


@partial(routine, fastmath={"contract"}, forceinline=True)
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

"""Choice maps: ``x = eps/n + (1 - eps) Q(rate * y)``."""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from .exponential import exp_nonpositive
from .jit import entry, routine

# A regularizer, as a record: Tsallis's q, or else NaN with theta'(0) and the addresses of
# theta' and theta''. Numbers and addresses keep one compiled version good for every kernel.
CHOICE_MAP = np.dtype([("q", "f8"), ("least_slope", "f8"), ("slope", "i8"), ("curvature", "i8")])

_EPSILON = 2.0**-53
_LEAST_LOG = -700.0
_ITERATIONS = 200


@entry
def choose_all(maps: Any, y: Any, x: Any, work: Any) -> None:
    """`choose` for ``maps[0]``, without rate or exploration."""
    choose(maps[0], 1.0, 0.0, y, x, work)


@routine
def choose(choice_map: Any, rate: float, exploration: float, y: Any, x: Any, work: Any) -> None:
    """Write the strategy to `x`, and shift `y` so that its greatest score is 0."""
    actions, lanes = y.shape
    for b in range(lanes):
        work[b] = y[0, b]
    for a in range(1, actions):
        for b in range(lanes):
            work[b] = y[a, b] if y[a, b] > work[b] else work[b]
    for a in range(actions):
        for b in range(lanes):
            y[a, b] -= work[b]

    if choice_map.q == 1:
        for k in range(y.size):
            x.flat[k] = exp_nonpositive(rate * y.flat[k])
    else:
        for b in range(lanes):
            _solve(choice_map, rate, y, x, b)

    for b in range(lanes):
        work[b] = x[0, b]
    for a in range(1, actions):
        for b in range(lanes):
            work[b] += x[a, b]
    for b in range(lanes):
        work[b] = (1 - exploration) / work[b]
    floor = exploration / actions
    for a in range(actions):
        for b in range(lanes):
            x[a, b] = floor + work[b] * x[a, b]


@routine
def _solve(choice_map: Any, rate: float, y: Any, x: Any, b: int) -> None:
    """Find the leading share, in [1/n, 1], at which all shares sum to 1: Newton with a bracket."""
    actions, q = len(y), choice_map.q
    low, high = 1 / actions, 1 - _EPSILON
    top, last = low, False
    for iteration in range(_ITERATIONS):
        level = _call(choice_map.slope, top) if math.isnan(q) else top ** (1 - q)
        top_weight = 1 / _call(choice_map.curvature, top) if math.isnan(q) else top * level
        excess, weights, heaviest, most = -1.0, 0.0, 0, 0.0
        for a in range(actions):
            lag = rate * y[a, b]
            if lag == 0:
                share, weight = top, top_weight
            elif math.isnan(q):
                share, weight = _kernel_share(
                    choice_map, level + lag, x[a, b] if iteration else top
                )
            else:
                share, weight = _tsallis_share(q, top, level, lag)
            x[a, b] = share
            excess += share
            weights += weight
            if weight > most:
                heaviest, most = a, weight
        if abs(excess) <= 4 * actions * _EPSILON:
            return
        if last:
            # For q > 2 a small share leaps as `top` moves by one ulp, so it takes up the rest.
            x[heaviest, b] = max(x[heaviest, b] - excess, 0.0)
            return
        low, high = (low, top) if excess > 0 else (top, high)
        newton = min(top - excess * top_weight / weights, 1 - _EPSILON)
        if high - low <= 2 * _EPSILON * high:
            top, last = high, True
        elif low < newton <= high and newton != top and iteration < _ITERATIONS // 4:
            top = newton
        else:
            top = (low + high) / 2
    x[0, b] = math.nan


@routine
def _tsallis_share(q: float, top: float, level: float, lag: float) -> tuple[float, float]:
    """The share whose score trails the leader's by `lag`, and ``1/theta''`` there."""
    growth = (q - 1) * lag * level
    if growth <= -1:
        return 0.0, 0.0
    base = 1 + growth
    if q == 2:
        share = top * base
    elif q == 0.5:
        share = top / (base * base)
    elif q == 0:
        share = top / base
    else:
        share = top * math.exp(math.log1p(growth) / (q - 1))
    return share, share * level / base


@routine
def _kernel_share(choice_map: Any, slope: float, guess: float) -> tuple[float, float]:
    """The share at which ``theta'`` is `slope`, and ``1/theta''`` there: Newton on its log."""
    if slope <= choice_map.least_slope:
        return 0.0, 0.0
    low, high = _LEAST_LOG, 0.0
    log_share, step = math.log(guess) if guess > 0 else -1.0, math.inf
    for _ in range(_ITERATIONS):
        share = math.exp(log_share)
        miss, curvature = _call(choice_map.slope, share) - slope, _call(choice_map.curvature, share)
        low, high = (low, log_share) if miss > 0 else (log_share, high)
        newton = miss / (share * curvature) if curvature < math.inf else math.inf
        if abs(newton) < 1e-9:
            return share * (1 - newton), 1 / curvature
        if high - low < 1e-15 * (1 - low):
            return (share, 1 / curvature) if low > _LEAST_LOG else (0.0, 0.0)
        converging = low < log_share - newton < high and abs(newton) < abs(step) / 2
        step = newton if converging else log_share - (low + high) / 2
        log_share -= step
    return math.nan, math.nan


@intrinsic
def _call(context: Any, address: Any, argument: Any) -> Any:
    """Call the C function ``double f(double)`` at an address."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        function = ir.FunctionType(ir.DoubleType(), [ir.DoubleType()])
        return builder.call(builder.inttoptr(values[0], function.as_pointer()), [values[1]])

    return types.float64(types.int64, types.float64), generate

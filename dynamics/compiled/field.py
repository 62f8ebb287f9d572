"""The FTRL vector field, as the ODE solvers see it."""

from typing import Any

from .choice import choose
from .jit import entry
from .payoffs import expected_payoffs, mean_payoff


@entry
def score_field(
    state: Any, change: Any, y0: Any, tables: Any, seats: Any, maps: Any, floors: Any, work: Any
) -> bool:
    """Write the derivative of `state` to `change`, and return whether it is finite.

    A row of `state` is one orbit: the scores' change since the start, then the integral of x.
    Scores move by ``v - <v, Q(y)>``. That differs from ``y' = v`` by a constant per player, and
    holds h*(y) fixed, so the scores of the actions in use stay small and keep their digits.
    `floors` holds each player's exploration, and the tables carry their speeds.
    """
    rows, lanes = y0.shape
    y, x, v = work[:rows], work[rows : 2 * rows], work[2 * rows : 3 * rows]
    mean, weights = work[3 * rows], work[3 * rows + 1 :]
    for a in range(rows):
        for b in range(lanes):
            y[a, b] = y0[a, b] + state[2 * rows * b + a]
    for i in range(len(maps)):
        first, end = seats[i, 0], seats[i, 1]
        choose(maps[i], 1.0, floors[i], y[first:end], x[first:end], mean)

    finite = True
    for i in range(len(maps)):
        first, end = seats[i, 0], seats[i, 1]
        payoffs, shares = v[first:end], x[first:end]
        expected_payoffs(tables[i], seats, i, x, payoffs, weights)
        floor, scale = floors[i] / len(shares), 1 / (1 - floors[i])
        choices = y[first:end]
        for a in range(len(shares)):
            for b in range(lanes):
                choices[a, b] = (shares[a, b] - floor) * scale
        mean_payoff(payoffs, choices, mean)
        for a in range(len(shares)):
            for b in range(lanes):
                change[2 * rows * b + first + a] = payoffs[a, b] - mean[b]
                change[2 * rows * b + rows + first + a] = shares[a, b]
        for b in range(lanes):
            finite &= mean[b] - mean[b] == 0
    return finite

"""Two-player four-cycles, on which interests are aligned or opposed."""

from itertools import combinations
from typing import Any

from ..algebra.fields import Array, Field
from ..algebra.linear import cone_point
from ..games.game import Game
from .cases import seated


def cycle_sums(table: Array, i: int, j: int) -> Array:
    """The mixed differences along two axes, from the first action on each."""
    sums = table - table.take([0], i)
    return sums - sums.take([0], j)


def balancing_weights(field: Field, game: Game, tables: Array, sign: int) -> tuple[Any, ...] | None:
    """Weights c > 0 under which every ``c_i u_i + sign c_j u_j`` has no cycle sums along i and j.

    The first is 1. That makes a potential game if `sign` is -1, and a zero-sum one if it is 1.
    """
    tables, unit = seated(game, tables), field.eye(len(game.shape))
    equations = []
    for i, j in combinations(range(len(tables)), 2):
        own, other = (cycle_sums(tables[k], i, j).ravel() for k in (i, j))
        k = next((k for k, u in enumerate(own) if not field.is_zero(u)), None)
        if k is None:
            if not field.vanishes(other):
                return None
        elif field.vanishes(own * (other[k] / own[k]) - other):
            equations.append(unit[game.seats[i]] * own[k] + unit[game.seats[j]] * other[k] * sign)
        else:
            return None
    weights = cone_point(field, len(unit), zero=equations, positive=unit)
    return None if weights is None else tuple(weights / weights[0])

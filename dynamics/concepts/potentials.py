"""Exact potentials, or the cycle that shows there is none."""

from itertools import combinations
from typing import Any

import numpy as np
import sympy as sp
from numpy.typing import NDArray

from ..exact import is_identically_zero
from ..games.game import Game


def is_potential(game: Game) -> bool:
    """Whether the game has an exact potential, for every value of its parameters.

    It has one when own-payoff changes sum to zero around every two-player four-cycle.

    Examples
    --------
    >>> dy.is_potential(dy.catalog.stag_hunt()), dy.is_potential(dy.catalog.matching_pennies())
    (True, False)
    """
    return _broken_cycle(game) is None


def potential(game: Game) -> NDArray[Any]:
    """The potential f, with ``f(b, a_-i) - f(a) = u_i(b, a_-i) - u_i(a)``.

    Returns
    -------
    ndarray
        The exact table over pure profiles, 0 at the first. For a single population, the
        symmetric matrix S with ``f = x'Sx/2``, which is A itself if A is symmetric.

    Raises
    ------
    ValueError
        If there is none. The message names a cycle that breaks it.

    Examples
    --------
    >>> dy.potential(dy.catalog.stag_hunt()).tolist()
    [[0, -1], [-1, 2]]
    """
    cycle = _broken_cycle(game)
    if cycle is not None:
        rounding = "; rounding of float payoffs may be the cause" if game.is_rounded else ""
        raise ValueError(f"the game has no exact potential: {cycle}{rounding}")
    if game.is_single_population:
        (A,) = game.payoffs
        return A + A[:, 0] - A[0]
    # Walk from the first profile, moving one player at a time.
    f, players = 0, len(game.shape)
    for i, table in enumerate(game.payoffs):
        moved = table[(..., *[slice(1)] * (players - 1 - i))]
        f = f + moved - moved.take([0], i)
    return np.frompyfunc(sp.expand, 1, 1)(f) if game.parameters else np.asarray(f)


def _broken_cycle(game: Game) -> str | None:
    if not isinstance(game, Game):
        raise TypeError(f"a potential needs a Game, not {game!r}")
    if game.is_single_population:
        (A,), (names,) = game.payoffs, game.actions
        for (a, b), total in _cycle_sums(A - A.T, 0, 1):
            cycle = " -> ".join(names[c] for c in (0, a, b, 0))
            return (
                f"around {cycle}, the payoffs one way less those the other way are {total}, not 0"
            )
        return None
    for i, j in combinations(range(len(game.shape)), 2):
        for corner, total in _cycle_sums(game.payoffs[j] - game.payoffs[i], i, j):
            stops = []
            for moves in ((0, 0), (corner[i], 0), (corner[i], corner[j]), (0, corner[j]), (0, 0)):
                profile = list(corner)
                profile[i], profile[j] = moves
                stops.append(", ".join(game.actions[k][a] for k, a in enumerate(profile)))
            return f"around ({') -> ('.join(stops)}) the movers' gains sum to {total}, not 0"
    return None


def _cycle_sums(table: NDArray[Any], i: int, j: int) -> Any:
    """The mixed differences along two axes that are not zero, each with its far corner."""
    sums = table - table.take([0], i)
    sums = sums - sums.take([0], j)
    return ((at, sp.factor(s)) for at, s in np.ndenumerate(sums) if not is_identically_zero(s))

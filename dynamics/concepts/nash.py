"""Nash equilibria and their approximations."""

from typing import Any

import numpy as np
import sympy as sp

from ..games.game import Game
from ..profiles import exact_strategies, float_strategies


def nash_gap(game: Game, x: Any) -> Any:
    """The least delta for which x is a delta-equilibrium: ``max_i (max_a v_ia - <v_i, x_i>)``.

    Parameters
    ----------
    game : Game
    x : profile
        Exact strategies give an exact gap. Floats may have leading axes, such as time.

    Examples
    --------
    >>> dy.nash_gap(dy.catalog.stag_hunt(), [[1, 0], [0, 1]])
    3
    """
    v = game.payoff_vectors(x)
    if v[0].dtype == object:
        pairs = zip(v, exact_strategies(x, game.shape, "x"), strict=True)
        return sp.Max(*(sp.expand(u - payoffs @ p) for payoffs, p in pairs for u in payoffs))
    shares = float_strategies(x, game.shape, "x")
    gaps = [((u.max(-1, keepdims=True) - u) * p).sum(-1) for u, p in zip(v, shares, strict=True)]
    return np.max(gaps, axis=0)

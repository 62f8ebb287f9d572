"""Evolutionarily stable strategies."""

from typing import Any

import numpy as np

from ..algebra.fields import Array, Field
from ..algebra.linear import greatest_sign
from ..games.game import Game
from .cases import checked, holds
from .nash import gains, is_strict_nash, nash_gap
from .shares import refuse_near_miss, strategies

MAX_TIES = 11  # unused best replies, all of whose subsets may have to be tried


def is_ess(game: Game, x: Any) -> bool:
    """Whether x is Nash and ``x'Ay > y'Ay`` for every other best reply y to x, exactly.

    With a population for each player, the evolutionarily stable profiles are the strict Nash
    equilibria (Selten's theorem). So give a symmetric contest as `Game.single_population`.

    Raises
    ------
    ValueError
        If the answer takes a search among more than 11 unused best replies.

    Examples
    --------
    >>> dy.is_ess(dy.catalog.hawk_dove(V=2, C=6), [sp.Rational(1, 3), sp.Rational(2, 3)])
    True
    """
    if not checked(game).is_single_population:
        return is_strict_nash(game, x)

    def test(field: Field, tables: Array, x: Array) -> bool:
        (gain,) = gains(game, tables, [x])
        if any(field.sign(u) > 0 for u in gain):
            return False
        used = [a for a, p in enumerate(x) if not field.is_zero(p)]
        ties = [a for a, u in enumerate(gain) if a not in used and field.is_zero(u)]
        # z'Az must be negative for the moves z from the first action in use to other best replies.
        A = tables[0][np.ix_(used + ties, used + ties)]
        form = A[1:, 1:] - A[:1, 1:] - A[1:, :1] + A[0, 0]
        free = [True] * (len(used) - 1) + [False] * len(ties)
        if len(ties) > MAX_TIES:
            return _settled_without_search(field, form, len(ties))
        return greatest_sign(field, form, free) < 0

    profile = strategies(game, x)
    refuse_near_miss(game, x, "x", lambda: nash_gap(game, profile))
    return holds(game, "whether x is an ESS", test, profile)


def _settled_without_search(field: Field, form: Array, ties: int) -> bool:
    if any(field.sign(u) >= 0 for u in form.diagonal()):
        return False
    if len(form) == ties and all(field.sign(u) <= 0 for u in (form + form.T).flat):
        return True
    if greatest_sign(field, form, [True] * len(form)) < 0:
        return True
    raise ValueError(
        f"x has {ties} unused best replies, over the limit of {MAX_TIES} for an ESS test; "
        "test it against fewer mutants, in a game with fewer actions"
    )

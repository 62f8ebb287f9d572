"""The ODE that a learner tracks."""

from typing import Any

import sympy as sp

from dynamics.flow import FTRL, Replicator
from dynamics.games.game import Game
from dynamics.games.nature import Nature
from dynamics.regularizers.families import Entropy

from .learner import Learner, learners_of
from .schedules import ROUND, Schedule


def mean_flow(game: Game | Nature, learner: Any) -> FTRL:
    """The flow ``y' = speed * v(x)`` that runs follow, on the clock of the first player's steps.

    The estimates are unbiased, so the feedback does not matter. The exploration is its limit, and
    each player's speed is the limit of their step over the first player's.

    Raises
    ------
    ValueError
        If runs track no such flow: steps of different orders, or a rate that falls like 1/n or
        faster. Also if a limit is needed of a Python function, which has no formula.

    Examples
    --------
    >>> ds.mean_flow(dy.catalog.stag_hunt(), ds.Learner(step=ds.Power(1, 0.6), exploration=0.1))
    Replicator(<Game 'Stag hunt': 2x2>, exploration=1/10)
    """
    learners = learners_of(game, learner)
    exploration = [_limit(_formula(one.exploration, "exploration")) for one in learners]
    speed = [_speed(one, learners[0]) for one in learners]
    regularizers = [one.regularizer for one in learners]
    if set(regularizers) == {Entropy()}:
        return Replicator(game, exploration, speed)
    return FTRL(game, regularizers, exploration, speed)


def _speed(learner: Learner, first: Learner) -> sp.Expr:
    if learner.rate is not None and _limit(ROUND * _formula(learner.rate, "rate")) != sp.oo:
        raise ValueError(
            f"the rate {learner.rate} falls like 1/n or faster, so it pulls the scores back as fast "
            "as payoffs move them and runs track no FTRL flow; use a slower rate, or step="
        )
    if learner.pace == first.pace:
        return sp.S.One
    ratio = _limit(_formula(learner.pace, "step") / _formula(first.pace, "step"))
    if ratio in (0, sp.oo):
        raise ValueError(
            f"the steps {first.pace} and {learner.pace} are of different orders, so no one clock "
            "serves both players; give steps that fall equally fast"
        )
    return ratio


def _formula(schedule: Schedule, name: str) -> sp.Expr:
    if schedule.expr is None:
        raise ValueError(
            f"the limit of the {name} {schedule} is unknown; give it as a Power or a SymPy expression"
        )
    return schedule.expr


def _limit(expr: sp.Expr) -> sp.Expr:
    limit = sp.limit(expr, ROUND, sp.oo) if expr.has(ROUND) else expr
    if not limit.is_comparable or limit.has(sp.AccumBounds):
        raise ValueError(f"{expr} has no limit that can be found; give schedules that settle")
    return limit

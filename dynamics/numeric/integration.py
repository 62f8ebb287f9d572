"""Integrating a flow in score space."""

from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np

from ..compiled.field import score_field
from ..compiled.payoffs import flat_tables, seat_rows
from ..exact import require_numbers
from ..flow import FTRL
from ..games.nature import Nature
from ..profiles import Floats
from .memory import check_fits
from .solvers import METHODS, solve
from .starts import initial_scores
from .trajectory import Trajectory

_TIMES_ALONE, _TIMES_IN_ENSEMBLE = 1001, 101
_STACK_ROWS = 1024  # actions times orbits in one stack: enough to share the cost of a call
_STEPS_AGAINST_NATURE = 1000
_CALLS_PER_CHECK = 50_000


def integrate(
    flow: FTRL,
    x0: Any,
    t: Any,
    *,
    y0: Any = None,
    method: str | None = None,
    rtol: float = 1e-10,
    atol: float = 1e-10,
) -> Trajectory:
    """Solve ``y' = speed * v(x)``, ``x = eps/n + (1 - eps) Q(y)``.

    The solver works on scores, so shares stay on the simplex, and a share that underflows can
    come back. Under a steep regularizer a share that starts at its floor stays there.

    Parameters
    ----------
    flow : FTRL
    x0 : profile or None
        The strategies played at time 0. Entries shaped ``(run, action)`` make an ensemble.
    t : float or array_like
        Increasing times from 0, or an end time. That gives 1001 even times, or 101 in an ensemble.
    y0 : profile, optional
        Scores to start from, with ``x0=None``.
    method : {"LSODA", "DOP853", "RK45", "RK23", "Radau", "BDF"}, optional
        SciPy's solver; LSODA by default.
    rtol, atol : float
        Tolerances on the scores in each step, for each orbit.

    Raises
    ------
    RuntimeError
        If the solver fails.

    Examples
    --------
    >>> orbit = dy.integrate(dy.Replicator(dy.catalog.hawk_dove()), [0.9, 0.1], 50)
    >>> orbit.x[0][-1].round(6).tolist()
    [0.333333, 0.666667]
    """
    if not isinstance(flow, FTRL):
        raise TypeError(f"flow is {flow!r}; give a flow, such as Replicator(game)")
    require_numbers(flow.parameters, "integration")
    if method not in (None, *METHODS):
        raise ValueError(f"method is {method!r}; give one of {', '.join(METHODS)}")
    if not all(isinstance(tol, Real) and 0 < float(tol) < 1 for tol in (rtol, atol)):
        raise ValueError(f"rtol is {rtol!r} and atol is {atol!r}; give numbers between 0 and 1")
    exploration = [float(eps) for eps in flow.exploration]
    start = initial_scores(flow.game.shape, flow.regularizers, exploration, x0, y0)
    times = _times(t, _TIMES_ALONE if start.ndim == 1 else _TIMES_IN_ENSEMBLE)
    check_fits(3 * start.size * len(times), "the trajectory", "ask for fewer times or starts")

    system, starts = _System(flow, times), np.atleast_2d(start)
    rows = starts.shape[1]
    # A kink in one orbit would shorten the steps of a whole stack, as would an implicit method's
    # dense Jacobian their cost.
    smooth = all(h.is_steep for h in flow.regularizers) and method not in ("Radau", "BDF")
    stack = max(_STACK_ROWS // rows, 1) if smooth else 1
    states = np.zeros((len(starts), len(times), 2 * rows))
    for first in range(0, len(starts) if times[-1] else 0, stack):
        block = starts[first : first + stack]
        states[first : first + stack] = solve(
            system.field(block), 2 * rows, len(block), times * system.pace, method or "LSODA",
            (rtol, atol), system.max_step,
        ).swapaxes(0, 1)  # fmt: skip
    states = states.reshape(*start.shape[:-1], len(times), 2 * rows)
    states[..., rows:] /= system.pace
    return Trajectory(flow, times, start[..., None, :], states[..., :rows], states[..., rows:])


def _times(t: Any, count: int) -> Floats:
    try:
        times = np.array(t, float)
    except (TypeError, ValueError):
        times = np.array(np.nan)
    if times.ndim == 0 and 0 <= times < np.inf:
        return np.linspace(0, times, count if times else 1)
    if (
        times.ndim == 1
        and times.size
        and times[0] == 0
        and times[-1] < np.inf
        and (np.diff(times) > 0).all()
    ):
        return times
    raise ValueError(f"t is {t!r:.80}; give an end time >= 0, or increasing times that start at 0")


class _System:
    """A flow in floats, on a clock that runs `pace` times as fast, so that payoffs are near 1."""

    def __init__(self, flow: FTRL, times: Floats) -> None:
        game = self.game = flow.game
        self.seats = seat_rows(game.shape, game.seats)
        self.maps = np.concatenate([h.choice_map for h in flow.regularizers])
        self.floors = np.array(flow.exploration, float)
        self.speeds = np.array(flow.speed, float)[:, None]
        if isinstance(game, Nature):
            if not callable(game.v):
                raise ValueError(
                    "integration needs Nature's payoffs as a function of t, not an array"
                )
            # Payoffs that have been constant invite long steps, which could miss a change.
            step = min(times[-1] / _STEPS_AGAINST_NATURE, np.diff(times).max(initial=0))
            self.pace = 1 / step if step else 1.0
            self.max_step, self.tables = 1.0, np.empty((1, *game.shape))
        else:
            players = range(len(game.shape))
            tables = self.speeds * flat_tables([game.float_payoffs(i, "first") for i in players])
            self.pace = float(abs(tables).max()) or 1.0
            self.max_step, self.tables = np.inf, tables / self.pace
        if not np.isfinite(self.pace * float(times[-1])):
            raise ValueError("the payoffs times the end time overflow a float; shorten the time")

    def field(self, starts: Floats) -> Callable[[float, Floats], Floats]:
        """The right-hand side for a stack of orbits. Each call reuses the array that it returns."""
        game, tables, seats, maps, floors = (
            self.game,
            self.tables,
            self.seats,
            self.maps,
            self.floors,
        )
        y0, change = starts.T.copy(), np.empty(2 * starts.size)
        work = np.empty((3 * len(y0) + 1 + tables.shape[1] // min(game.shape), len(starts)))
        nature = game if isinstance(game, Nature) else None
        calls, checked = 0, -1.0

        def derivative(time: float, state: Floats) -> Floats:
            nonlocal calls, checked
            calls += 1
            if calls % _CALLS_PER_CHECK == 0:  # LSODA goes on for ever with steps that round to 0
                if abs(time - checked) <= 1e-9 * time:
                    raise RuntimeError(f"the solver is stuck at t = {time / self.pace}")
                checked = time
            if nature:
                tables[:] = (
                    nature.float_payoffs([time / self.pace], "first") * self.speeds / self.pace
                )
            if not score_field(state, change, y0, tables, seats, maps, floors, work):
                raise RuntimeError(f"the field is not finite at t = {time / self.pace}")
            return change

        return derivative

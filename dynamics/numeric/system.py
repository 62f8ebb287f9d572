"""A flow in floats: the right-hand side that the solvers call."""

from collections.abc import Callable

import numpy as np

from ..compiled.field import score_field
from ..compiled.payoffs import flat_tables, seat_rows
from ..flow import FTRL
from ..games.nature import Nature
from ..profiles import Floats, split

_CALLS_PER_CHECK = 50_000


class System:
    """The flow on a clock that runs `pace` times as fast, so that units do not matter."""

    def __init__(self, flow: FTRL, starts: Floats, end: float) -> None:
        game = self.game = flow.game
        self.seats = seat_rows(game.shape, game.seats)
        self.maps = np.concatenate([h.choice_map for h in flow.regularizers])
        self.floors = np.array(flow.exploration, float)
        self.speeds = np.array(flow.speed, float)[:, None]
        if isinstance(game, Nature):
            self.pace, self.tables = 1000 / (end or 1), np.empty((1, *game.shape))
        else:
            # Payoffs count down from the best that is in play, so an extreme one costs no digits.
            in_play = split(np.isfinite(starts.max(axis=0)), game.shape)
            tables = [game.float_payoffs(i, "best", among) for i, among in enumerate(in_play)]
            flat = self.speeds * flat_tables(tables)
            self.pace = max(float(abs(flat).max()), 1 / (end or 1))
            self.tables = flat / self.pace
        if not np.isfinite(self.pace * end):
            raise ValueError("the payoffs times the end time overflow a float; shorten the time")

    def field(
        self, starts: Floats, report: Callable[[float], None]
    ) -> Callable[[float, Floats], Floats]:
        """The right-hand side for a stack of orbits. Each call reuses the array that it returns.

        Now and then it calls `report` with the flow's own time.
        """
        game, tables, pace = self.game, self.tables, self.pace
        y0, change = starts.T.copy(), np.empty(2 * starts.size)
        work = np.empty((3 * len(y0) + 1 + tables.shape[1] // min(game.shape), len(starts)))
        seats, maps, floors = self.seats, self.maps, self.floors
        nature = game if isinstance(game, Nature) else None
        calls, checked, period = 0, -1.0, max(_CALLS_PER_CHECK // len(starts), 1000)

        def derivative(time: float, state: Floats) -> Floats:
            nonlocal calls, checked
            calls += 1
            if calls % period == 0:  # LSODA goes on for ever with steps that round to 0
                if abs(time - checked) <= 1e-9 * time:
                    raise RuntimeError(f"the solver is stuck at t = {time / pace}")
                checked = time
                report(time / pace)
            if nature:
                v = nature.at([time / pace])
                tables[:] = (v - v.max()) * self.speeds / pace
            if not score_field(state, change, y0, tables, seats, maps, floors, work):
                raise RuntimeError(f"the field is not finite at t = {time / pace}")
            return change

        return derivative

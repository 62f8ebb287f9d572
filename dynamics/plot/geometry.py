"""A state space of two or three dimensions, drawn in the plane."""

from collections.abc import Sequence
from itertools import combinations, product

import numpy as np
from matplotlib.axes import Axes

from ..games.game import Game
from ..output import one_line
from ..profiles import Floats

# The corners of one player's simplex, the first action's first.
_SIMPLICES = {
    1: np.zeros((1, 0)),
    2: np.array([[1.0], [0.0]]),
    3: np.array([[0.5, 0.75**0.5], [0, 0], [1, 0]]),
    4: np.array([[0.5, 0.82, 0.29], [0, 0, 0], [1, 0, 0], [0.5, 0, 0.75**0.5]]),
}
_OBLIQUE = np.array([[1, 0], [0, 1], [0.42, 0.27]])  # depth recedes up and to the right


class StateSpace:
    """The product of the players' simplices, as a linear image in the plane."""

    def __init__(self, game: Game) -> None:
        self.game = game
        self._view = _OBLIQUE[: sum(game.shape) - len(game.shape)]

    @staticmethod
    def can_draw(game: Game) -> bool:
        """Whether the game's state space has two or three dimensions."""
        return sum(game.shape) - len(game.shape) in (2, 3)

    def place(self, x: Sequence[Floats]) -> Floats:
        """The points in the plane of a profile of arrays ``(..., action)``."""
        parts = [
            np.asarray(shares, float) @ _SIMPLICES[n]
            for shares, n in zip(x, self.game.shape, strict=True)
        ]
        return np.concatenate(parts, axis=-1) @ self._view

    def draw(self, ax: Axes) -> None:
        """Draw the edges, and name the pure profiles at the corners."""
        game = self.game
        profiles = list(product(*map(range, game.shape)))
        corners = {
            p: self.place([np.eye(n)[a] for n, a in zip(game.shape, p, strict=True)])
            for p in profiles
        }
        for p, q in combinations(profiles, 2):
            if np.count_nonzero(np.subtract(p, q)) == 1:
                ax.plot(
                    *np.transpose([corners[p], corners[q]]), color="0.6", linewidth=0.8, zorder=1
                )
        centre = np.mean([*corners.values()], axis=0)
        for profile, corner in corners.items():
            name = one_line(", ".join(game.actions[i][a] for i, a in enumerate(profile)))
            above = corner[1] > centre[1]
            ax.annotate(
                name, tuple(corner), (0, 7 if above else -7), textcoords="offset points",
                ha="center", va="bottom" if above else "top", fontsize="small", zorder=6,
                parse_math=False,
            )  # fmt: skip
        ax.set_aspect("equal")
        ax.margins(0.12)
        ax.set_axis_off()

"""The online setting: one player against payoffs that are given."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike, NDArray

from ..profiles import Floats
from .tables import labels

TIME = sp.Symbol("t", real=True)


class Nature:
    """One player who faces the payoff vector ``v(t)``, whatever they play.

    Parameters
    ----------
    v : callable or array
        A function of the time t, or of the round n = 1, 2, ..., that returns a payoff for each
        action. For `discrete.simulate`, also an array ``(steps, actions)``.
    bounds : (float, float), optional
        The least and the greatest payoff. They are read off an array.
    actions : sequence of str, optional
        Labels.

    Examples
    --------
    >>> nature = dy.Nature(lambda t: [np.sin(t), 0.5], bounds=(-1, 1))
    >>> nature.shape
    (2,)
    """

    title = "Nature"
    players = ("Learner",)
    parameters = ()
    seats = (0,)

    def __init__(
        self,
        v: Callable[[Any], ArrayLike] | ArrayLike,
        bounds: tuple[float, float] | None = None,
        *,
        actions: Sequence[str] | None = None,
    ) -> None:
        if bounds is not None and not (np.shape(bounds) == (2,) and bounds[0] <= bounds[1]):
            raise ValueError(f"bounds is {bounds!r}; give (least payoff, greatest payoff)")
        self.bounds = None if bounds is None else (float(bounds[0]), float(bounds[1]))
        self.v: Any = v if callable(v) else _floats(v)
        sample = _floats([v(1)]) if callable(v) else self.v
        if sample.ndim != 2 or sample.size == 0:
            raise ValueError(
                "v must be a function that returns one payoff per action, "
                "or an array of shape (steps, actions)"
            )
        self.shape = (sample.shape[1],)
        self.actions = (labels(actions, [str(a) for a in range(self.shape[0])], "actions"),)
        if not callable(v):
            self._check(sample, range(1, len(sample) + 1))
            self.bounds = self.bounds or (float(sample.min()), float(sample.max()))

    def at(self, times: Any) -> Floats:
        """The payoffs at these times or rounds, shaped ``(time, action)``.

        Examples
        --------
        >>> dy.Nature([[1, 0], [0, 1]]).at([2]).tolist()
        [[0.0, 1.0]]
        """
        if not callable(self.v):
            return self.v[np.asarray(times, int) - 1]
        payoffs = _floats([self.v(t) for t in np.asarray(times).tolist()])
        if payoffs.shape != (len(times), *self.shape):
            raise ValueError(f"v({times[0]}) must return {self.shape[0]} payoffs, as v(1) does")
        self._check(payoffs, times)
        return payoffs

    def float_payoffs(self, times: Any, baseline: str) -> Floats:
        """`at`, less a baseline as in `Game.float_payoffs`.

        Examples
        --------
        >>> dy.Nature([[1, 0], [0, 3]]).float_payoffs([1], "greatest").tolist()
        [[-2.0, -3.0]]
        """
        payoffs = self.at(times)
        if baseline != "greatest":
            return payoffs - payoffs[:, :1] if baseline == "first" else payoffs
        if self.bounds is None:
            raise ValueError(
                "losses count down from the greatest payoff; give Nature(v, bounds=...)"
            )
        return payoffs - self.bounds[1]

    def payoff_vectors(self, x: Any) -> tuple[NDArray[Any], ...]:
        """The payoffs as SymPy functions of time, for equations.

        Examples
        --------
        >>> dy.Nature(lambda t: [t, 1]).payoff_vectors([1, 0])
        (array([v_0(t), v_1(t)], dtype=object),)
        """
        return (np.array([sp.Function(f"v_{a}", real=True)(TIME) for a in range(self.shape[0])]),)

    def _check(self, payoffs: Floats, times: Sequence[Any]) -> None:
        low, high = self.bounds or (-np.inf, np.inf)
        valid = np.isfinite(payoffs) & (low <= payoffs) & (payoffs <= high)
        if not valid.all():
            k = int(valid.all(axis=1).argmin())
            within = f" within bounds={self.bounds}" if self.bounds else ""
            raise ValueError(f"v({times[k]}) is {payoffs[k].tolist()}; give finite payoffs{within}")

    def __repr__(self) -> str:
        return f"<Nature: {self.shape[0]} actions>"


def _floats(payoffs: Any) -> Floats:
    try:
        return np.array(payoffs, float)
    except (TypeError, ValueError):
        raise ValueError("v must give a number for each action, as many at every time") from None

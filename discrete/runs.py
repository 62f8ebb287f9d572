"""The results of a simulation."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dynamics.profiles import Floats, Profile, split

from .blocks import Experiment
from .kernel import Record


class Runs:
    """Independent runs, as `simulate` returns them.

    Attributes
    ----------
    game : Game or Nature
    learners : tuple of Learner
    rounds : ndarray
        The number of updates made at each record, from 0 to the number of steps.
    clock : ndarray
        The sum of the first player's steps, or rates, over those updates: the ODE's time.
    x, y : profile of arrays ``(run, record, action)``
        The strategy held at each record, which the next round draws from, and its scores.
        Each player's greatest score is 0. Under a rate, `y` is ``rate_n Y``.

    Examples
    --------
    >>> runs = ds.simulate(dy.catalog.iterated_dominance(), ds.Learner(step=0.5), 4, record="all")
    >>> runs.clock.tolist(), runs.x[1].shape
    ([0.0, 0.5, 1.0, 1.5, 2.0], (1, 5, 3))
    """

    def __init__(
        self, experiment: Experiment, record: Record, clock: Floats, joint: Floats
    ) -> None:
        self.game, self.learners = experiment.game, experiment.learners
        self.rounds, self.clock = record.rounds, clock
        self.x, self.y = split(record.x, self.game.shape), split(record.y, self.game.shape)
        self._keep, self._record, self._joint = experiment.keep, record, joint

    def _require(self, name: str) -> None:
        if name not in self._keep:
            raise ValueError(f"{name!r} was not kept; simulate with keep=[{name!r}, ...]")

    @cached_property
    def time_average(self) -> Profile:
        """The mean of the strategies of all rounds so far, like `x`; before any, the start."""
        self._require("time_average")
        average = self._record.play / np.maximum(self.rounds, 1)[:, None]
        average[:, 0] = self._record.x[:, 0]
        return split(average, self.game.shape)

    @cached_property
    def joint(self) -> Floats:
        """The frequencies of joint play over all rounds, ``(run, n_1, ..., n_N)``.

        Where no actions are drawn, it is the mean of the products of the strategies. A single
        population has an axis for each of its two draws.
        """
        self._require("joint")
        if not self.rounds[-1]:
            raise ValueError("no round was played, so there are no frequencies; give steps >= 1")
        shape = [self.game.shape[j] for j in self.game.seats]
        return self._joint.reshape(-1, *shape) / self.rounds[-1]

    @property
    def actions(self) -> tuple[NDArray[Any], ...]:
        """The action drawn in every round: a profile of arrays ``(run, round)``."""
        self._require("actions")
        return tuple(np.moveaxis(self._record.actions, -1, 0))

    def regret(self, kind: str = "mean") -> Profile:
        """The regret over all rounds up to each record: a profile of arrays ``(run, record)``.

        Parameters
        ----------
        kind : {"mean", "realized"}
            ``max_a sum (v_a - <v, X>)``, or ``max_a sum (v_a - v_drawn)``. The payoffs v are against
            the opponents' mixed strategies under `Exact` feedback, and else their drawn actions.

        Examples
        --------
        >>> runs = ds.simulate(dy.Nature([[1, 0]]), ds.Learner(step=1), 1)
        >>> runs.regret()[0].tolist()
        [[0.0, 0.5]]
        """
        if kind not in ("mean", "realized"):
            raise ValueError(f"kind is {kind!r}; give 'mean' or 'realized'")
        self._require("regret")
        if kind == "realized" and not self._record.luck.size:
            raise ValueError(
                "realized regret needs drawn actions; use SemiBandit or Bandit feedback"
            )
        luck = self._record.luck if kind == "realized" else 0
        return tuple(np.moveaxis(self._record.regret + luck, -1, 0))

    def __len__(self) -> int:
        return len(self._record.x)

    def __repr__(self) -> str:
        return f"<Runs: {len(self)} of {self.rounds[-1]} rounds, with {len(self.rounds)} records>"

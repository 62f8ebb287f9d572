"""What a learner observes, and the estimate V of the payoff vector that it makes from that."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from dynamics.profiles import Floats

from .schedules import as_schedule, checked


@dataclass(frozen=True)
class Feedback:
    """What the kinds of feedback have in common."""

    draws_actions: ClassVar[bool] = True
    """Whether payoffs are against the opponents' drawn actions, and not their mixed strategies."""
    sees_all_actions: ClassVar[bool] = True
    """Whether the payoff of every own action is seen, and not only that of the one drawn."""

    @property
    def baseline(self) -> str:
        """What may be taken off the payoffs without changing play; see `Game.float_payoffs`."""
        return "first"

    @property
    def is_noisy(self) -> bool:
        """Whether `errors` are added to the estimate."""
        return False

    def errors(self, n: Any, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
        """The errors of the rounds `n`, shaped ``(round, action, run)``."""
        return np.zeros(shape)


@dataclass(frozen=True)
class Exact(Feedback):
    """The payoff vector against the opponents' mixed strategies: ``V = v(X)``.

    Examples
    --------
    >>> learner = ds.Learner(step=np.log(3), feedback=ds.Exact())
    >>> ds.simulate(dy.Nature([[1, 0]]), learner, 1).x[0][0, -1].round(6).tolist()
    [0.75, 0.25]
    """

    draws_actions = False


@dataclass(frozen=True)
class SemiBandit(Feedback):
    """The payoff vector against the opponents' drawn actions: ``V = v(a_-i) + noise``.

    Parameters
    ----------
    noise : number or schedule
        The standard deviation of Gaussian noise, independent across actions and rounds.

    Examples
    --------
    >>> learner = ds.Learner(step=0.1, feedback=ds.SemiBandit(noise=0.5))
    >>> ds.simulate(dy.catalog.stag_hunt(), learner, 100, runs=8, rng=0).joint.shape
    (8, 2, 2)
    """

    noise: Any = 0

    def __post_init__(self) -> None:
        object.__setattr__(self, "noise", as_schedule(self.noise, "noise"))
        checked(self.noise, [1], "noise", "at least 0")

    @property
    def is_noisy(self) -> bool:
        """Whether `errors` are added to the estimate."""
        return self.noise.expr != 0

    def errors(self, n: Any, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
        """The errors of the rounds `n`, shaped ``(round, action, run)``."""
        deviation = checked(self.noise, n, "noise", "at least 0")
        return rng.standard_normal(shape) * deviation[:, None, None]


@dataclass(frozen=True)
class Bandit(Feedback):
    """Only the payoff u of the action drawn, weighted by the chance of drawing it.

    Parameters
    ----------
    kind : {"gain", "loss"}
        ``V_a = 1{a drawn} u / X_a``, or ``V_a = u_max - 1{a drawn} (u_max - u) / X_a``, where
        ``u_max`` is the player's greatest payoff. Both are unbiased.

    Examples
    --------
    >>> learner = ds.Learner(step=ds.Power(0.5, 0.6), exploration=0.1, feedback=ds.Bandit("gain"))
    >>> runs = ds.simulate(dy.catalog.prisoners_dilemma(), learner, 50_000, rng=0)
    >>> runs.x[0][0, -1].round(3).tolist()
    [0.05, 0.95]
    """

    kind: Literal["gain", "loss"]
    sees_all_actions = False

    def __post_init__(self) -> None:
        if self.kind not in ("gain", "loss"):
            raise ValueError(f"the kind of bandit feedback is {self.kind!r}; give 'gain' or 'loss'")

    @property
    def baseline(self) -> str:
        """Losses are the gains of the payoffs less the greatest, up to a constant in the scores."""
        return "zero" if self.kind == "gain" else "greatest"

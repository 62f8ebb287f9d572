"""Stochastic runs beside the ODE that they track."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from dynamics.analysis import export
from dynamics.analysis.continuum import Continuum
from dynamics.analysis.report import support_text
from dynamics.document import Document, Table, Text, plain, profile_text
from dynamics.numeric.integration import integrate
from dynamics.numeric.limits import Limit, nearest_rest
from dynamics.numeric.trajectory import Trajectory

from .mean_field import mean_flow
from .runs import Runs

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ORBIT_TIMES = 400


def compare(runs: Runs, radius: float = 0.05) -> "Comparison":
    """Set runs beside their `mean_flow`: where they end, and where its orbit does.

    Runs follow the ODE over windows of time, but need not share its limit from the same start.
    So the comparison gives the share of runs at each rest point, and never their mean.

    Parameters
    ----------
    runs : Runs
    radius : float
        A run ends at a rest point if its last strategies are this close to it in every share.

    Examples
    --------
    >>> learner = ds.Learner(step=ds.Power(0.5, 0.6), exploration=0.1, feedback=ds.Bandit("loss"))
    >>> runs = ds.simulate(dy.catalog.prisoners_dilemma(), learner, 10_000, runs=100, rng=0)
    >>> ds.compare(runs).limits
    {<RestPoint ((1/20, 19/20), (1/20, 19/20)): asymptotically stable>: 1.0}
    """
    if not isinstance(runs, Runs):
        raise TypeError(f"runs is {runs!r:.60}; give the result of simulate")
    if not 0 < radius < 0.5:
        raise ValueError(f"radius is {radius!r}; give a distance between 0 and 0.5")
    return Comparison(runs, radius)


class Comparison(Document):
    """Runs beside their ODE, as `compare` returns them. It prints as a short report.

    Attributes
    ----------
    runs : Runs
    flow : FTRL
        The mean flow.
    ends : list
        For each run, the `RestPoint` or `Continuum` that it ends near, or None.
    limits : dict
        The share of the runs for each of those, greatest first.

    Examples
    --------
    >>> runs = ds.simulate(dy.catalog.stag_hunt(), ds.Learner(step=0.1), 1000)
    >>> comparison = ds.compare(runs)
    >>> comparison.limits == comparison.orbit_limits
    True
    """

    def __init__(self, runs: Runs, radius: float) -> None:
        self.runs, self.radius = runs, radius
        self.flow = mean_flow(runs.game, runs.learners)
        self.game = self.flow.finite_game("a comparison of limits")
        self.ends = nearest_rest(self.flow, tuple(x[:, -1] for x in runs.x), radius)
        self.limits = _shares(self.ends)

    @cached_property
    def orbit(self) -> Trajectory:
        """The ODE's orbit from the runs' first scores, over their clock; one per run if they differ."""
        y0, end = [y[:, 0] for y in self.runs.y], self.runs.clock[-1]
        if all((y == y[0]).all() for y in y0):
            y0 = [y[0] for y in y0]
        # Most of the motion is early, so the times are closer there.
        times = np.unique(end * np.linspace(0, 1, _ORBIT_TIMES) ** 2)
        return integrate(self.flow, None, times, y0=y0)

    @cached_property
    def orbit_limits(self) -> dict[Limit, float]:
        """Like `limits`, for the ODE at the end of the same clock."""
        ends = tuple(np.atleast_2d(x[..., -1, :]) for x in self.orbit.x)
        return _shares(nearest_rest(self.flow, ends, self.radius))

    def name(self, limit: Limit) -> str:
        """A limit in words."""
        if limit is None:
            return "no rest point"
        if isinstance(limit, Continuum):
            return f"the continuum on {support_text(self.flow, limit.support)}"
        if all(len(used) == 1 for used in limit.support):
            return plain(
                "("
                + ", ".join(self.game.actions[i][a] for i, (a,) in enumerate(limit.support))
                + ")"
            )
        return plain(profile_text(limit.x))

    def _rows(self) -> Iterator[tuple[Limit, float, float]]:
        for limit in self.limits | self.orbit_limits:
            yield limit, self.limits.get(limit, 0.0), self.orbit_limits.get(limit, 0.0)

    def blocks(self) -> Iterator[Text | Table]:
        """The paragraphs and tables of the report."""
        runs = self.runs
        yield (
            f"Where {len(runs):,} runs end after {runs.rounds[-1]:,} rounds, to within {self.radius:g} in "
            f"every share, beside the ODE from the same start at time {runs.clock[-1]:.4g}:"
        )
        rows = [
            [
                self.name(limit),
                _verdicts(limit),
                f"{share:.1%}",
                "ends here" if ode == 1 else f"{ode:.1%}" if ode else "",
            ]
            for limit, share, ode in self._rows()
        ]
        yield Table(["near", "verdict", "runs", "ODE"], rows)
        if None in self.limits:
            yield "Runs that are near no rest point may be cycling, or may need more rounds."

    def to_dict(self) -> dict[str, Any]:
        """The limits in plain types, for `json.dumps`.

        Examples
        --------
        >>> runs = ds.simulate(dy.catalog.stag_hunt(), ds.Learner(step=0.1), 1000)
        >>> ds.compare(runs).to_dict()["limits"][0]["name"]
        '(Hare, Hare)'
        """
        limits = [
            {
                "name": self.name(limit),
                "support": limit and export.lists(limit.support),
                "x": limit and export.lists(limit.x, str),
                "stability": _verdicts(limit) or None,
                "runs": share,
                "ode": ode,
            }
            for limit, share, ode in self._rows()
        ]
        runs = self.runs
        return {
            "runs": len(runs),
            "rounds": int(runs.rounds[-1]),
            "clock": float(runs.clock[-1]),
            "radius": self.radius,
            "limits": limits,
        }

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the runs, coloured by where they end, with the ODE's orbit.

        Examples
        --------
        >>> runs = ds.simulate(dy.catalog.stag_hunt(), ds.Learner(step=0.1), 1000)
        >>> ds.compare(runs).plot().figure.savefig("runs.png")
        """
        from .plot import plot_runs

        return plot_runs(self, ax)


def _shares(ends: list[Limit]) -> dict[Limit, float]:
    return {limit: count / len(ends) for limit, count in Counter(ends).most_common()}


def _verdicts(limit: Limit) -> str:
    return " or ".join(verdict for _, verdict in limit.cases) if limit else ""

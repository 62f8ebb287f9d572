"""Which rest point or continuum a state is near, without a search for all of them."""

from collections.abc import Callable
from functools import cache
from itertools import chain

import numpy as np
import sympy as sp

from ..analysis.analyze import at_rest
from ..analysis.continuum import Continuum
from ..analysis.rest_point import RestPoint
from ..analysis.search.supports import Search
from ..flow import FTRL
from ..profiles import Floats, Profile, Support

Limit = RestPoint | Continuum | None
Closest = Callable[[Floats], Floats]
_PROJECTIONS = 6
_PER_ACTION = 0.02  # of the radius: what a larger support must gain to be preferred


def nearest_rest(flow: FTRL, x: Profile, radius: float) -> list[Limit]:
    """For each state of a profile of arrays ``(state, action)``, what is at rest near it.

    Near means within `radius` in every share. A state is tried against the supports that remain
    when its small choices are dropped, at a few thresholds.
    """
    search, states = Search(flow), np.hstack(x)
    z = [
        (shares - float(eps) / shares.shape[1]) / float(1 - eps)
        for shares, eps in zip(x, flow.exploration, strict=True)
    ]

    @cache
    def candidates(support: Support) -> list[tuple[Limit, Closest]]:
        points, continuum, _ = at_rest(search, support)
        found: list[tuple[Limit, Closest]] = [(point, _place(point)) for point in points]
        return [*found, (continuum, _projection(continuum))] if continuum else found

    limits = []
    for k, state in enumerate(states):
        best: tuple[float, Limit] = (np.inf, None)
        thresholds = (radius / float(1 - max(flow.exploration)), radius / 5, radius / 50)
        supports = (
            tuple(tuple(np.flatnonzero(c[k] >= min(t, c[k].max())).tolist()) for c in z)
            for t in thresholds
        )
        for support in dict.fromkeys(supports):
            for limit, closest in candidates(support):
                distance = abs(closest(state) - state).max()
                score = distance + _PER_ACTION * radius * sum(map(len, support))
                best = (score, limit) if distance <= radius and score < best[0] else best
        limits.append(best[1])
    return limits


def _place(point: RestPoint) -> Closest:
    place = np.array([*chain(*point.x)], float)
    return lambda state: place


def _projection(continuum: Continuum) -> Closest:
    """Gauss-Newton steps onto the continuum, or to infinity if they end where it is not at rest."""
    flow = continuum.flow
    shares, choices = [*chain(*flow.x)], flow.z
    unused = [
        z
        for c, used in zip(choices, continuum.support, strict=True)
        for a, z in enumerate(c)
        if a not in used
    ]
    equations = sp.Matrix([*continuum.equations, *unused, *(sum(x) - 1 for x in flow.x)])
    value, slope, rests, chosen = (
        sp.lambdify([shares], part, "numpy")
        for part in (
            equations,
            equations.jacobian(shares),
            continuum.rests_when.replace(sp.Eq, lambda *_: sp.true),
            [*chain(*choices)],
        )
    )

    def project(state: Floats) -> Floats:
        for _ in range(_PROJECTIONS):
            step = np.linalg.lstsq(slope(state), value(state).ravel())[0]
            state = state - step
            if abs(step).max() < 1e-9:
                return state if min(chosen(state)) > -1e-9 and rests(state) else state + np.inf
        return state + np.inf

    return project

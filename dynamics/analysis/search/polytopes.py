"""Supports on which at most two players mix, so that indifference is a linear system."""

from collections.abc import Sequence
from operator import itemgetter
from typing import Any

import numpy as np
import sympy as sp

from ...algebra.conditions import condition
from ...algebra.fields import Array, Field
from ...algebra.linear import cone_point, null_space
from ...algebra.symbolic import Symbolic
from ...flow import FTRL
from ...profiles import Support
from .found import Family, Found, Point

Sides = dict[int, Array]  # for each player, rows that vanish on their used shares


def solve_linear(flow: FTRL, field: Field, tables: Array, support: Support) -> Found:
    """The point or the polytope at rest on this support."""
    sides = _gains(flow, tables, support, [used[1:] for used in support])
    if not (isinstance(field, Symbolic) and any(g.free_symbols for g in field.generators)):
        solutions = _solutions(field, sides)
        if solutions is None or not _meets_face(field, sides, solutions):
            return Found()
        if _dimension(solutions) and any(h.steep_when == sp.false for h in flow.regularizers):
            best = _best_replies_only(flow, field, tables, support, sides)
            solutions = None if best is None else _solutions(field, best)
        return _found(flow, field, support, solutions)

    def solve() -> tuple[Sides | None, bool]:
        solutions = _solutions(field, sides)
        return solutions, solutions is not None and _meets_face(field, sides, solutions)

    outcomes = field.explore(solve)
    generic = outcomes[0][1][0]
    dimension, found = _dimension(generic), Found()
    if any(meets and _dimension(solutions) == dimension for _, (solutions, meets) in outcomes):
        exists = condition(field, outcomes, itemgetter(1)) if dimension else sp.true
        found = _found(flow, field, support, generic, exists)
    found.exception = condition(field, outcomes, lambda o: o[1] and _dimension(o[0]) > dimension)
    return found


def _gains(flow: FTRL, tables: Array, support: Support, actions: Sequence[Any]) -> Sides:
    """The gains of each player's `actions` over their first used one, by whose shares set them."""
    seats = flow.game.seats
    sides = {j: np.empty((0, len(used)), object) for j, used in enumerate(support)}
    for i, own in enumerate(actions):
        if own:
            others = [axis for axis in range(len(seats)) if axis != i]
            axis = max(others, key=lambda axis: len(support[seats[axis]]), default=i)
            places = [(support[i][0], *own) if k == i else support[j] for k, j in enumerate(seats)]
            block = np.moveaxis(tables[i][np.ix_(*places)], i, 0).reshape(len(own) + 1, -1)
            j = seats[axis]
            # A lone player's gains are constants, which is a row of equal entries.
            gains = np.broadcast_to(block[1:] - block[0], (len(own), len(support[j])))
            sides[j] = np.vstack([sides[j], gains])
    return sides


def _solutions(field: Field, sides: Sides) -> Sides | None:
    """Each player's affine space of solutions: a column per free share, then the constant."""
    solutions = {}
    for j, rows in sides.items():
        # Reversed, so that the shares that stay free are those of the first actions.
        system = np.zeros((len(rows) + 1, rows.shape[1] + 1), object)
        system[:-1, :-1], system[-1, :-1], system[-1, -1] = rows[:, ::-1], 1, -1
        basis = null_space(field, system)
        if not basis.size or field.is_zero(basis[-1, -1]):
            return None
        solutions[j] = basis[-2::-1]
    return solutions


def _dimension(solutions: Sides | None) -> int:
    return -1 if solutions is None else sum(basis.shape[1] - 1 for basis in solutions.values())


def _meets_face(field: Field, sides: Sides, solutions: Sides) -> bool:
    return all(
        all(field.sign(share) > 0 for share in basis.flat)
        if basis.shape[1] == 1
        else cone_point(field, len(basis), zero=sides[j], positive=field.eye(len(basis)))
        is not None
        for j, basis in solutions.items()
    )


def _best_replies_only(
    flow: FTRL, field: Field, tables: Array, support: Support, sides: Sides
) -> Sides | None:
    """Add the ties that hold wherever no unused action pays more, which a non-steep rest needs."""
    unused = [
        [b for b in range(n) if b not in used and h.steep_when == sp.false]
        for n, used, h in zip(flow.game.shape, support, flow.regularizers, strict=True)
    ]
    tightened = {}
    for j, gains in _gains(flow, tables, support, unused).items():
        size = gains.shape[1]
        limits = {"zero": sides[j], "nonnegative": -gains}
        if cone_point(field, size, positive=field.eye(size), **limits) is None:
            return None
        ties = [
            g
            for g in gains
            if cone_point(field, size, positive=[*field.eye(size), -g], **limits) is None
        ]
        tightened[j] = np.vstack([sides[j], *ties])
    return tightened


def _found(
    flow: FTRL, field: Field, support: Support, solutions: Sides | None, exists: Any = sp.true
) -> Found:
    if solutions is None:
        return Found()
    z = [[sp.S.Zero] * n for n in flow.game.shape]
    for j, basis in solutions.items():
        entries = [[field.express(entry) for entry in row] for row in basis]
        # A column's free share is the first at which it is not 0.
        columns = list(zip(*entries, strict=True))[:-1]
        free = [
            next(a for a, entry in zip(support[j], column, strict=True) if entry)
            for column in columns
        ]
        choices = [*(flow.chosen(flow.x)[j][a] for a in free), sp.S.One]
        for a, row in zip(support[j], entries, strict=True):
            z[j][a] = (
                sp.Add(*(c * t for c, t in zip(row, choices, strict=True))) if free else row[0]
            )
    general = tuple(map(tuple, z))
    if not _dimension(solutions):
        return Found([Point(general)])
    played = flow.played(general)
    equations = (
        sp.expand(flow.x[j][a] - played[j][a])
        for j, used in enumerate(support)
        for a in used[:-1]  # the last share is 1 less the others
    )
    return Found(
        family=Family(_dimension(solutions), tuple(filter(None, equations)), general, exists)
    )

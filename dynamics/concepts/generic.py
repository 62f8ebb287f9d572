"""Whether a game is generic: whether all its Nash equilibria are regular."""

from itertools import product
from math import prod

import numpy as np
import sympy as sp

from ..algebra.fields import Array, Field
from ..algebra.linear import subsets
from ..algebra.prover import Prover
from ..games.game import Game, expectation
from ..profiles import Support
from .cases import by_action, checked, expressed, holds
from .dominance import survivors, undominated
from .extreme import equilibria

MAX_SUPPORTS = 5_000


def is_generic(game: Game) -> bool:
    """Whether small changes of the payoffs neither add Nash equilibria nor destroy any.

    That is the definition of Cohen, Héliou and Mertikopoulos, *Learning with Bandit Feedback in
    Potential Games* (2017). It is made precise as: every Nash equilibrium is regular. That is,
    each unused action pays strictly less, and the equations ``v_ia(x) = v_ib(x)`` on the support
    have a nonsingular Jacobian. So the equilibria are finitely many, and the pure ones are strict.
    Restricted equilibria that are not Nash may still form continua.

    Raises
    ------
    ValueError
        If the answer depends on parameters, or the game is too large: past about 18x18
        undominated actions, or 5,000 supports with three or more players.
    RuntimeError
        With three or more players, if neither answer could be proved.

    Examples
    --------
    >>> dy.is_generic(dy.catalog.stag_hunt()), dy.is_generic(dy.catalog.entry_deterrence())
    (True, False)
    """

    def is_regular(field: Field, tables: Array) -> bool:
        if len(game.shape) <= 2:
            # A vertex at which every best reply is in use is the only solution of its equations.
            return all(e.supports == e.replies for e in equilibria(field, game, tables))
        kept = survivors(field, game, tables, weak=False, mixed=False, iterated=True)
        return _is_regular(field, tables[:, *np.ix_(*kept)])

    return holds(checked(game), "whether the game is generic", is_regular)


def _is_regular(field: Field, tables: Array) -> bool:
    shape = tables.shape[1:]
    for a in np.ndindex(shape):
        gains = (
            field.sign(u - table[a])
            for i, table in enumerate(tables)
            for u in np.delete(table[*a[:i], :, *a[i + 1 :]], a[i])
        )
        if max(gains, default=-1) == 0:
            return False
    if (count := prod(2**n - 1 for n in shape)) > MAX_SUPPORTS:
        raise ValueError(
            f"the game has {count:,} supports, over the limit of {MAX_SUPPORTS:,} for deciding "
            "whether it is generic; examine one equilibrium with classify"
        )
    supports = product(*(subsets(range(n), 1) for n in shape))
    undecided, prover = None, Prover()
    for support in sorted(supports, key=lambda s: sum(map(len, s))):
        if max(map(len, support)) > 1 and _may_be_nash(field, tables, support):
            found = prover.is_possible(*_irregular(expressed(field, tables), support))
            if found and all(u.is_Rational for u in expressed(field, tables).flat):
                return False
            undecided = undecided or (None if found is False else support)
    if undecided:
        raise RuntimeError(f"whether the game is generic is undecided on the support {undecided}")
    return True


def _may_be_nash(field: Field, tables: Array, support: Support) -> bool:
    """False if an action in use is weakly dominated against the others' supports."""
    for i, table in enumerate(tables):
        faced = table[np.ix_(*support[:i], range(table.shape[i]), *support[i + 1 :])]
        if not {*support[i]} <= {*undominated(field, by_action(faced, i), True, False)}:
            return False
    return True


def _irregular(tables: Array, support: Support) -> list[sp.Basic]:
    """The conditions for an equilibrium with this support that is not regular."""
    x = [np.full(n, sp.S.Zero) for n in tables.shape[1:]]
    for shares, (first, *rest) in zip(x, support, strict=True):
        shares[rest] = [sp.Dummy(real=True) for _ in rest]
        shares[first] = 1 - shares.sum()
    unknowns, equations, unused = [], [], []
    for i, (first, *rest) in enumerate(support):
        v = expectation(tables[i], x, [i])
        unknowns += list(x[i][rest])
        equations += [sp.expand(v[a] - v[first]) for a in rest]
        unused += [sp.expand(u - v[first]) for u in np.delete(v, support[i])]
    determinant = sp.Matrix(equations).jacobian(unknowns).det(method="domain-ge")
    return [
        *(p > 0 for shares, used in zip(x, support, strict=True) for p in shares[list(used)]),
        *(sp.Eq(e, 0) for e in equations),
        *(u <= 0 for u in unused),
        sp.Or(*(sp.Eq(u, 0) for u in (determinant, *unused))),
    ]

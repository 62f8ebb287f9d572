import numpy as np
import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

import dynamics as dy

SEEDS = st.integers(0, 10**6)
SHAPES = st.sampled_from([(4,), (5, 2), (4, 3), (4, 2, 2), (14, 4)])


def rows(U, i):
    return np.moveaxis(U[i], i, 0).reshape(U.shape[i + 1], -1)


@given(SHAPES, SEEDS, st.booleans())
def test_pearces_lemma(tables, shape, seed, weak):
    # Undominated is the same as a best reply to some belief; for weak dominance, a full one.
    U = tables(shape, seed)
    found = dy.dominated_actions(dy.Game.from_payoffs(U), weak=weak)
    for i, actions in enumerate(found):
        A = rows(U, i)
        ones = np.ones(A.shape[1])
        beliefs = [
            linprog(ones, [*(A - row), -ones], [0] * len(A) + [-1], bounds=(int(weak), None))
            for row in A
        ]
        assert actions == tuple(a for a, belief in enumerate(beliefs) if not belief.success)


@given(SHAPES, SEEDS)
def test_dominance_by_an_action(tables, shape, seed):
    U = tables(shape, seed, 1)
    game = dy.Game.from_payoffs(U)
    for i in range(len(shape)):
        A = rows(U, i)
        strictly = [a for a, row in enumerate(A) if any((b > row).all() for b in A)]
        weakly = [
            a for a, row in enumerate(A) if any((b >= row).all() and (b > row).any() for b in A)
        ]
        assert list(dy.dominated_actions(game, mixed=False)[i]) == strictly
        assert list(dy.dominated_actions(game, mixed=False, weak=True)[i]) == weakly


@given(SEEDS)
def test_no_equilibrium_uses_an_action_that_is_removed(tables, seed):
    game = dy.Game.from_payoffs(tables((4, 3), seed, 5))
    removed = dy.dominated_actions(game, iterated=True)
    for x in dy.extreme_equilibria(game):
        assert not any(x[i][a] for i in (0, 1) for a in removed[i])


def test_iteration_unravels_a_population():
    # Undercutting by one pays best, so each round removes the highest claim.
    A = [[min(a, b) + 2 * np.sign(b - a) for b in range(5)] for a in range(5)]
    game = dy.Game.single_population(np.array(A))
    assert dy.dominated_actions(game, weak=True, mixed=False) == ((4,),)
    assert dy.dominated_actions(game, iterated=True) == ((1, 2, 3, 4),)


@pytest.mark.parametrize("n", [3, 12])
@pytest.mark.parametrize("side", [-1, 0, 1])
def test_a_margin_far_below_any_tolerance(n, side, disguised):
    A = [*(n * np.eye(n, dtype=int)).tolist(), [1] * (n - 1) + [1 + side * sp.Rational(1, 10**30)]]
    for game in dy.Game.zero_sum(A), disguised(dy.Game.zero_sum(A)):
        expected = (n,) if side < 0 else ()
        assert dy.dominated_actions(game)[0] == dy.dominated_actions(game, weak=True)[0] == expected


def test_parameters():
    b, c = sp.symbols("b c", positive=True)
    assert dy.dominated_actions(dy.Game.single_population([[b - c, -c], [b, 0]])) == ((0,),)
    assert dy.dominated_actions(dy.Game.zero_sum([[3 * b, 0], [0, 3 * c], [b, c]]))[0] == (2,)
    with pytest.raises(ValueError, match="depend on b"):
        dy.dominated_actions(dy.Game.zero_sum([[3, 0], [0, 3], [b, 1]]))

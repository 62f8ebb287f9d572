from itertools import product

import numpy as np
import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as st

import dynamics as dy

R = sp.Rational
GRID = np.array([y for y in product(range(61), repeat=3) if sum(y) == 60])


@given(st.integers(0, 10**6))
def test_against_maynard_smiths_conditions_on_a_grid(tables, disguised, seed):
    A = tables((3, 3), seed, 1)[0]
    game = dy.Game.single_population(A)
    for (x,) in dy.extreme_equilibria(game):
        scale = sp.ilcm(*(p.q for p in x))
        resident, mutants = np.array([int(60 * scale * p) for p in x]), GRID * scale
        replies = mutants[((mutants - resident) @ A @ resident == 0) & (mutants != resident).any(1)]
        expected = (((resident - replies) @ A * replies).sum(1) > 0).all()
        assert dy.is_ess(game, x) == dy.is_ess(disguised(game), x) == expected


def test_mutants_that_invade_only_together():
    game = dy.Game.single_population([[0, 0, 0], [0, -1, 3], [0, 3, -1]])
    assert not dy.is_ess(game, [1, 0, 0])
    assert dy.is_ess(dy.Game.single_population([[0, 0, 0], [0, -1, -3], [0, -3, -1]]), [1, 0, 0])


def test_a_strategy_that_is_not_nash():
    assert not dy.is_ess(dy.catalog.hawk_dove(), [0.5, 0.5])


def test_with_several_populations_only_strict_equilibria():
    game = dy.catalog.chicken()
    assert [dy.is_ess(game, x) for x in dy.extreme_equilibria(game)] == [True, True, False]


def test_parameters(rps):
    V, C = sp.symbols("V C", positive=True)
    assert dy.is_ess(dy.catalog.hawk_dove(V, C), [V / C, 1 - V / C])
    assert dy.is_ess(dy.catalog.rock_paper_scissors(V + C, C), [R(1, 3)] * 3)
    with pytest.raises(ValueError, match="depend on l, w"):
        dy.is_ess(rps, [R(1, 3)] * 3)


def test_many_ties():
    A, x = np.pad(-np.eye(20, dtype=int), (1, 0)), [1] + [0] * 20
    assert dy.is_ess(dy.Game.single_population(A), x)
    assert not dy.is_ess(dy.Game.single_population(-A), x)
    A[1, 2] = 1
    assert dy.is_ess(dy.Game.single_population(A), x)
    A[3, 4] = -9
    with pytest.raises(ValueError, match="20 unused best replies"):
        dy.is_ess(dy.Game.single_population(A), x)

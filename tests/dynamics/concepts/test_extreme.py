from itertools import combinations, product

import numpy as np
import pytest
import sympy as sp
from flint import fmpq_mat
from hypothesis import given
from hypothesis import strategies as st

import dynamics as dy

R = sp.Rational
SEEDS = st.integers(0, 10**6)


def vertices(A):
    """Those of {(y, v): A y <= v}, by solving every choice of tight constraints."""
    m, n = A.shape
    rows = np.block([[np.eye(n, dtype=int), np.zeros((n, 1), int)], [-A, np.ones((m, 1), int)]])
    found = set()
    for tight in combinations(rows.tolist(), n):
        system = fmpq_mat([*tight, [1] * n + [0]])
        if system.det():
            point = system.solve(fmpq_mat([[0]] * n + [[1]]))
            if min((fmpq_mat(rows.tolist()) * point).entries()) >= 0:
                found.add(tuple(R(int(p.p), int(p.q)) for p in point.entries()[:n]))
    return found


@given(st.tuples(st.integers(1, 4), st.integers(1, 4)), SEEDS, st.integers(1, 3))
def test_against_every_pair_of_vertices(tables, shape, seed, size):
    A, B = tables(shape, seed, size)
    game = dy.Game.bimatrix(A, B)
    expected = [x for x in product(vertices(B.T), vertices(A)) if dy.is_nash(game, x)]
    assert sorted(dy.extreme_equilibria(game)) == sorted(expected)


@given(st.integers(1, 5), SEEDS)
def test_a_population_against_every_vertex(tables, n, seed):
    A = tables((n, n), seed, 1)[0]
    game = dy.Game.single_population(A)
    expected = [(x,) for x in vertices(A) if dy.is_nash(game, x)]
    assert sorted(dy.extreme_equilibria(game)) == sorted(expected)


def test_coordination_has_an_equilibrium_on_every_subset(disguised):
    game = dy.Game.common_interest(np.diag(range(1, 7)))
    assert len(dy.extreme_equilibria(game)) == 2**6 - 1
    assert dy.extreme_equilibria(disguised(game)) == dy.extreme_equilibria(game)


def test_a_lone_player_picks_a_best_action():
    game = dy.Game.from_payoffs([[2, 1, 2]])
    assert dy.extreme_equilibria(game) == [((1, 0, 0),), ((0, 0, 1),)]


def test_parameters_and_radicals(rps):
    assert dy.extreme_equilibria(rps) == [((R(1, 3),) * 3,)]
    a, b = sp.symbols("a b", positive=True)
    mix = (b / (a + b), a / (a + b))
    assert dy.extreme_equilibria(dy.Game.zero_sum([[a, 0], [0, b]])) == [(mix, mix)]
    ((x, _),) = dy.extreme_equilibria(dy.Game.zero_sum([[sp.sqrt(2), 0], [0, 1]]))
    assert sp.simplify(x[0] - sp.sqrt(2) + 1) == 0
    with pytest.raises(ValueError, match="depend on a"):
        dy.extreme_equilibria(dy.catalog.stag_hunt(stag=a))


def test_refusals(tables):
    with pytest.raises(ValueError, match="3 players"):
        dy.extreme_equilibria(dy.catalog.jordan_matching_pennies())
    with pytest.raises(ValueError, match="limit"):
        dy.extreme_equilibria(dy.Game.from_payoffs(tables((30, 30), 0, 99)))

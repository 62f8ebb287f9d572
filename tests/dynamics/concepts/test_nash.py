from itertools import product

import numpy as np
import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as st

import dynamics as dy

R = sp.Rational
SEEDS = st.integers(0, 10**6)
SHAPES = st.sampled_from([(3,), (2, 3), (4, 2), (2, 3, 2), (1, 2)])


def payoff(table, x):
    return sum(
        table[a] * sp.prod(p[k] for p, k in zip(x, a, strict=True)) for a in np.ndindex(table.shape)
    )


@given(SHAPES, SEEDS)
def test_the_gap_is_the_best_gain_from_deviating(tables, shape, seed):
    U, rng = tables(shape, seed), np.random.default_rng(seed)
    game = dy.Game.from_payoffs(U)
    x = [[R(k, 4) for k in rng.multinomial(4, np.ones(n) / n)] for n in shape]
    gap = max(
        payoff(U[i], [*x[:i], e, *x[i + 1 :]]) - payoff(U[i], x)
        for i, n in enumerate(shape)
        for e in np.eye(n, dtype=int)
    )
    assert dy.nash_gap(game, x) == gap
    runs = [np.array([p, p], float) for p in x]
    assert dy.nash_gap(game, runs) == pytest.approx([float(gap)] * 2)
    assert dy.is_nash(game, x) == (gap == 0)
    assert dy.is_nash(game, x, delta=gap)
    assert gap == 0 or not dy.is_nash(game, x, delta=gap - R(1, 10**30))


@given(SHAPES, SEEDS)
def test_pure_equilibria_are_the_vertices_that_pass_the_tests(tables, shape, seed):
    game = dy.Game.from_payoffs(tables(shape, seed))
    vertices = {
        a: [np.eye(n, dtype=int)[k] for n, k in zip(shape, a, strict=True)]
        for a in product(*map(range, shape))
    }
    assert dy.pure_equilibria(game) == [a for a, x in vertices.items() if dy.is_nash(game, x)]
    strict = [a for a, x in vertices.items() if dy.is_strict_nash(game, x)]
    assert dy.pure_equilibria(game, strict=True) == strict
    assert all(dy.is_restricted_equilibrium(game, x) for x in vertices.values())


def test_a_population_must_answer_itself():
    game = dy.Game.single_population([[1, 0, 0], [0, 0, 2], [0, 0, 1]])
    assert dy.pure_equilibria(game) == [(0,), (1,)]
    assert dy.pure_equilibria(game, strict=True) == [(0,)]


def test_a_restricted_equilibrium_ignores_unused_actions():
    game = dy.Game.single_population([[1, 0, 0], [0, 2, 0], [5, 5, 5]])
    assert dy.is_restricted_equilibrium(game, [R(2, 3), R(1, 3), 0])
    assert not dy.is_nash(game, [R(2, 3), R(1, 3), 0])
    assert not dy.is_restricted_equilibrium(game, [0.5, 0.5, 0])


def test_a_mixed_equilibrium_is_not_strict():
    assert not dy.is_strict_nash(dy.catalog.matching_pennies(), [[0.5, 0.5]] * 2)


def test_a_float_gap_survives_a_large_shift(disguised):
    gap = dy.nash_gap(disguised(dy.catalog.stag_hunt()), [[0.5, 0.5]] * 2)
    assert gap * 1e12 == pytest.approx(0.5)


def test_irrational_shares_are_decided_and_their_floats_are_refused():
    root = sp.sqrt(2)
    game = dy.Game.single_population([[0, 1], [root, 0]])
    assert dy.is_nash(game, [root - 1, 2 - root])
    assert not dy.is_nash(game, [root - 1 + R(1, 10**40), 2 - root - R(1, 10**40)])
    with pytest.raises(ValueError, match="rounded float"):
        dy.is_nash(game, [2**0.5 - 1, 2 - 2**0.5])
    assert not dy.is_nash(game, [2 - 2**0.5, 2**0.5 - 1])


def test_parameters_get_one_answer_or_an_error():
    V, C = sp.symbols("V C", positive=True)
    game = dy.catalog.hawk_dove(V, C)
    assert dy.is_nash(game, [V / C, 1 - V / C])
    assert not dy.is_nash(game, [0, 1])
    assert dy.nash_gap(game, [1, 0]) == sp.Max(0, C / 2 - V / 2)
    for question in dy.pure_equilibria, lambda game: dy.is_nash(game, [1, 0]):
        with pytest.raises(ValueError, match="depend on C, V"):
            question(game)


def test_one_exceptional_value_is_not_passed_over():
    t = sp.Symbol("t", real=True)
    with pytest.raises(ValueError, match=r"depend on t.*Eq\(t, 3\)"):
        dy.is_strict_nash(dy.Game.from_payoffs([[(t - 3) ** 2, 0]]), [1, 0])


def test_bad_input():
    game, (p, q) = dy.catalog.hawk_dove(), sp.symbols("p q", positive=True)
    with pytest.raises(TypeError, match="give a Game"):
        dy.nash_gap([[1, 0], [0, 1]], [1, 0])
    with pytest.raises(ValueError, match="delta is -1"):
        dy.is_nash(game, [1, 0], delta=-1)
    with pytest.raises(ValueError, match=r"sum to p \+ q"):
        dy.is_nash(game, [p, q])
    with pytest.raises(ValueError, match="no value of p"):
        dy.is_nash(game, [p**2 - p + 2, p - p**2 - 1])

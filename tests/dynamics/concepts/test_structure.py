"""Potentials, zero-sum games and the decomposition, each of which checks the others."""

import re
from itertools import combinations, pairwise

import numpy as np
import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as st

import dynamics as dy

R = sp.Rational
SEEDS = st.integers(0, 10**6)
SHAPES = st.sampled_from([(2, 2), (2, 3), (4, 3), (2, 3, 2), (2, 1, 3), (3,)])


def in_disguise(U, seed):
    """The game with player i's payoffs divided by i + 1, and with non-strategic terms added."""
    rng = np.random.default_rng(seed)
    shifts = [rng.integers(-9, 9, u.shape).take([0], i) for i, u in enumerate(U)]
    return dy.Game.from_payoffs([u * R(1, i + 1) + shifts[i] for i, u in enumerate(U)])


def assert_conserves(game):
    p, weights = dy.conserved_coupling(game)
    assert min(*np.concatenate(p), *weights) > 0
    assert dy.is_nash(game, p)
    rng = np.random.default_rng(0)
    for _ in range(3):
        x = [rng.multinomial(101, np.ones(n) / n) * R(1, 101) for n in game.shape]
        parts = zip(weights, game.payoff_vectors(x), x, p, strict=True)
        assert sum(c * v @ (y - q) for c, v, y, q in parts) == 0


@given(SHAPES, SEEDS)
def test_a_weighted_potential_is_recovered(tables, shape, seed):
    f = tables(shape, seed, 9)[0]
    game = in_disguise([f] * len(shape), seed)
    assert dy.is_potential(game, weighted=True)
    assert (dy.potential(game, range(1, len(shape) + 1)) == f - f.flat[0]).all()
    weights = dy.potential_weights(game)
    found = dy.potential(game, weights)
    for i, (c, u) in enumerate(zip(weights, game.payoffs, strict=True)):
        assert c > 0
        assert not np.diff(c * u - found, axis=i).any()


@given(SHAPES, SEEDS)
def test_the_decomposition(tables, shape, seed):
    game = dy.Game.from_payoffs(tables(shape, seed, 1))
    potential, harmonic, rest = dy.decompose(game)
    assert (potential.payoffs + harmonic.payoffs + rest.payoffs == game.payoffs).all()
    assert dy.is_potential(potential)
    assert not sum(n * u for n, u in zip(shape, harmonic.payoffs, strict=True)).any()
    for i in range(len(shape)):
        assert not np.any(potential.payoffs[i].sum(axis=i))
        assert not np.any(harmonic.payoffs[i].sum(axis=i))
        assert not np.diff(rest.payoffs[i], axis=i).any()
    assert dy.is_potential(game) == (not harmonic.payoffs.any())
    assert_conserves(harmonic)


@given(st.integers(1, 4), SEEDS)
def test_a_population(tables, n, seed):
    A, shifts = tables((n, n), seed, 3)
    symmetric = dy.Game.single_population(A + A.T + shifts[0])
    S = dy.potential(symmetric)
    assert (S == S.T).all()
    assert not np.diff(S - symmetric.payoffs[0], axis=0).any()
    assert dy.is_zero_sum(dy.Game.single_population(A - A.T + shifts[0]))
    game = dy.Game.single_population(A)
    potential, harmonic, rest = (part.payoffs[0] for part in dy.decompose(game))
    assert (potential + harmonic + rest == A).all()
    assert (harmonic == -harmonic.T).all()
    assert dy.is_potential(game) == dy.is_potential(game, weighted=True) == (not harmonic.any())
    assert_conserves(dy.Game.single_population(harmonic + shifts[0]))


def test_the_named_cycle_does_break_the_potential(tables):
    U = tables((2, 3, 2), 1, 9)
    with pytest.raises(ValueError, match="no exact potential") as error:
        dy.potential(dy.Game.from_payoffs(U))
    stops = [tuple(map(int, s.split(","))) for s in re.findall(r"\((.*?)\)", str(error.value))]
    total = sum((U[:, *b] - U[:, *a]) @ np.not_equal(a, b) for a, b in pairwise(stops))
    assert total != 0
    assert f"sum to {total}," in str(error.value)
    with pytest.raises(ValueError, match=r"Rock -> Paper -> Scissors -> Rock.* are -6"):
        dy.potential(dy.catalog.rock_paper_scissors())


def test_opposed_interests_have_no_weighted_potential():
    assert not dy.is_potential(dy.catalog.matching_pennies(), weighted=True)
    assert not dy.is_potential(dy.Game.bimatrix([[0, 0], [0, 0]], [[1, 0], [0, 1]]), weighted=True)
    with pytest.raises(ValueError, match="no weighted potential"):
        dy.potential_weights(dy.catalog.jordan_matching_pennies())


def test_a_flaw_far_below_any_tolerance():
    A = np.array([[1, 0, 2], [0, 1, 5]], object)
    B = A + np.array([[0, 0, 0], [0, 0, R(1, 10**40)]])
    assert not dy.is_potential(dy.Game.bimatrix(A, B), weighted=True)
    assert not dy.is_zero_sum(dy.Game.bimatrix(A, -B))


@given(st.sampled_from([(2, 2), (2, 3), (3, 3)]), SEEDS)
def test_zero_sum_games_conserve_just_with_an_interior_equilibrium(tables, shape, seed):
    A = tables(shape, seed)[0]
    game = in_disguise([A, -A], seed)
    assert dy.is_zero_sum(game)
    # The equilibria form a polytope, whose centroid is interior if any point is.
    if all(sum(map(np.array, x)).all() for x in zip(*dy.extreme_equilibria(game), strict=True)):
        assert_conserves(game)
    else:
        with pytest.raises(ValueError, match="no conserved"):
            dy.conserved_coupling(game)


def test_a_zero_sum_polymatrix_game(tables):
    shape, U = (2, 3, 2), np.zeros((3, 2, 3, 2), object)
    for i, j in combinations(range(3), 2):
        A = tables((shape[i], shape[j]), i + j, 9)[0] * sp.S.One
        A = A - A.sum(0) / shape[i]
        edge = np.expand_dims(A - A.sum(1, keepdims=True) / shape[j], 3 - i - j)
        U[i], U[j] = U[i] + edge, U[j] - edge
    game = in_disguise(U, 0)
    assert dy.zero_sum_weights(game) == (1, 2, 3)
    assert_conserves(game)
    assert not dy.is_zero_sum(dy.catalog.jordan_matching_pennies())


def test_a_constant_sum_of_three_is_refused(tables):
    U = tables((2, 2, 2), 0, 9)
    with pytest.raises(ValueError, match="not pair by pair"):
        dy.is_zero_sum(dy.Game.from_payoffs([U[0], U[1], -U[0] - U[1]]))


@pytest.mark.parametrize("regularizer", [dy.Entropy(), dy.LogBarrier()])
def test_the_coupling_is_constant_along_an_orbit(regularizer):
    game = in_disguise(dy.Game.zero_sum([[2, -1, 0], [-1, 1, R(1, 3)]]).payoffs, 0)
    flow = dy.FTRL(game, regularizer, exploration=0.05, speed=[1, 2])
    orbit = dy.integrate(flow, [[0.6, 0.4], [0.2, 0.3, 0.5]], 5)
    values = orbit.evaluate(flow.fenchel_coupling(*dy.conserved_coupling(game)))
    assert np.ptp(values) < 1e-6 < np.ptp(orbit.x[0][:, 0])


def test_parameters(rps):
    a, b, w = sp.symbols("a b w", positive=True)
    game = dy.Game.bimatrix([[a, 0], [0, a]], [[b, 0], [0, b]])
    assert dy.potential_weights(game) == (1, a / b)
    assert dy.potential(game, (1, a / b)).tolist() == [[0, -a], [-a, 0]]
    assert not dy.is_zero_sum(game)
    assert not dy.is_potential(rps)
    for question in dy.is_potential, dy.potential:
        with pytest.raises(ValueError, match=r"\bb\b"):
            question(game)
    for question in dy.is_zero_sum, dy.conserved_coupling:
        with pytest.raises(ValueError, match="depend on l, w"):
            question(rps)
    mix = (b / (a + b), a / (a + b))
    assert dy.conserved_coupling(dy.Game.zero_sum([[a, 0], [0, b]])) == ((mix, mix), (1, 1))
    assert dy.decompose(rps).harmonic.subs({"l": w}) == dy.catalog.rock_paper_scissors(w, w)


def test_an_identity_among_functions():
    t = sp.Symbol("t", real=True)
    assert dy.is_potential(
        dy.Game.bimatrix([[sp.sin(t) ** 2, 0], [0, sp.cos(t) ** 2]], [[1, 0], [0, 0]])
    )


def test_a_flaw_that_rounding_made_is_not_reported_as_a_no():
    f, g = np.random.default_rng(0).random((2, 4, 3))
    with pytest.raises(ValueError, match="rounded floats"):
        dy.is_potential(dy.Game.bimatrix(f + g[0], f + g[:, :1]))
    with pytest.raises(ValueError, match="rounded floats"):
        dy.is_zero_sum(dy.Game.bimatrix(f, -f / 3))
    assert not dy.is_potential(dy.Game.bimatrix(f, -f / 3), weighted=True)
    assert not dy.is_zero_sum(dy.Game.bimatrix(f, g))
    assert dy.is_zero_sum(dy.Game.zero_sum(f))

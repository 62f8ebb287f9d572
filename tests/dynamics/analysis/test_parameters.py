from itertools import chain, product

import numpy as np
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

import dynamics as dy

R = sp.Rational
w, l, V, C, eps, q = sp.symbols("w l V C epsilon q", positive=True)
a, b = sp.symbols("a b", real=True)


def last_point(game, **options):
    return dy.analyze(dy.Replicator(game, **options)).rest_points[-1]


def test_conditions_are_as_short_as_a_person_would_write_them():
    centre = last_point(dy.catalog.rock_paper_scissors(w, l))
    assert centre.cases == (
        (w > l, "asymptotically stable"),
        (sp.Eq(w, l), "neutrally stable"),
        (w < l, "unstable"),
    )
    assert centre.stability == "depends on parameters"
    mixed = last_point(dy.catalog.hawk_dove(V, C))
    assert mixed.exists_when == mixed.stable_when == mixed.nash_when == (V < C)
    points = dy.analyze(dy.Replicator(dy.catalog.exploration_threshold(), eps)).rest_points
    assert [p.stable_when for p in points] == [eps > R(1, 4), False, eps < R(1, 4), False]


def test_rock_paper_scissors_in_six_parameters():
    a1, a2, a3, b1, b2, b3 = sp.symbols("a1:4 b1:4", positive=True)
    centre = last_point(dy.Game.single_population([[0, -a2, b3], [b1, 0, -a3], [-a1, b2, 0]]))
    assert centre.stable_when == (b1 * b2 * b3 > a1 * a2 * a3)
    assert [verdict for _, verdict in centre.cases] == [
        "asymptotically stable",
        "neutrally stable",
        "unstable",
    ]


def test_a_boundary_case_is_decided_too():
    hawks = dy.analyze(dy.Replicator(dy.catalog.hawk_dove(V, C))).rest_points[0]
    assert hawks.stable_when == (V >= C)
    with pytest.raises(ValueError, match="V >= C"):
        _ = hawks.is_nash


def test_assumptions_remove_points_and_exceptions():
    T, R, P, S = sp.symbols("T R P S", real=True)
    flow = dy.Replicator(dy.catalog.prisoners_dilemma(T, R, P, S))
    general = dy.analyze(flow)
    assert len(general.rest_points) == 5
    assert sp.Eq(T, R) in general.exceptions.values()
    dilemma = dy.analyze(flow, [T > R, R > P, P > S])
    assert [p.stable_when for p in dilemma.rest_points] == [False, False, False, True]
    assert not dilemma.exceptions
    with pytest.raises(ValueError, match="cannot all hold"):
        dy.analyze(flow, [T > R, R > T])
    with pytest.raises(ValueError, match="no parameter named a"):
        dy.analyze(flow, a > 0)


def test_a_symbolic_q_decides_which_vertices_rest():
    points = dy.analyze(dy.FTRL(dy.catalog.rps_good(), dy.Tsallis(q))).rest_points
    assert [p.exists_when for p in points] == [q <= 1] * 3 + [True]
    assert points[-1].stable_when == sp.true


def check_substitution(flow, grid):
    general = dy.analyze(flow)
    for numbers in grid:
        values = dict(zip(flow.parameters, numbers, strict=True))
        special = dy.analyze(flow.subs(values))
        exceptional = {support for support, when in general.exceptions.items() if when.subs(values)}
        expected = []
        for point in general.rest_points:
            verdicts = [verdict for when, verdict in point.cases if when.subs(values)]
            assert len(verdicts) == bool(point.exists_when.subs(values))
            if verdicts:
                x = [[share.subs(values) for share in shares] for shares in point.x]
                numeric = dy.classify(special.flow, x)
                assert verdicts[0] in (numeric.stability, "undecided")
                assert bool(point.nash_when.subs(values)) == numeric.is_nash
                expected.append(point.support)
        expected += [c.support for c in general.continua if c.exists_when.subs(values)]
        found = [rest.support for rest in chain(special.rest_points, special.continua)]
        assert sorted(s for s in found if s not in exceptional) == sorted(
            s for s in expected if s not in exceptional
        )


@settings(max_examples=20)
@given(st.sampled_from([(1, 3, 3), (2, 2, 2), (2, 2, 3), (3, 2, 2, 2)]), st.integers(0, 10**6))
def test_substituting_numbers_agrees_with_analysing_them(size, seed):
    rng = np.random.default_rng(seed)
    U = rng.integers(-2, 3, size).astype(object)
    symbols = [a] if len(size) > 3 else [a, b]
    U.flat[rng.choice(U.size, len(symbols), replace=False)] = symbols
    game = dy.Game.single_population(U[0]) if size[0] == 1 else dy.Game.from_payoffs(U)
    check_substitution(
        dy.Replicator(game), product([-2, -1, 0, R(1, 2), 1, 2], repeat=len(symbols))
    )


def test_exploration_as_a_parameter_of_three_players():
    check_substitution(
        dy.Replicator(dy.catalog.mckelvey_mclennan(), eps), [[R(k, 12)] for k in range(1, 12)]
    )

from functools import partial

import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

import dynamics as dy

QUESTIONS = [
    dy.extreme_equilibria,
    dy.pure_equilibria,
    dy.is_generic,
    dy.is_zero_sum,
    dy.is_potential,
    partial(dy.is_potential, weighted=True),
    partial(dy.dominated_actions, weak=True),
    partial(dy.dominated_actions, iterated=True),
]


@pytest.mark.parametrize("question", QUESTIONS)
@settings(max_examples=12)
@given(shape=st.sampled_from([(2, 2), (3, 2)]), seed=st.integers(0, 10**6))
def test_an_answer_in_a_parameter_holds_at_each_value(question, tables, shape, seed):
    t = sp.Symbol("t", nonnegative=True)
    game = dy.Game.from_payoffs(tables(shape, seed) + t * (tables(shape, seed + 1) // 2).clip(0))
    try:
        answer, refusal = question(game), None
    except ValueError as error:
        refusal = str(error)
    if refusal:
        assert "depend on t" in refusal
        return
    for value in 0, sp.Rational(1, 2), 1, 2, 3, 4, 100:
        found = question(game.subs({t: value}) if game.parameters else game)
        assert found == answer or sp.Tuple(*found) == sp.Tuple(*answer).subs(t, value)

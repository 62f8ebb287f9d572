"""Deciding systems of real inequalities with Z3.

Work is bounded by a count of steps, so that answers do not depend on the machine; a clock only
backs that up, since one step on huge numbers can take long. Radicals are modelled exactly. Any
other function becomes an unknown that obeys a few true bounds, so "impossible" is always a proof,
while a solution must be checked by the caller.
"""

import threading
from collections.abc import Iterable, Sequence
from functools import reduce
from operator import eq, ge, gt, le, lt, mul, ne
from typing import Any

import sympy as sp

QUICK, THOROUGH = 100_000, 2_000_000  # steps, for one of many questions and for a crucial one
_BACKSTOP_MS = 20_000
_thread = threading.local()  # a context takes 16 MB, and serves one thread
_RELATIONS = {"==": eq, "!=": ne, "<": lt, "<=": le, ">": gt, ">=": ge}
_ASSUMPTIONS = {"positive": gt, "negative": lt, "nonnegative": ge, "nonpositive": le, "nonzero": ne}


class Prover:
    """A series of questions about SymPy conditions, whose symbols' assumptions always hold."""

    def __init__(self, steps: int = THOROUGH) -> None:
        import z3

        if not hasattr(_thread, "context"):
            _thread.context = z3.Context()
        self._z3, self._context, self._steps = z3, _thread.context, steps
        self._terms: dict[sp.Basic, Any] = {}
        # For each expression, what is known of the unknowns in it, in a reproducible order.
        self._facts: dict[sp.Basic, dict[int, Any]] = {}
        self._open: list[dict[int, Any]] = []

    def is_impossible(self, *conditions: Any) -> bool:
        """True only if no real values meet all the conditions."""
        return self._check(self._assertions(conditions))[0] is False

    def is_possible(self, *conditions: Any) -> bool | None:
        """Whether polynomial conditions can all hold; None if that is undecided."""
        return self._check(self._assertions(conditions))[0]

    def solve(self, conditions: Sequence[Any]) -> dict[sp.Symbol, sp.Rational] | bool | None:
        """Rational values at or next to a solution; False if there is none; None if undecided."""
        outcome, solver = self._check(self._assertions(conditions))
        if not outcome:
            return outcome
        values = {}
        for symbol in set().union(*(sp.S(c).free_symbols for c in conditions)):
            value = solver.model().eval(self._term(symbol), model_completion=True)
            value = value.approx(20) if self._z3.is_algebraic_value(value) else value
            values[symbol] = sp.Rational(value.numerator_as_long(), value.denominator_as_long())
        return values

    def is_isolated(
        self, point: dict[sp.Symbol, sp.Expr], conditions: Sequence[Any], given: Sequence[Any]
    ) -> bool | None:
        """Whether, for some `given` values, a ball about the point holds no other solution."""
        z3, radius = self._z3, sp.Dummy(positive=True)
        distances = [s - value for s, value in point.items()]
        nearby = [sp.Or(*(sp.Ne(d, 0) for d in distances))]
        nearby += [side * d < radius for d in distances for side in (1, -1)]
        other = z3.And(*map(self._term, (*conditions, *nearby)))
        alone = z3.ForAll([self._term(s) for s in point], z3.Not(other))
        for constant in (radius, *point.values()):
            self._term(constant)
        known = [f for c in (radius, *point.values()) for f in self._facts[c].values()]
        return self._check([alone, *known, *self._assertions(given)], "nlqsat")[0]

    def _assertions(self, conditions: Iterable[Any]) -> list[Any]:
        conditions = [sp.S(c) for c in conditions]
        terms = [self._term(c) for c in conditions]
        return [*terms, *{k: f for c in conditions for k, f in self._facts[c].items()}.values()]

    def _check(self, assertions: list[Any], tactic: str = "qfnra-nlsat") -> tuple[bool | None, Any]:
        z3 = self._z3
        solver = z3.Tactic(tactic, self._context).solver()
        solver.set(rlimit=self._steps, timeout=_BACKSTOP_MS)
        solver.add(assertions)
        outcome = solver.check()
        if outcome == z3.unknown and "keyboard" in solver.reason_unknown():
            raise KeyboardInterrupt
        return None if outcome == z3.unknown else outcome == z3.sat, solver

    def _term(self, expr: Any) -> Any:
        if expr not in self._terms:
            self._open.append({})
            self._terms[expr] = self._translate(expr)
            self._facts[expr] = self._open.pop()
        if self._open:
            self._open[-1] |= self._facts[expr]
        return self._terms[expr]

    def _know(self, *facts: Any) -> None:
        self._open[-1] |= {fact.get_id(): fact for fact in facts}

    def _translate(self, expr: Any) -> Any:
        z3, term = self._z3, self._term
        operations = {sp.And: z3.And, sp.Or: z3.Or, sp.Not: z3.Not, sp.Abs: z3.Abs}
        operations |= {sp.Add: z3.Sum, sp.Mul: z3.Product}
        if expr is sp.true or expr is sp.false:
            return z3.BoolVal(bool(expr), self._context)
        if expr.func in operations:
            return operations[expr.func](*map(term, expr.args))
        if expr.is_Relational:
            return _RELATIONS[expr.rel_op](term(expr.lhs), term(expr.rhs))
        if expr.is_Rational:
            return z3.RealVal(str(expr), self._context)
        if expr.is_Pow and expr.exp.is_Rational:
            return self._power(expr.base, expr.exp)
        return self._unknown(expr)

    def _power(self, base: sp.Expr, exponent: sp.Rational) -> Any:
        if exponent < 0:
            inverse = self._term(base**-exponent)
            self._know(inverse != 0)
            return 1 / inverse
        if exponent.p > 1:
            return reduce(mul, [self._term(base ** sp.Rational(1, exponent.q))] * exponent.p)
        root = self._z3.FreshReal(ctx=self._context)
        power, radicand = reduce(mul, [root] * exponent.q), self._term(base)
        self._know(root >= 0, self._z3.Or(radicand < 0, power == radicand))
        return root

    def _unknown(self, expr: sp.Expr) -> Any:
        z3, term = self._z3, self._term
        value = z3.FreshReal(ctx=self._context)
        self._know(
            *(holds(value, 0) for s, holds in _ASSUMPTIONS.items() if getattr(expr, f"is_{s}"))
        )
        if isinstance(expr, sp.CRootOf):
            polynomial = reduce(lambda p, c: p * value + term(c), expr.poly.all_coeffs(), 0)
            self._know(polynomial == 0)
        if expr.is_number and expr.is_real:
            near = sp.Rational(expr.evalf(30))
            margin = (abs(near) + 1) / 10**20
            self._know(value > term(near - margin), value < term(near + margin))
        elif isinstance(expr, sp.exp):
            u = term(expr.args[0])
            self._know(value > 0, value >= 1 + u, value * (1 - u) <= 1)
        elif isinstance(expr, sp.log):
            u = term(expr.args[0])
            self._know(u > 0, value <= u - 1, value * u >= u - 1)
        elif isinstance(expr, sp.sin | sp.cos):
            u = term(expr.args[0])
            taylor = (
                u * (value - u + u * u * u / 6) if expr.func is sp.sin else value - 1 + u * u / 2
            )
            angle = u if expr.func is sp.sin else u + term(sp.pi) / 2
            self._know(z3.Or(angle <= 0, angle >= term(sp.pi), value > 0))
            self._know(value >= -1, value <= 1, z3.Or(u == 0, taylor > 0))
        elif expr.is_Pow:
            self._know(z3.Implies(term(expr.base) > 0, value > 0))
        return value

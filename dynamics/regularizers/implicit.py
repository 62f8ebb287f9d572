"""SymPy functions for choice maps and conjugates that have no closed form.

Their first argument names the regularizer: Tsallis's q, or a kernel as a `Lambda`. They know
their gradients, and evaluate in double precision.
"""

from typing import TYPE_CHECKING, Any

import numpy as np
import sympy as sp
from sympy.core.function import ArgumentIndexError

if TYPE_CHECKING:
    from .families import Regularizer


def regularizer_of(key: Any) -> "Regularizer":
    """The regularizer that a first argument names."""
    from .families import Regularizer, Tsallis

    return Regularizer(key) if isinstance(key, sp.Lambda) else Tsallis(key)


class Implicit(sp.Function):
    """What the two have in common."""

    is_real = is_commutative = True

    @property
    def is_number(self) -> bool:
        """Whether it evaluates, which SymPy would deny of anything that holds a `Lambda`."""
        return not self.free_symbols

    def _eval_evalf(self, prec: int) -> sp.Float | None:
        if self.free_symbols:
            return None
        return sp.Float(float(self._imp_(self.args[0], *map(float, self.args[1:]))), precision=prec)


class Choice(Implicit):
    """``Choice(key, a, *y)`` is the share ``Q_a(y)``."""

    @staticmethod
    def _imp_(key: Any, action: Any, *y: Any) -> Any:
        return regularizer_of(key).choice(_stacked(y))[..., int(action)]

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        """``dQ_a/dy_b = g_a (delta_ab - g_b / sum g)``, where g is 0 off the support."""
        key, a, *y = self.args
        if argindex <= 2:
            raise ArgumentIndexError(self, argindex)
        regularizer, b = regularizer_of(key), argindex - 3
        g = [regularizer.weight(Choice(key, c, *y)) for c in range(len(y))]
        if regularizer.steep_when != sp.true:
            g = [sp.Piecewise((w, Choice(key, c, *y) > 0), (0, True)) for c, w in enumerate(g)]
        return g[a] * (int(a == b) - g[b] / sp.Add(*g))

    def _sympystr(self, printer: Any) -> str:
        return f"Q_{self.args[1]}({printer.stringify(self.args[2:], ', ')})"

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        return _call_latex(printer, f"Q_{{{self.args[1]}}}", self.args[2:], exp)


class Conjugate(Implicit):
    """``Conjugate(key, *y)`` is ``h*(y) = max <y, x> - h(x)``."""

    @staticmethod
    def _imp_(key: Any, *y: Any) -> Any:
        return regularizer_of(key).conjugate(_stacked(y))

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        """The gradient of h* is Q."""
        if argindex == 1:
            raise ArgumentIndexError(self, argindex)
        return Choice(self.args[0], argindex - 2, *self.args[1:])

    def _sympystr(self, printer: Any) -> str:
        return f"h_star({printer.stringify(self.args[1:], ', ')})"

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        return _call_latex(printer, r"h^{\ast}", self.args[1:], exp)


def _stacked(scores: Any) -> Any:
    return np.stack(np.broadcast_arrays(*scores), axis=-1)


def _call_latex(printer: Any, name: str, scores: Any, exponent: str | None) -> str:
    call = rf"{name}\left({', '.join(map(printer._print, scores))}\right)"
    return f"{call}^{{{exponent}}}" if exponent else call

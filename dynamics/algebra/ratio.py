"""Rational functions, as pairs of FLINT's polynomials. SymPy's own are a hundred times slower."""

from collections.abc import Callable
from typing import Any

import numpy as np
from flint import fmpq_mpoly


def _binary(operation: Callable[..., tuple[Any, Any]]) -> Callable[["Ratio", Any], "Ratio"]:
    """An operator from its effect on a/b and c/d."""

    def method(self: "Ratio", other: Any) -> "Ratio":
        if isinstance(other, np.ndarray):
            return NotImplemented
        if not isinstance(other, Ratio):
            other = Ratio(self.numerator.context().constant(other))
        return Ratio(
            *operation(self.numerator, self.denominator, other.numerator, other.denominator)
        )

    return method


class Ratio:
    """A quotient of polynomials in lowest terms, whose denominator has leading coefficient 1."""

    __slots__ = ("denominator", "numerator")

    def __init__(self, numerator: fmpq_mpoly, denominator: fmpq_mpoly | None = None) -> None:
        if denominator is None:
            denominator = numerator.context().constant(1)
        elif not denominator.is_one():
            common = numerator.gcd(denominator) * denominator.leading_coefficient()
            numerator, denominator = numerator / common, denominator / common
        self.numerator, self.denominator = numerator, denominator

    __add__ = __radd__ = _binary(
        lambda a, b, c, d: (a + c, b) if b == d else (a * d + c * b, b * d)
    )
    __sub__ = _binary(lambda a, b, c, d: (a - c, b) if b == d else (a * d - c * b, b * d))
    __rsub__ = _binary(lambda a, b, c, d: (c * b - a * d, b * d))
    __mul__ = __rmul__ = _binary(lambda a, b, c, d: (a * c, b * d))
    __truediv__ = _binary(lambda a, b, c, d: (a * d, b * c))
    __rtruediv__ = _binary(lambda a, b, c, d: (c * b, d * a))

    def __neg__(self) -> "Ratio":
        return self * -1

    def __pow__(self, exponent: int) -> "Ratio":
        power = Ratio(self.numerator ** abs(exponent), self.denominator ** abs(exponent))
        return power if exponent >= 0 else 1 / power

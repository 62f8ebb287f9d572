"""SymPy expressions, evaluated along arrays of states."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import sympy as sp

from ..exact import require_numbers
from ..profiles import Floats
from ..regularizers.implicit import Implicit


def evaluate(expr: sp.Expr, values: Mapping[sp.Expr, Floats], shape: tuple[int, ...]) -> Floats:
    """`expr` as an array of this shape. The keys of `values` are symbols or subexpressions."""
    dummies = {key: sp.Dummy() for key in values}
    arrays = {dummy: values[key] for key, dummy in dummies.items()}

    def numeric(part: sp.Expr) -> Any:
        calls = {}
        walk = sp.preorder_traversal(part)
        for call in walk:
            if isinstance(call, Implicit):
                walk.skip()
                calls[call] = sp.Dummy()
                arrays[calls[call]] = call._imp_(call.args[0], *map(numeric, call.args[1:]))
        part = sp.nfloat(part.xreplace(calls), 17)  # NumPy has no functions of huge integers
        symbols = list(part.free_symbols)
        require_numbers([s for s in symbols if s not in arrays], "evaluation")
        with np.errstate(divide="ignore", invalid="ignore"):
            return sp.lambdify(symbols, part, ["scipy", "numpy"])(*(arrays[s] for s in symbols))

    result = np.broadcast_to(numeric(expr.xreplace(dummies)), shape).astype(float)
    if np.isnan(result).any():
        raise ValueError(
            f"{expr!s:.80} is undefined at some of the states; check the shares that are 0"
        )
    return result

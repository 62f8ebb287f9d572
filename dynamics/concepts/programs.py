"""Linear programs on the simplex: SciPy finds the optimum, and exact arithmetic proves it."""

from typing import Any, NamedTuple

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from ..algebra.fields import RATIONALS, Array
from ..algebra.linear import cone_point, null_space

MAX_EXACT = 160  # unknowns and constraints of a program that is solved without SciPy's help
_SLACKS = (1e-9, 1e-12, 1e-7)  # guesses at what the solver means by 0; a proof follows each


class Sparse(NamedTuple):
    """A matrix of rationals, by its entries."""

    shape: tuple[int, int]
    rows: NDArray[np.intp]
    columns: NDArray[np.intp]
    values: Array

    def transposed(self) -> "Sparse":
        """The transpose."""
        return Sparse(self.shape[::-1], self.columns, self.rows, self.values)

    def times(self, x: Array) -> Array:
        """The product with a vector."""
        used, product = x.astype(bool)[self.columns], np.full(self.shape[0], fmpq(0), object)
        np.add.at(product, self.rows[used], self.values[used] * x[self.columns[used]])
        return product

    def block(self, rows: Any, columns: Any) -> Array:
        """The dense block that two masks select."""
        inside = rows[self.rows] & columns[self.columns]
        block = np.full((rows.sum(), columns.sum()), fmpq(0), object)
        at = rows.cumsum()[self.rows[inside]] - 1, columns.cumsum()[self.columns[inside]] - 1
        block[at] = self.values[inside]
        return block


def maximiser(c: Array, G: Sparse) -> Array:
    """An exact x in the simplex with ``G x >= 0`` and the greatest ``c x``. There must be one."""
    from scipy.optimize import linprog
    from scipy.sparse import csr_array

    # Tolerances are absolute, so the solver sees the objective and every row at size 1.
    c = (c - c.min()) / (c.max() - c.min() or 1)
    sizes = np.full(G.shape[0], fmpq(0), object)
    np.maximum.at(sizes, G.rows, abs(G.values))
    sizes[sizes == 0] = fmpq(1)
    floats = csr_array(((G.values / sizes[G.rows]).astype(float), (G.rows, G.columns)), G.shape)
    m, n = G.shape
    for method in "highs-ds", "highs-ipm":
        found = linprog(
            -c.astype(float),
            *(-floats, np.zeros(m), np.ones((1, n)), [1]),
            method=method,
            options={"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10},
        )
        for slack in _SLACKS if found.success else ():
            if (x := _proved(c, G, found, slack)) is not None:
                return x
    if m + n > MAX_EXACT:
        raise RuntimeError(
            f"the linear program has no optimum that could be proved (SciPy: {found.message}); "
            "payoff differences that span over nine orders of magnitude can cause this"
        )
    return _exact_maximiser(c, G.block(np.ones(m, bool), np.ones(n, bool)))


def _proved(c: Array, G: Sparse, found: Any, slack: float) -> Array | None:
    """The exact vertex next to the solver's, if the exact dual vertex proves it optimal."""
    used, tight = found.x > slack, found.ineqlin.residual <= slack
    priced, free = -found.ineqlin.marginals > slack, found.lower.marginals <= slack
    x, y = (np.full(size, fmpq(0), object) for size in G.shape[::-1])
    x[used] = null_space(RATIONALS, G.block(tight, used)).sum(axis=1)
    if x.sum() <= 0 or x.min() < 0 or (G.times(x) < 0).any():
        return None
    x = x / x.sum()
    costs, H = c - c @ x, G.transposed()
    duals = null_space(RATIONALS, np.column_stack([H.block(free, priced), costs[free]]))
    if duals.size == 0 or duals[-1, -1] != 1:
        return None
    y[priced] = duals[:-1, -1]
    return None if (y < 0).any() or (costs + H.times(y) > 0).any() else x


def _exact_maximiser(c: Array, G: Array) -> Array:
    """Solve at once for x, and for prices y >= 0 under which no unknown earns more than c x."""
    m, n = G.shape
    unit = RATIONALS.eye(n + m)
    earnings = np.hstack([c - c[:, None], -G.T])
    signs = [*unit, *np.hstack([G, np.zeros((m, m), int)]), *earnings]
    point = cone_point(RATIONALS, n + m, nonnegative=signs, positive=[unit[:n].sum(axis=0)])
    if point is None:
        raise RuntimeError("the linear program has no solution")
    return point[:n] / point[:n].sum()

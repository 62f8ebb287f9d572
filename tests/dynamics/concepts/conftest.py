import numpy as np
import pytest
import sympy as sp

import dynamics as dy


@pytest.fixture(scope="session")
def tables():
    """Payoff tables of a shape from a seed. They are small integers, so ties are common."""
    return lambda shape, seed, size=2: np.random.default_rng(seed).integers(
        -size, size + 1, (len(shape), *shape)
    )


@pytest.fixture(scope="session")
def disguised():
    """The same game with its payoffs scaled by 1e-12 and shifted by 1e9."""
    return lambda game: game.with_payoffs(game.payoffs * sp.Rational(1, 10**12) + 10**9)


@pytest.fixture(scope="session")
def rps():
    return dy.catalog.rock_paper_scissors(*sp.symbols("w l", positive=True))
